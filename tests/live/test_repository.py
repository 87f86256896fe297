""" "Repo mentions [TRUNCATED]": this repository, fixtures and FORMATS.md included, goes through real Hermes's tools.

There is no dye in it, so the truth is whether each file's own text is in the row that the model received.
"""

import functools
import json
import shutil

import pytest

from offcuts.conformance.judging.replay import replay
from offcuts.conformance.testing import Web, call
from offcuts.detectors.parsing.messages import unwrapped
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.measures import strings_in
from offcuts.host.machine import Machine
from support import ROOT, copy_checkout

WORDS = "truncated|TRUNCATED|persisted-output|omitted"
SMALL, BUNDLE = 20_000, 3_500
CALLS_A_TURN = 12


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Large files and those that mention a marker as they are, and the others joined, to save calls."""
    folder = copy_checkout(tmp_path_factory.mktemp("repository"))
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and path.suffix != ".gz"]
    texts = {path.relative_to(folder).as_posix(): path.read_text() for path in paths}
    assert {"FORMATS.md", "fixtures/web-head-tail.json"} <= set(texts)
    chosen, rest = {}, ""
    for name, text in texts.items():
        if len(text) > SMALL or any(word in text for word in ("TRUNCATED", "[truncated]", "persisted-output")):
            chosen[name.replace("/", "--") + ".txt"] = text
        elif len(rest := rest + text) > 2 * SMALL:
            chosen[f"joined-{len(chosen)}.txt"], rest = rest, ""
    # In pieces too, so that each tool also meets its markers in a text short enough to arrive whole.
    page = "".join(path.read_text() for path in sorted(ROOT.glob("docs/formats/*.md")))
    pieces = [page[at : at + BUNDLE] for at in range(0, len(page), BUNDLE)]
    marked = [piece for piece in pieces if "TRUNCATED" in piece or "persisted-output" in piece]
    return chosen | {"joined-last.txt": rest or "x"} | {f"formats-{at}.txt": piece for at, piece in enumerate(marked)}


def url_of(name):
    return f"https://example.test/{name}"


CALLS = {
    "read_file": lambda name: call("read_file", path=name),
    "terminal": lambda name: call("terminal", command=f"cat ./{name}"),
    "search_files": lambda name: call("search_files", pattern=WORDS, path=name),
    "web_extract": lambda name: call("web_extract", urls=[url_of(name)]),
}


def arrived_whole(tool, text, row):
    try:
        delivered = "\n".join(strings_in(json.JSONDecoder().raw_decode(unwrapped(row))[0]))
    except ValueError:
        delivered = row
    lines = [line.strip() for line in text.split("\n")]
    if tool == "search_files":
        lines = [line for line in lines if any(word in line for word in WORDS.split("|"))]
    elif tool == "read_file":  # a short last line, such as a bracket, also stands in the lines before it
        rows = text.rstrip().split("\n")
        lines.append(f"{len(rows)}|{rows[-1]}")
    present = functools.cache(delivered.__contains__)
    return all(map(present, lines))


@pytest.mark.parametrize("tool", CALLS)
def test_a_certain_finding_appears_only_where_text_went_missing(tool, files, hermes):
    if tool == "search_files" and not shutil.which("rg"):
        pytest.skip("untested: ripgrep is not installed")
    names, whole, certain = list(files), set(), set()
    for at in range(0, len(names), CALLS_A_TURN):
        batch = {name: files[name] for name in names[at : at + CALLS_A_TURN]}
        session = hermes.run(
            [CALLS[tool](name) for name in batch],
            files=batch,
            web=Web({url_of(name): text for name, text in batch.items()}),
            toolsets=("file", "terminal", "web"),
            config={"compression.enabled": False, "model.context_length": 2_000_000},
        )
        by_call = {f"call_{number}": name for number, name in enumerate(batch, 1)}
        whole |= {name for call_id, name in by_call.items() if arrived_whole(tool, files[name], session.rows[call_id])}
        played = replay(session.run.hooks, all_rules().values(), Machine())
        assert played.errors == {}
        certain |= {(by_call.get(each.call_id), each.rule) for each in played.findings if each.cut.certain}
    assert {(name, rule) for name, rule in certain if name is None or name in whole} == set()
    assert any("TRUNCATED" in files[name] for name in whole), "no marker arrived whole, so this proves nothing"
