"""Whether a turn gets a card just when its answer stands in the missing part. `nox -s questions` prints the figures.

The sources are files of the pinned Hermes's own environment. `OFFCUTS_PLUGIN` names another checkout to measure.
"""

import json
import os
from collections import Counter
from pathlib import Path

import pytest

from offcuts.conformance.testing import Ask, ScriptedHermes, Web, call
from offcuts.fixture_gen.locate import resolve_build
from offcuts.fixture_gen.measures import strings_in
from support import NEWEST, cards_in, copy_checkout

URL = "https://docs.example.test/readme"
LEAST = 0.9


@pytest.fixture(scope="module")
def turn(tmp_path_factory):
    build = resolve_build(NEWEST)
    plugin = Path(os.environ.get("OFFCUTS_PLUGIN") or copy_checkout(tmp_path_factory.mktemp("plugin") / "offcuts"))
    with ScriptedHermes(build) as hermes:

        def run(source, place, message):
            """Returns whether the answer was missing, and whether a card came."""
            name, is_a_page = source.removesuffix("-page"), source.endswith("-page")
            locale = build.source.parents[2] / "locales" / f"{name}.yaml"
            path = next(
                each
                for each in (locale, *build.source.glob(f"{name}-*/METADATA"), build.source / name)
                if each.is_file()
            )
            name, text = name if "/" in name else locale.name if path == locale else "README.md", path.read_text()
            step = call("web_extract", urls=[URL]) if is_a_page else call("read_file", path=name)
            short_pages = {"config": {"tool_output.max_lines": 200}, "fresh": True} if path == locale else {}
            asked = Ask(f"> {message}" if message.startswith("/") else message)  # which would be run as a command
            session = hermes.run([Ask("/limits"), asked, step], plugins=[plugin], files={name: text},
                                 web=Web({URL: text}), toolsets=("file", "web"), **short_pages)  # fmt: skip
            row = session.rows["call_1"]
            arrived = "\n".join(strings_in(json.JSONDecoder().raw_decode(row, row.index("{"))[0]))
            line = place.isdecimal() and text.split("\n")[int(place) - 1]
            is_missing = place != "-" and (place == "all" or (line if is_a_page else f"{place}|{line}") not in arrived)
            return is_missing, bool(cards_in(session))

        yield run


@pytest.mark.parametrize("name", ["tuning", "held_out"])
def test_precision_and_recall(name, turn):
    lines = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()[1:]
    outcomes = {line: turn(*line.split(" ", 2)) for line in lines}
    counts = Counter(outcomes.values())
    precision, recall = (
        counts[True, True] / (counts[True, True] + counts[wrong]) for wrong in ((False, True), (True, False))
    )
    print(f"\n{name}: {len(lines)} turns, {counts[True, True] + counts[True, False]} with the answer missing;", end=" ")
    print(f"precision {precision:.1%}, recall {recall:.1%}")
    for line, (is_missing, has_a_card) in outcomes.items():
        if is_missing != has_a_card:
            print(" ", "no card:" if is_missing else "a needless card:", line)
    assert (precision >= LEAST, recall >= LEAST) == (True, True)
