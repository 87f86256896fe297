"""More rules must not mean more noise."""

import shutil

import pytest

from offcuts.conformance.testing import Ask, Reply, Web, call, together
from offcuts.plugin.store.ledger import Ledger

TURNS = 50
MODULE = '"""Output is [TRUNCATED] in the log."""\n\n' + "".join(
    f"def step_{n}(value):\n    return value + {n}\n\n\n" for n in range(60)
)
FILES = {f"app/part_{n}.py": MODULE.replace("step", f"part{n}") for n in range(TURNS)} | {
    "AGENTS.md": "Run the tests.\n"
}
PAGES = {f"https://docs.test/{n}": f"# Page {n}\n\n" + "A short page about the API.\n" * 60 for n in range(TURNS)}


def turn(n):
    path, name = f"app/part_{n}.py", f"part{n}_7"
    steps = [
        [call("read_file", path=path), call("search_files", pattern=name, path="app")],
        [
            call("read_file", path=path, offset=20, limit=30),
            call("patch", path=path, old_string=f"{name}(value)", new_string=f"{name}(value=0)"),
        ],
        [
            call("terminal", command=f"python {path} && echo {n} passed"),
            call("terminal", command=f"grep missing {path}"),
        ],
        [
            together(
                call("web_extract", urls=[f"https://docs.test/{n}"]),
                call("search_files", pattern=f"part_{n}.py", target="files", path="app"),
            )
        ],
        [
            call("write_file", path=f"notes_{n}.md", content="Done so far.\n"),
            call("search_files", pattern=f"nowhere{n}", path="app"),
        ],
    ][n % 5]
    return [Ask(f"Step {n}, please."), *steps, Reply(f"Step {n} is done.")]


def test_fifty_ordinary_turns_show_no_card(chat):
    if not shutil.which("rg"):
        pytest.skip("untested: ripgrep is not installed")
    script = [Ask("/limits"), *(step for n in range(TURNS) for step in turn(n)), Ask("/limits self-test")]
    config = {"agent.verify_on_stop": False}  # newer builds would ask the model for further answers after each edit
    session = chat(*script, files=FILES, web=Web(PAGES), toolsets=("file", "terminal", "web"), config=config)
    assert len(session.rows) == 2 * TURNS
    assert [shown for shown in session.shown if "Offcuts" in shown["stderr"]] == []
    assert [hit.rule for hit in Ledger(session.home).hits(["session"])] == []
    assert "0 in every rule and hook" in session.shown[-1]["reply"]
