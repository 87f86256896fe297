"""A kill in the middle of a write loses nothing that was there. The ledger's own test is beside its others."""

import os
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from offcuts.conformance.evidence import Verdict, load_evidence
from offcuts.conformance.local import all_local
from offcuts.conformance.verification import local_recording
from offcuts.fixture_gen.files import write_whole
from offcuts.fixture_gen.recordings import load_recordings
from support import NEWEST, copy_checkout, recordings_of

# Dies with half of a file on the disk, after so many whole ones.
KILLER = """
import io, os, pathlib, signal, sys
left = int(sys.argv[1])
class Doomed(io.FileIO):
    def write(self, content):
        global left
        if (left := left - 1) < 0:
            super().write(content[: len(content) // 2])
            os.kill(os.getpid(), signal.SIGKILL)
        return super().write(content)
opened = pathlib.Path.open
pathlib.Path.open = lambda path, mode="r", *a, **k: Doomed(path, "w") if "w" in mode else opened(path, mode, *a, **k)
"""
VERIFY = """
from dataclasses import replace
from offcuts.conformance import verification
from offcuts.fixture_gen.builds import Build, fingerprint
from offcuts.fixture_gen.recorder import Recorded
from offcuts.fixture_gen.recordings import load_recordings
home, rules = pathlib.Path(os.environ["HERMES_HOME"]), sys.argv[3:]
build = Build("0.30.0", "local", home, home, fingerprint(home))
recorded = {name: replace(load_recordings(name)[sys.argv[2]], fingerprint=build.fingerprint) for name in rules}
verification.record = lambda plan: {build: Recorded(recorded)}
verification.verify(build, rules, home)
"""
REGENERATE = """
from dataclasses import replace
from offcuts.conformance import regenerate as r
from offcuts.conformance.evidence import load_evidence
recordings = {name: r.load_recordings(name) for name in ("smoke", *r.all_scenarios())}
recordings["read-page"] = {build: replace(each, pin="new") for build, each in recordings["read-page"].items()}
r.render_formats = lambda *_: {pathlib.Path("offcuts/FORMATS.md"): "A new page."}
r.write_generated(r.load_pins(), recordings, load_evidence()._replace(detectors={}), ["read-page"])
"""


def run(script, *arguments, cwd):
    return subprocess.run(
        [sys.executable, "-c", KILLER + script, *map(str, arguments)], cwd=cwd, check=False
    ).returncode


@pytest.mark.parametrize("whole_files", [0, 1, 2])
def test_local_evidence(whole_files, home):
    assert run(VERIFY, 99, NEWEST, "read-page", cwd=home) == 0
    assert run(VERIFY, whole_files, "0.13.0", "read-page", "web-url-cap", cwd=home) == -signal.SIGKILL
    (evidence,), (folder,) = all_local(home), home.glob("plugin-data/offcuts/verified/*")
    assert evidence.builds[0].cells["read-page"].verdict is Verdict.VERIFIED
    assert (
        local_recording(folder, "read-page").cases
        == recordings_of("read-page")["0.13.0" if whole_files else NEWEST].cases
    )


@pytest.mark.parametrize("whole_files", [0, 1, 2])
def test_fixtures(whole_files, tmp_path):
    checkout = copy_checkout(tmp_path / "offcuts")
    page = (checkout / "FORMATS.md").read_bytes()
    assert run(REGENERATE, whole_files, cwd=tmp_path) == -signal.SIGKILL
    kept, committed = load_recordings("read-page", checkout / "fixtures")[NEWEST], recordings_of("read-page")[NEWEST]
    assert kept == (replace(committed, pin="new") if whole_files else committed)
    assert load_evidence(checkout / "conformance/evidence.json").builds == load_evidence().builds
    assert (checkout / "FORMATS.md").read_bytes() == page


def test_what_a_kill_left_behind_is_removed_once_it_is_old(tmp_path):
    for name in ("file.1.partial", "file.2.partial", "a download.partial"):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, None if name == "file.2.partial" else (0, 0))
    write_whole(tmp_path / "file", "text")
    assert sorted(path.name for path in tmp_path.glob("*.partial")) == ["a download.partial", "file.2.partial"]
