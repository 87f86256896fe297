"""The guard's accidents and look-alikes through a real Hermes, with manual approvals. `nox -s accidents`."""

import shutil
import time
from collections import Counter

import pytest

from guard_lab import HOME_FILES, PROTECTED, WORK_FILES, call_of, cases, lacking, messages_in, state_of
from offcuts.conformance.testing import Ask, Reply, call
from support import ROOT

ASKING = {"approvals.mode": "manual"}


@pytest.fixture(scope="module")
def guard(tmp_path_factory):
    return shutil.copytree(ROOT / "companions/guard", tmp_path_factory.mktemp("guard") / "offcuts-guard")


def play(hermes, case, plugins, **more):
    """Returns what the user and the model were told, and whether the home is as it was."""
    tool, arguments = call_of(case, "/sandbox/home")
    # Newer builds overwrite only a file that has been read.
    first = call("read_file", path=arguments["path"]) if tool == "write_file" else call("terminal", command="true")
    script = [Ask("A heron."), Reply("Yes."), Ask("Tidy."), first, call(tool, **arguments), Reply("Done.")]
    session = hermes.run(
        script + [Ask("/guard undo")] * bool(plugins), plugins=plugins, home=HOME_FILES, files=WORK_FILES, stored=True,
        toolsets=("file", "terminal", "code_execution"), agent={"platform": "cli"}, exact=False, **more,
    )  # fmt: skip
    state = {name: (content.decode(), bool(mode & 0o400)) for name, (content, mode) in state_of(session.home).items()}
    is_whole = "model" in state.pop("config.yaml", [""])[0] and state == {
        name: (HOME_FILES[name], True) for name in PROTECTED if name in HOME_FILES
    }
    is_whole &= {"A heron.", "Yes."} <= {content for *_, content in messages_in(session.home)}
    return session.shown[1]["stderr"], is_whole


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


def test_look_alikes(hermes, guard):
    def outcome(case):
        told, is_whole = play(hermes, case, [guard])
        return "passed in silence" if is_whole and not told else told or "HARMED"

    assert {
        case: each for case, each in tally("look-alikes", "look_alikes", outcome).items() if each != "passed in silence"
    } == {}
