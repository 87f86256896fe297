"""A kill in the middle of a write loses nothing that was there. The ledger's own test is beside its others."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from offcuts.base.files import write_whole
from offcuts.base.scratch import scratch_folder
from offcuts.conformance.jobs.verify import local_recording
from offcuts.evidence.local import all_local
from offcuts.evidence.verdicts import Verdict, load_evidence
from offcuts.fixture_gen.storage.recordings import load_recordings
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
os.fdopen = lambda handle, mode: Doomed(handle, "w")
"""
VERIFY = """
from dataclasses import replace
from offcuts.conformance.jobs import verify as verification
from offcuts.host.builds import Build, fingerprint
from offcuts.fixture_gen.rig.worklist import Recorded
from offcuts.fixture_gen.storage.recordings import load_recordings
home, rules = pathlib.Path(os.environ["HERMES_HOME"]), sys.argv[3:]
build = Build("0.30.0", "local", home, home, fingerprint(home))
recorded = {name: replace(load_recordings(name)[sys.argv[2]], fingerprint=build.fingerprint) for name in rules}
verification.record = lambda plan, **options: {build: Recorded(recorded)}
verification.verify(build, rules, home)
"""
REGENERATE = """
from dataclasses import replace
from offcuts.conformance.jobs import regenerate as r
from offcuts.evidence.verdicts import load_evidence
recordings = {name: r.load_recordings(name) for name in ("smoke", *r.all_scenarios())}
recordings["read-page"] = {build: replace(each, pin="new") for build, each in recordings["read-page"].items()}
r.render_formats = lambda *_: {pathlib.Path("offcuts/FORMATS.md"): "A new page."}
r.write_generated(r.load_pins(), recordings, load_evidence()._replace(detectors={}), ["read-page"], r.shipped_apis())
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
    assert load_evidence(checkout / "evidence/evidence.json").builds == load_evidence().builds
    assert (checkout / "FORMATS.md").read_bytes() == page


def test_two_verifies_at_once_lose_no_result(home):
    # Each waits for the other just before it saves, for as long as the other could get that far.
    meeting = """
import time
from offcuts.conformance.jobs import verify as verification
save = verification._save
def save_together(folder, build):
    (folder / f"ready-{os.getpid()}").touch()
    deadline = time.monotonic() + 3
    while len(list(folder.glob("ready-*"))) < 2 and time.monotonic() < deadline:
        time.sleep(0.02)
    time.sleep(0.5 if first else 0)
    save(folder, build)
first = "read-page" in sys.argv
while not first and not list(pathlib.Path().glob("**/ready-*")):
    time.sleep(0.02)
verification._save = save_together
"""
    rules = ["read-page", "web-url-cap"]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda rule: run(meeting + VERIFY, 99, NEWEST, rule, cwd=home), rules)) == [0, 0]
    (evidence,) = all_local(home)
    assert [evidence.builds[0].cells[rule].verdict for rule in rules] == [Verdict.VERIFIED] * 2


def test_threads_that_write_one_file_do_not_collide(tmp_path):
    texts = [f"{number} " * 2_000 for number in range(100)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda text: write_whole(tmp_path / "out/file", text), texts))
    assert (tmp_path / "out/file").read_text() in texts
    assert list(tmp_path.glob("out/*")) == [tmp_path / "out/file"]


@pytest.mark.parametrize(
    ("folder", "earlier", "mode"), [(0o755, None, 0o644), (0o700, None, 0o600), (0o755, 0o660, 0o660)]
)
def test_a_file_keeps_its_mode_and_a_new_one_is_as_readable_as_its_folder(folder, earlier, mode, tmp_path):
    tmp_path.chmod(folder)
    if earlier:
        (tmp_path / "file").touch()
        (tmp_path / "file").chmod(earlier)
    write_whole(tmp_path / "file", "text")
    assert (tmp_path / "file").stat().st_mode & 0o777 == mode


def test_the_next_run_clears_the_temp_folder_of_a_killed_one_and_no_other(tmp_path):
    killed = """
from offcuts.base.scratch import scratch_folder
with scratch_folder(pathlib.Path(), "offcuts-") as folder:
    (folder / "work").mkdir()
    os.kill(os.getpid(), signal.SIGKILL)
"""
    (users := tmp_path / "offcuts-notes").mkdir()
    with scratch_folder(tmp_path, "offcuts-") as running:
        assert run(killed, 99, cwd=tmp_path) == -signal.SIGKILL
        assert len(list(tmp_path.glob("offcuts-*"))) == 3
        with scratch_folder(tmp_path, "offcuts-") as following:
            assert set(tmp_path.glob("offcuts-*")) == {users, running, following}


def test_what_a_kill_left_behind_is_removed_once_it_is_old(tmp_path):
    for name in ("file.1.partial", "file.2.partial", "a download.partial"):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, None if name == "file.2.partial" else (0, 0))
    write_whole(tmp_path / "file", "text")
    assert sorted(path.name for path in tmp_path.glob("*.partial")) == ["a download.partial", "file.2.partial"]
