"""Whether a turn gets a card just when its answer stands in the missing part. `nox -s questions` prints the figures.

The sources are files of the pinned Hermes's own environment. `OFFCUTS_PLUGIN` names another checkout to measure.
"""

import json
import os
from collections import Counter
from pathlib import Path

import pytest

from offcuts.conformance.testing import Ask, Reply, ScriptedHermes, Web, call
from offcuts.fixture_gen.locate import resolve_build
from offcuts.fixture_gen.measures import strings_in
from support import NEWEST, cards_in, copy_checkout

URL = "https://docs.example.test/readme"
OTHER = {"other.py": "prompt_toolkit/buffer.py"}  # which no question is about, and which is cut too
ANSWER_SECONDS = 0.4  # sooner than a real model writes a sentence
LEAST = 0.9


@pytest.fixture(scope="module")
def turn(tmp_path_factory):
    build = resolve_build(NEWEST)
    plugin = Path(os.environ.get("OFFCUTS_PLUGIN") or copy_checkout(tmp_path_factory.mktemp("plugin") / "offcuts"))
    with ScriptedHermes(build) as hermes:

        def run(source, place, message, reply, beside):
            """Returns whether the answer was missing, and the cards."""
            name, is_a_page = source.removesuffix("-page"), source.endswith("-page")
            locale = build.source.parents[2] / "locales" / f"{name}.yaml"
            path = next(
                each
                for each in (locale, *build.source.glob(f"{name}-*/METADATA"), build.source / name)
                if each.is_file()
            )
            name = name if name.endswith(".py") else locale.name if path == locale else "README.md"
            files = {name: (text := path.read_text())} | {
                each: (build.source / OTHER[each]).read_text() for each in beside
            }
            step = call("web_extract", urls=[URL]) if is_a_page else call("read_file", path=name)
            short_pages = {"config": {"tool_output.max_lines": 200}, "fresh": True} if path == locale else {}
            asked = Ask(f"> {message}" if message.startswith("/") else message)  # which would be run as a command
            script = [Ask("/limits"), asked, step, *(call("read_file", path=each) for each in beside)]
            session = hermes.run([*script, Reply(reply, seconds=ANSWER_SECONDS)], plugins=[plugin], files=files,
                                 web=Web({URL: text}), toolsets=("file", "web"), **short_pages)  # fmt: skip
            row = session.rows["call_1"]
            arrived = "\n".join(strings_in(json.JSONDecoder().raw_decode(row, row.index("{"))[0]))
            line = place.isdecimal() and text.split("\n")[int(place) - 1]
            is_missing = place != "-" and (place == "all" or (line if is_a_page else f"{place}|{line}") not in arrived)
            return is_missing, cards_in(session)

        yield run


def lines_of(name):
    return Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()


def turns_of(name, model):
    """Each question that this kind of model has answered, with its reply."""
    questions = lines_of(name)
    if model == "wordless":
        return [(question, "Done.") for question in questions[1:]]
    replies = (line.split(" ", 1) for line in lines_of(f"{name}.{model}")[1:])
    return [(questions[int(number) - 1], reply.replace("\\n", "\n")) for number, reply in replies]


def measure(turn, turns, beside=()):
    counts = Counter()
    for question, reply in turns:
        is_missing, cards = turn(*question.split(" ", 2), reply, beside)
        bullets = [bullet for card in cards for bullet in card.split("• ")[1:]]
        astray = [bullet for bullet in bullets if any(f"· {name}:" in bullet for name in beside)]
        has_a_card = len(bullets) > len(astray)
        counts[is_missing, has_a_card] += 1
        counts[False, True] += bool(astray)
        if is_missing != has_a_card or astray:
            print(" ", "the other file:" if astray else "no card:" if is_missing else "a needless card:", question)
    right = counts[True, True]
    precision, recall = right / (right + counts[False, True]), right / (right + counts[True, False])
    print(f"{len(turns)} turns, {right + counts[True, False]} with the answer missing;", end=" ")
    print(f"precision {precision:.1%}, recall {recall:.1%}")
    return precision, recall


@pytest.mark.parametrize("model", ["careful", "hasty"])
@pytest.mark.parametrize("name", ["tuning", "held_out"])
def test_precision_and_recall(name, model, turn):
    assert min(measure(turn, turns_of(name, model))) >= LEAST


def test_held_out_beside_another_cut_file(turn):
    """A wish for all of it is left out, since that goes for both files."""
    turns = [*turns_of("held_out", "careful")[::4], *turns_of("held_out", "hasty")[2::4]]
    assert min(measure(turn, [each for each in turns if each[0].split()[1] != "all"], OTHER)) >= LEAST


def test_held_out_where_the_reply_says_nothing(turn):
    """The message alone then decides. A card for every cut would be right in about half of the turns."""
    precision, _ = measure(turn, turns_of("held_out", "wordless"))
    assert precision > 0.5
