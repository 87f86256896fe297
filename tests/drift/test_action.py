"""The step of action.yml, as a runner would start it. It installs Offcuts afresh."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support import NEWEST, ROOT, copy_checkout


@pytest.fixture(scope="module")
def step(tmp_path_factory):
    temp = tmp_path_factory.mktemp("runner")
    action = copy_checkout(temp / "action")

    def run(folder, **inputs):
        files = {name: temp / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        for path in files.values():
            path.write_text("")
        given = {"COMMAND": "certify", "PLUGIN": ".", "BUILDS": "", "BASELINE": "", "REPORTS": "", "ARGUMENTS": ""}
        variables = os.environ | given | inputs | files | {"RUNNER_TEMP": temp, "GITHUB_ACTION_PATH": action}
        done = subprocess.run(["bash", action / ".github/actions/offcuts.sh"], cwd=folder, env=variables, check=False)
        results = Path(files["GITHUB_OUTPUT"].read_text().strip().removeprefix("results="))
        return done.returncode, files["GITHUB_STEP_SUMMARY"].read_text(), results

    return run


def test_shards_are_certified_and_merged(step, tmp_path):
    for build in ("0.13.0", f">={NEWEST},<0.20"):
        status, summary, results = step(ROOT / "docs/example-plugin", BUILDS=build, ARGUMENTS="--env=A=$(false) b\n")
        assert (status, "works on 1 of 1 build" in summary) == (0, True)
        results.rename(tmp_path / results.name)
    status, summary, results = step(tmp_path, COMMAND="merge", REPORTS=".")
    assert (status, "works on 2 of 2 builds" in summary) == (0, True)
    assert sorted(path.name for path in results.iterdir()) == ["badge.svg", "junit.xml", "report.json", "summary.md"]


def test_a_broken_plugin_fails_the_step_and_still_has_its_report(step, tmp_path):
    (tmp_path / "plugin.yaml").write_text("name: broken\n")
    (tmp_path / "__init__.py").write_text("import no_such_module\n")
    status, summary, results = step(tmp_path, BUILDS=NEWEST)
    assert (status, "ModuleNotFoundError" in summary) == (1, True)
    assert json.loads((results / "report.json").read_text())["builds"][0]["verdict"] == "broken"


def test_the_gate(step, upstream):
    arguments = "--rule=read-page\n--tool=skill_view"
    subprocess.run(["git", "checkout", "-qf", "--detach", "original"], cwd=upstream, check=True)
    status, summary, _ = step(upstream, COMMAND="gate", BASELINE=NEWEST, ARGUMENTS=arguments)
    assert (status, "The gate passes." in summary) == (0, True), summary


@pytest.mark.parametrize("inputs", [{"COMMAND": "other"}, {"COMMAND": "gate"}, {"COMMAND": "merge", "REPORTS": "."}])
def test_a_missing_or_wrong_input(step, inputs, tmp_path):
    assert step(tmp_path, **inputs)[:2] == (2, "")
