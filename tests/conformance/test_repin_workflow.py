"""The step that opens a re-pin's pull request, against a local repository and a stand-in for `gh`."""

import os
import subprocess
import textwrap

import pytest

from support import ROOT, commit_all

WORKFLOW = (ROOT / ".github/workflows/repin.yml").read_text(encoding="utf-8")
STEP = textwrap.dedent(WORKFLOW.partition("name: Open the pull request")[2].partition("run: |\n")[2])
GH = """#!/bin/sh
echo "$1 $2" >> "$RUNNER_TEMP/calls"
case "$1 $2" in
  "pr list") if [ -e "$RUNNER_TEMP/opened" ]; then echo 1; else echo 0; fi ;;
  "pr create") [ "$MAY_OPEN" = true ] && touch "$RUNNER_TEMP/opened" ;;
esac
"""
PATCH = "--- /dev/null\n+++ b/{0}\n@@ -0,0 +1 @@\n+new\n"


@pytest.fixture
def propose(tmp_path):
    (origin := tmp_path / "origin").mkdir()
    (origin / "README.md").touch()
    commit_all(origin)
    (tmp_path / "repin").mkdir()
    (tmp_path / "repin/change.patch").write_text(PATCH.format("pins.toml") + PATCH.format(".github/workflows/ci.yml"))
    (tmp_path / "gh").write_text(GH)
    (tmp_path / "gh").chmod(0o755)

    def run(day, **variables):
        subprocess.run(["git", "clone", "-q", origin, tmp_path / day], check=True)
        (tmp_path / "calls").write_text("")
        variables |= {"PATH": f"{tmp_path}:{os.environ['PATH']}", "RUNNER_TEMP": str(tmp_path), "TAG": "v1"}
        done = subprocess.run(["bash", "-e", "-c", STEP], cwd=tmp_path / day, env=variables, capture_output=True)
        return done.returncode, (tmp_path / "calls").read_text().splitlines()[1:]

    return run


def test_it_fails_every_day_until_a_pull_request_is_open_and_then_starts_ci(propose):
    assert [propose(day, MAY_OPEN="false") for day in ("1", "2")] == [(1, ["pr create"])] * 2
    assert propose("3", MAY_OPEN="true") == (0, ["pr create", "workflow run"])
    assert propose("4", MAY_OPEN="true") == (0, [])


def test_with_a_token_of_its_own_ci_starts_by_itself_and_no_workflow_is_changed(propose, tmp_path):
    assert propose("1", MAY_OPEN="true", HAS_OWN_TOKEN="true") == (0, ["pr create"])
    changed = subprocess.check_output(["git", "diff", "--name-only", "trunk", "repin/v1"], cwd=tmp_path / "origin")
    assert changed.split() == [b"pins.toml"]
