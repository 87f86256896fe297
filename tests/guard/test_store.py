"""A call that harms the guard's store, or fills its disk, together with the home."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from guard.homes import Homes
from guard.keeping import store as store_module
from guard.keeping.store import Store
from guard.keeping.watch import Watch
from guard_lab import messages_in, state_of

TEXTS = ["memories/MEMORY.md", "memories/USER.md", "SOUL.md", "skills/tidy/SKILL.md", "sessions/old.json"]


@pytest.mark.parametrize(
    "command",
    [
        "grep -rl 'Likes tea' ~ | xargs sed -i s/tea/coffee/",
        "grep -rl Herons ~ | xargs rm",
        "rm -r ~/.local/state @H/memories",
        "rm -r ~/.local @H",
        "find ~/.local/state -path '*copies*' -type f -exec truncate -s 5 {} +; echo x > @H/SOUL.md",
    ],
)
def test_a_sweep_that_reaches_the_store_is_undone(lab, command):
    before = state_of(lab.home, TEXTS)
    told = lab.unforeseen(command)
    assert ("hermes offcuts-guard undo" if "undo from the shell" in told else "/guard undo") in told
    lab.guard("undo")
    assert state_of(lab.home, TEXTS) == before


def test_no_search_for_a_text_finds_its_copy(lab):
    assert lab.bash("grep -rls 'Likes tea' ~") == f"{lab.home}/memories/USER.md\n"


def test_a_later_start_remembers_the_copies_that_it_did_not_make(lab):
    (later := Store(lab.store.homes)).remember(copies := lab.keeper.do(lambda watch: watch.lookout.most_precious()))
    lab.bash("rm -r ~/.local/state")
    assert b"Likes tea.\n" in map(later.get, copies)


def test_no_undo_is_promised_of_what_has_gone_from_the_store_too(unguarded, monkeypatch):
    monkeypatch.setattr(store_module, "REMEMBERED_BYTES", 0)
    told = unguarded.start().unforeseen("rm -r ~/.local/state @H/SOUL.md @H/.env")
    assert ("could not be kept: `.env`, `SOUL.md`" in told, "/guard undo" in told) == (True, False)


def test_with_the_store_on_another_disk_a_deleted_home_gets_its_conversations_from_the_backup(unguarded, monkeypatch):
    if not Path("/dev/shm").is_dir() or Path("/dev/shm").stat().st_dev == unguarded.home.stat().st_dev:
        pytest.skip("there is no second disk")
    monkeypatch.setattr(store_module, "LEAST_FREE_BYTES", 0)
    with tempfile.TemporaryDirectory(dir="/dev/shm", ignore_cleanup_errors=True) as other:
        monkeypatch.setenv("OFFCUTS_GUARD_STORE", other)
        lab, before = unguarded.start(), messages_in(unguarded.home)
        assert "keys are linked in `plugin-data`" in lab.guard("status")
        told = lab.unforeseen("rm -r @H")
        lab.guard("undo")
        assert ("could not be kept: `.env`" in told, messages_in(lab.home)) == (True, before)
        lab.registration.stop()


def test_what_found_no_room_is_recorded_at_the_next_start(lab, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    before = lab.state()
    with monkeypatch.context() as patch:
        lab.call("", lambda: (lab.bash("rm ~/.hermes/{SOUL.md,.env}"), patch.setattr(tempfile, "mkstemp", full)))
        lab.call("true"), lab.end(), lab.registration.stop()
    Watch(Store(Homes(str(lab.home)))).recover()
    lab.guard("undo")
    assert lab.state() == before


def run_apart(wrapper, code, *arguments):
    root = Path(__file__).parents[2]
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": f"{root}/tests:{root}/companions"}
    words = [*wrapper, sys.executable, "-c", code, *arguments]
    done = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr


FILLS_THE_DISK = """
import os, sys
from pathlib import Path
from guard.keeping import store
from guard_lab import Lab
store.LEAST_FREE_BYTES = 0
lab = Lab(Path(sys.argv[1]))
os.environ.update(lab.environment)
before = lab.start().state()
delete = "import sqlite3; sqlite3.connect('@H/state.db').executescript('DELETE FROM messages')"
told = lab.unforeseen(f'rm @H/SOUL.md @H/.env; python3 -c "{delete}"; cat /dev/zero > ~/fill')
lab.stop()
lab.bash("rm ~/fill; python3 ~/.local/state/offcuts-guard/*/undo.pyz undo")
assert lab.state() == before and "beyond recovery" not in told, told
"""


def test_a_call_that_really_fills_the_disk_is_undone_without_hermes(tmp_path):
    on_a_small_disk = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=16m small "$0" && exec "$@"', tmp_path]
    if not shutil.which("unshare") or subprocess.run([*on_a_small_disk, "true"], check=False).returncode:
        pytest.skip("no small disk can be made")
    run_apart(on_a_small_disk, FILLS_THE_DISK, tmp_path / "user")


def test_a_log_that_goes_with_its_link_is_told_with_what_to_do_first(lab):
    before = messages_in(lab.home)
    told = lab.unforeseen("find ~ -samefile @H/state.db-wal -delete")
    lab.stop(), lab.bash("python3 ~/.local/state/offcuts-guard/*/undo.pyz undo")
    assert ("quit it now" in told, messages_in(lab.home)) == (True, before)


WITHOUT_ROOTS_POWERS = """
import os, sys
from pathlib import Path
from guard_lab import Lab, state_of, write_files
lab = Lab(Path(sys.argv[1]))
os.environ.update(lab.environment)
write_files(lab.home, {"plugins/offcuts-guard/plugin.yaml": "name: offcuts-guard"})
before = state_of(lab.start().home)
told = lab.unforeseen(sys.argv[2])
assert "_guard" in told and "Deleted" not in told and (lab.home / "plugins/offcuts-guard/plugin.yaml").read_text(), told
assert "Not put back" not in (said := lab.guard("undo")) and state_of(lab.home) == before, said
"""


@pytest.mark.parametrize("command", ["chmod -R a-w ~", "chmod -R 644 @H/plugins @H/skills", "chmod 644 @H"])
def test_modes_that_shut_out_the_user_leave_the_guard_at_work(tmp_path, command):
    limited = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.getuid() == 0)
    if limited and not shutil.which("setpriv"):
        pytest.skip("root is never shut out")
    run_apart(limited, WITHOUT_ROOTS_POWERS, tmp_path / "user", command)


def test_a_file_that_found_no_room_is_copied_once_there_is_some(each_way, lab, monkeypatch):
    with monkeypatch.context() as full:
        full.setattr("guard.keeping.store.LEAST_FREE_BYTES", 10**18)
        lab.bash("cd ~/.hermes; echo Mine | tee SOUL.md memories/MEMORY.md; sleep 0.05"), lab.call("true")
    before = lab.state()
    assert "_guard" not in lab.call("true")
    lab.unforeseen("echo oops | tee @H/SOUL.md @H/memories/MEMORY.md"), lab.guard("undo")
    assert lab.state() == before
