"""The labelled questions and their replies. The sources are files of the pinned Hermes's own environment."""

import json
from pathlib import Path
from typing import NamedTuple

from offcuts.conformance.testing import Ask, Reply, Web, call
from offcuts.fixture_gen.measures import strings_in

URL = "https://docs.example.test/readme"
OTHER = {"other.py": "prompt_toolkit/buffer.py"}  # which no question is about, and which is cut too
ANSWER_SECONDS = 0.4  # sooner than a real model writes a sentence


class Played(NamedTuple):
    name: str
    text: str
    is_a_page: bool
    arrived: str  # in the request
    session: object


def lines_of(name):
    return Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()


def turns_of(name, model):
    """Each question that this kind of model has answered, with its reply."""
    questions = lines_of(name)
    if model == "wordless":
        return [(question, "Done.") for question in questions[1:]]
    replies = (line.split(" ", 1) for line in lines_of(f"{name}.{model}")[1:])
    return [(questions[int(number) - 1], reply.replace("\\n", "\n")) for number, reply in replies]


def play(hermes, source, message, reply, beside=(), plugins=()):
    name, is_a_page, packages = source.removesuffix("-page"), source.endswith("-page"), hermes.build.source
    locale = packages.parents[2] / "locales" / f"{name}.yaml"
    path = next(each for each in (locale, *packages.glob(f"{name}-*/METADATA"), packages / name) if each.is_file())
    name = name if name.endswith(".py") else locale.name if path == locale else "README.md"
    files = {name: (text := path.read_text())} | {each: (packages / OTHER[each]).read_text() for each in beside}
    step = call("web_extract", urls=[URL]) if is_a_page else call("read_file", path=name)
    short_pages = {"config": {"tool_output.max_lines": 200}, "fresh": True} if path == locale else {}
    asked = Ask(f"> {message}" if message.startswith("/") else message)  # which would be run as a command
    loading = [Ask("/limits")] if plugins else []
    script = [*loading, asked, step, *(call("read_file", path=each) for each in beside)]
    session = hermes.run([*script, Reply(reply, seconds=ANSWER_SECONDS)], plugins=plugins, files=files,
                         web=Web({URL: text}), toolsets=("file", "web"), **short_pages)  # fmt: skip
    row = session.rows["call_1"]
    arrived = "\n".join(strings_in(json.JSONDecoder().raw_decode(row, row.index("{"))[0]))
    return Played(name, text, is_a_page, arrived, session)


def is_missing(place, played):
    if not place.isdecimal():
        return place == "all"
    line = played.text.split("\n")[int(place) - 1]
    return (line if played.is_a_page else f"{place}|{line}") not in played.arrived
