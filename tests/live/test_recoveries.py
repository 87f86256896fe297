"""One scenario for each way in which `/limits more` gets a part back. `nox -s recoveries` runs them on every build.

The scripted model does as it is asked, and takes its arguments from the request. The dye says what arrived.
"""

from typing import Any, NamedTuple

import pytest
from natural.scoring import process_tool_of

from offcuts.conformance.testing import Ask, Dye, Found, Lines, Reply, Text, Web, call
from support import cards_in, flat, sent_in

URL = "https://example.test/guide"
TOOLSETS = ("file", "terminal", "web", "code_execution", "probe")
PATH = Found(r'You lack part of the file "([^"]+)"')
READ_AS_ASKED = call("read_file", path=PATH, offset=Found(r"\(offset=(\d+), limit"), limit=Found(r", limit=(\d+)\)"))
PRINT_CHARACTERS = call("terminal", command=Found(r"Print characters (\d+-\d+) of line 1 ", "cut -c {} data.txt"))
PRINT_EACH_LINE = [
    call("terminal", command=Found(rf"characters (\d+-\d+) of line {line} ", f"sed -n {line}p data.txt | cut -c {{}}"))
    for line in (1, 2, 3)
]
READ_IN_PAGES = [call("read_file", path="out.txt", offset=offset, limit=500) for offset in (1, 501)]
PROGRAM = "cat data.tx? | cat"  # whose output is that of no file
LOG, MATCHES, PAGES = Text(70_000), Lines(Dye(80), prefix="needle "), Dye(7)
URLS = {f"{URL}/{number}": token for number, token in enumerate(PAGES.tokens())}
PROCESS = Found("proc_[0-9a-f]{12}")
# These have a file on every build, so `lost` shows their text and the card names the lines that arrived.
FROM_A_FILE = (
    "the next lines of a file",
    "the rest of a long line",
    "the middle of a page",
    "a file that a command printed",
)


class Recovery(NamedTuple):
    rule: str
    text: Any  # the source, which is also in data.txt
    cut: list[Any]
    fetch: list[Any]
    rerun: list[Any] = []  # on a build that saves no copy
    case: dict[str, Any] = {}
    confirmed: str = "The model now has"


def recoveries(page=0, process_tool="process"):
    """The length of a page and the name of that tool differ by build."""
    read, search = call("read_file", path="data.txt"), call("search_files", pattern="needle", path="data.txt")
    return {
        "the next lines of a file": Recovery("read-page", Text(10 * (page + 300), per_line=1), [read], [READ_AS_ASKED]),
        "the rest of a long line": Recovery("long-line-clamp", Text(8_000, per_line=0), [read], [PRINT_CHARACTERS]),
        "several long lines": Recovery(
            "long-line-clamp",
            Text(9_000, per_line=300),
            [read],
            PRINT_EACH_LINE,
        ),
        "the middle of a page": Recovery(
            "web-head-tail",
            Text(40_000),
            [call("web_extract", urls=[URL])],
            [READ_AS_ASKED],
            case={"web": Web({URL: Text(40_000)})},
        ),
        "a file that a command printed": Recovery(
            "terminal-head-tail", LOG, [call("terminal", command="cat data.txt")], [READ_AS_ASKED]
        ),
        "a program's output": Recovery(
            "terminal-head-tail",
            LOG,
            [call("terminal", command=PROGRAM)],
            [READ_AS_ASKED],
            [call("terminal", command=f"{PROGRAM} > out.txt"), *READ_IN_PAGES],
        ),
        "a script's output": Recovery(
            "script-stdout-cut",
            LOG,
            [call("execute_code", code="import sys\nsys.stdout.write(open('data' + '.txt').read())")],
            [READ_AS_ASKED],
            [call("execute_code", code="open('out.txt', 'w').write(open('data' + '.txt').read())"), *READ_IN_PAGES],
        ),
        "a result that became a preview, in two requests": Recovery(
            "result-spill",
            Text(110_000),
            [call("terminal", command="true"), call("probe_read", path="data.txt")],
            [READ_AS_ASKED, Reply("A second answer."), Ask("/limits more 1"), Ask(), READ_AS_ASKED],
        ),
        "the next page of a search": Recovery(
            "search-page-cap",
            MATCHES,
            [search],
            [call("search_files", pattern="needle", path="data.txt", offset=Found(r"search with offset=(\d+)"))],
        ),
        "a matching line": Recovery(
            "search-line-clip", Text(900, per_line=0, after=" needle"), [search], [PRINT_CHARACTERS]
        ),
        "a background process's log": Recovery(
            "background-output-tail",
            Text(7_000),
            [call("terminal", command=PROGRAM, background=True), call(process_tool, action="wait", session_id=PROCESS)],
            [call(process_tool, action="log", session_id=PROCESS, limit=1_000)],
            confirmed="More of it has reached the model",  # nothing gave the size of the whole
        ),
        "pages past the cap": Recovery(
            "web-url-cap",
            Lines(PAGES),
            [call("web_extract", urls=list(URLS))],
            [call("web_extract", urls=[Found(r"Also fetch (\S+),"), Found(r"Also fetch \S+, (\S+)\.")])],
            case={"web": Web(URLS)},
        ),
        "the middle of a rules file": Recovery(
            "context-file-cut",
            Text(60_000),
            [],
            [READ_AS_ASKED],
            case={"files": {"AGENTS.md": Text(60_000)}, "stored": True},
        ),
    }


@pytest.fixture(scope="module")
def on_this_build(hermes, evidence):
    return recoveries(next(iter(evidence.cells["read-page"].thresholds.values()))[0], process_tool_of(hermes))


@pytest.mark.parametrize("kind", recoveries())
def test_more_gets_the_missing_part_to_the_model(kind, on_this_build, chat, evidence):
    recovery = on_this_build[kind]
    if evidence.cells[recovery.rule].verdict == "absent":
        pytest.skip(f"this build has no {recovery.rule}")
    case = {"files": {"data.txt": recovery.text}, "toolsets": TOOLSETS} | recovery.case
    opening, more, fetch = [Ask("/limits"), Ask(), *recovery.cut, Reply("A first answer.")], "more", recovery.fetch
    if recovery.rerun and "more 1 rerun" in flat(chat(*opening, Ask("/limits more"), **case).shown[-1]["reply"]):
        more, fetch = "more rerun", recovery.rerun
    session = chat(*opening, Ask("/limits lost"), Ask(f"/limits {more}"), Ask(), *fetch, **case)
    dye, last = recovery.text.dye, session.requests[-1]
    lacking = set(range(dye.count)) - dye.numbers_in(sent_in(session.requests[len(recovery.cut)]))
    in_the_users_voice = sent_in([message for message in last["messages"] if message["role"] != "tool"])
    assert lacking
    assert dye.numbers_in(sent_in(last)) == set(range(dye.count))
    assert ("[Offcuts]" in in_the_users_voice, lacking & dye.numbers_in(in_the_users_voice)) == (True, set())
    assert recovery.confirmed in cards_in(session)[-1]
    if kind in FROM_A_FILE:
        assert sorted(lacking)[1] in dye.numbers_in(session.shown[2]["reply"])
        assert "The model now has line" in cards_in(session)[-1]
