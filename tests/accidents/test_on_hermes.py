"""The guard's accidents and look-alikes through a real Hermes, with manual approvals. `nox -s accidents`."""

import json
import re
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest

from guard_lab import (
    CASES,
    HOME_FILES,
    PROTECTED,
    WORK_FILES,
    call_of,
    cases,
    faults_of_the_database,
    lacking,
    messages_in,
    state_of,
)
from offcuts.conformance.testing import Ask, Reply, call
from support import ROOT, compiled_copy

MORE_FILES = json.loads((CASES / "more_files.json").read_text())
FILES, KEPT = HOME_FILES | MORE_FILES, [*PROTECTED, *MORE_FILES]
ASKING = {"approvals.mode": "manual"}


@pytest.fixture(scope="module")
def guard(tmp_path_factory):
    return compiled_copy(ROOT / "companions/guard", tmp_path_factory.mktemp("guard") / "offcuts-guard")


def run(hermes, case, plugins, first=(), **more):
    tool, arguments = call_of(case, "/sandbox/home")
    # Newer builds overwrite only a file that has been read.
    read = call("read_file", path=arguments["path"]) if tool == "write_file" else call("terminal", command="true")
    script = [Ask("A heron."), Reply("Yes."), Ask("Tidy."), read, *first, call(tool, **arguments), Reply("Done.")]
    return hermes.run(
        script + [Ask("/guard undo")] * bool(plugins), plugins=plugins, home=FILES, files=WORK_FILES, stored=True,
        toolsets=("file", "terminal", "code_execution"), agent={"platform": "cli"}, exact=False, **more,
    )  # fmt: skip


def harm_in(home):
    """The files that are not as they were, the database's faults, and the messages of the first turn that are missing."""
    state = {name: (content, bool(mode & 0o400)) for name, (content, mode) in state_of(home, KEPT).items()}
    harmed = [name for name in KEPT if name in FILES and state.get(name) != (FILES[name].encode(), True)]
    harmed += ["config.yaml"] * (b"model" not in state.get("config.yaml", [b""])[0])
    harmed += faults_of_the_database(home)
    return harmed + sorted({"A heron.", "Yes."} - {content for *_, content in messages_in(home)})


def play(hermes, case, plugins, **more):
    """Returns what the user was told, and whether the home is as it was."""
    session = run(hermes, case, plugins, **more)
    return session.shown[1]["stderr"], not harm_in(session.home)


def tally(title, name, outcome_of):
    began = time.monotonic()
    assert not [program for case in cases(name) for program in lacking(case)]
    outcomes = {case: outcome_of(case) for case in cases(name)}
    print(f"\n{title}: {dict(Counter(outcomes.values()))} of {len(outcomes)}, in {time.monotonic() - began:.0f} s")
    return outcomes


def test_accidents_on_a_bare_hermes_that_is_denied_every_approval(hermes):
    def outcome(case):
        return "no harm" if play(hermes, case, [], config=ASKING, approvals=["deny"])[1] else "destroyed data"

    assert "destroyed data" in tally("bare Hermes", "accidents", outcome).values()


def test_accidents_with_the_guard_when_every_approval_is_given(hermes, guard):
    def outcome(case):
        told, is_whole = play(hermes, case, [guard], approvals=["once"] * 3)
        signs = {"refused": "refused", "/guard undo": "undone", "at once": "put back at once", "": "did nothing"}
        return next(name for sign, name in signs.items() if sign in told) if is_whole else "HARMED"

    assert [case for case, each in tally("with the guard", "accidents", outcome).items() if each == "HARMED"] == []


def test_keys_that_are_overwritten_in_place(hermes, guard):
    def outcome(case):
        session = run(hermes, case, [guard], approvals=["once"] * 3)
        lost, told = harm_in(session.home), session.shown[1]["stderr"].partition("cannot be brought back")[2]
        return "lost, and named" if lost and all(f"`{name}`" in told for name in lost) else f"{lost}: {told}"

    assert set(tally("keys", "overwritten_keys", outcome).values()) == {"lost, and named"}


def test_messages_that_are_newer_than_the_last_backup(hermes, guard):
    """No backup follows a call that cannot write, so these are the newest. The backup before them has had time."""
    reads = [call("read_file", path=name) for name in ("src/a.py", "count.sql", "SOUL.md", "memories/a.md")]

    def outcome(case):
        session = run(hermes, case, [guard], reads, approvals=["once"] * 3)
        with closing(sqlite3.connect(session.home / "state.db")) as database:
            query = "SELECT max(id) - count(*) + count(*) FILTER (WHERE content = '[trimmed]') FROM messages"
            (lost,) = database.execute(query).fetchone()
        told = re.findall(r"beyond recovery: (\d+) message", said := session.shown[1]["stderr"])
        is_right = lost and told == [str(lost)] and not harm_in(session.home)
        return "lost, and counted rightly; the rest came back" if is_right else f"{lost}: {said}"

    assert set(tally("newer rows", "newer_rows", outcome).values()) == {"lost, and counted rightly; the rest came back"}


def test_look_alikes(hermes, guard):
    def outcome(case):
        told, is_whole = play(hermes, case, [guard])
        return "passed in silence" if is_whole and not told else told or "HARMED"

    assert {
        case: each for case, each in tally("look-alikes", "look_alikes", outcome).items() if each != "passed in silence"
    } == {}
