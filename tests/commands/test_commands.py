"""`offcuts matrix` and `offcuts explain`."""

import json
import os
import subprocess
import sys

import pytest

from offcuts.commands.main import SUBCOMMANDS
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.builds.pins import load_pins
from support import BUILDS, offcuts


def test_matrix_as_json():
    builds = json.loads(offcuts("matrix", "--json").stdout)["builds"]
    assert [build["version"] for build in builds] == BUILDS
    assert all(set(build["verdicts"]) == set(all_rules()) and len(build["fingerprint"]) == 16 for build in builds)
    assert [build["kind"] for build in builds] == [pin.kind for pin in load_pins()]


def test_matrix_fits_a_terminal_and_labels_the_repackaged_builds():
    text = offcuts("matrix").stdout
    assert max(map(len, text.splitlines())) < 80
    assert "not official" in " ".join(text.split())
    assert "\x1b" not in text


def test_explain_resolves_an_alias_and_gives_thresholds_by_build():
    data = json.loads(offcuts("explain", "web_extract.head_tail_truncation", "--json").stdout)
    assert (data["id"], data["topic"], data["detected"]) == ("web-head-tail", "web", True)
    assert "web_extract.head_tail_truncation" in data["aliases"]
    assert "0.13.0 to 0.20.6" not in (text := offcuts("explain", "read-page").stdout)
    assert "0.13.0 to 0.19.0: verified, whole up to 500 lines" in text


def test_a_mistyped_id_exits_2_with_a_suggestion():
    done = offcuts("explain", "read-pgae")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "offcuts: no limit is named 'read-pgae'; did you mean read-page?\n"


def test_only_the_subcommand_that_is_asked_for_is_loaded():
    script = "import sys; from offcuts.commands.main import main; main(['report']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", script], text=True).splitlines()[-1].split()
    assert [name for name, module in SUBCOMMANDS.items() if f"offcuts.commands{module}" in loaded] == ["report"]


@pytest.mark.parametrize("words", [["--help"], ["reprot"], []])
def test_without_a_known_subcommand_all_are_listed(words):
    done = offcuts(*words)
    assert [name for name in SUBCOMMANDS if name not in done.stdout + done.stderr] == []


def test_a_closed_pipe_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [sys.executable, "-P", "-m", "offcuts.commands", "matrix"], stdout=writing, stderr=subprocess.PIPE, check=False
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("command", ["matrix", "explain"])
def test_a_terminal_without_unicode_is_no_error(command):
    assert offcuts(command, env={"PYTHONIOENCODING": "ascii"}).returncode == 0
