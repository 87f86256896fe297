"""The cap and a full disk: what is given up, and that the user learns of it."""

import errno
import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest

from guard import homes
from guard.hermes import host
from guard.keeping import identity, store, upkeep
from guard.keeping.journal import Journal
from guard.keeping.looks import Lookout
from guard.keeping.progress import Progress
from guard_lab import messages_in


def full(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def tidy(lab):
    lab.keeper._tidy(lab.keeper.do(lambda watch: watch.references()))


def churn(lab, times):
    for _ in range(times):
        lab.unforeseen("head -c 400000 /dev/urandom > @H/SOUL.md"), lab.keeper.back_up(10)
    lab.keeper.back_up(10)  # which comes after the last tidying


def test_many_changes_in_a_row_stay_near_the_cap_and_that_is_told_once(lab, monkeypatch, capsys):
    monkeypatch.setattr(upkeep, "YOUNG_SECONDS", 0)
    lab.store.cap = 4_000_000
    churn(lab, 30), lab.end(), lab.begin(), lab.end()
    assert sum(upkeep.sizes_in(lab.store).values()) < 1.3 * lab.store.cap
    assert sum("is dropping its oldest" in each.text for each in Journal(lab.store).newest_first()) == 1
    assert "is dropping its oldest" in capsys.readouterr().err
    assert ("was dropped" in lab.guard("undo 1"), "Undid" in lab.guard("undo")) == (True, True)


def test_what_another_hermes_began_its_call_with_is_no_surplus(lab, monkeypatch):
    monkeypatch.setattr(upkeep, "YOUNG_SECONDS", 0)
    own, others = (Path(lab.store.path("calls", str(identity.of(each)))) for each in (os.getpid(), os.getppid()))
    lab.call("", lambda: shutil.copy(own, others))
    (lab.home / "SOUL.md").write_text("Mine\n"), lab.call("true")
    lab.store.cap, copy = 1, Path(lab.store.path(lab.store.put(b"Be kind.\n")))
    tidy(lab)
    assert copy.exists()
    others.unlink(), tidy(lab)
    assert not copy.exists()


def test_no_cap_drops_the_way_back_to_the_conversations(lab):
    before = messages_in(lab.home)
    lab.unforeseen("sqlite3 @H/state.db 'DELETE FROM messages'"), churn(lab, 2)
    lab.store.cap = 1
    tidy(lab), lab.guard("undo 1")
    assert messages_in(lab.home) == before


@pytest.mark.parametrize(("cause", "said"), [("cap", "filled its half"), ("disk", "MB free")])
def test_a_backup_that_has_stopped_is_told_once_before_anything_is_lost(lab, monkeypatch, capsys, cause, said):
    monkeypatch.setattr(*((lab.store, "cap", 1) if cause == "cap" else (store, "LEAST_FREE_BYTES", 10**18)))
    for _ in range(3):
        lab.begin(), lab.keeper.back_up(10), lab.keeper.back_up(10), lab.end()
    assert capsys.readouterr().err.count(said) == 1


@pytest.mark.parametrize("then", ["undo", "exit", "wait"])
def test_damage_that_found_no_room_is_recorded_once_there_is_some(lab, monkeypatch, then):
    lab.unforeseen("echo Wanted > @H/SOUL.md")
    before, lab.faults_expected = lab.state(), True
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "mkstemp", full)
        lab.unforeseen("rm @H/.env @H/memories/USER.md"), lab.end()
        assert "not recorded yet" in lab.guard("undo")
    if then == "exit":
        lab.registration.guard.look_a_last_time()
        assert Journal(lab.store).ids() == [1, 2]
    deadline = time.monotonic() + 60
    while then == "wait" and lab.keeper.watch.recorder.unsaved:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert ("Undid 2" in lab.guard("undo"), lab.state()) == (True, before)


def test_the_reserve_goes_a_portion_at_a_time(lab, monkeypatch):
    monkeypatch.setattr(store, "PORTION_BYTES", 300)
    reserve, answers = Path(lab.store.path(store.RESERVE)), iter([full, full, lambda: "written"])
    assert (lab.store.with_room(lambda: next(answers)()), reserve.stat().st_size) == ("written", 400)
    with pytest.raises(OSError, match="No space"):
        lab.store.with_room(full)
    lab.keeper.back_up(10), lab.keeper.back_up(10)
    assert reserve.stat().st_size == store.RESERVE_BYTES


def test_a_store_that_was_full_from_the_start_still_tells(unguarded, monkeypatch):
    unguarded.faults_expected = True
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "mkstemp", full)
        patch.setattr(type(unguarded), "begin", lambda *_: None)
        patch.setattr("guard.hermes.keeper.Keeper.back_up", lambda *_: None)
        assert "Deleted: `.env`" in unguarded.start().unforeseen("rm @H/.env")
    unguarded.guard("undo")
    assert (unguarded.home / ".env").read_text() == "KEY=unused\n"


def test_a_call_that_could_not_be_watched_is_told(lab, monkeypatch, capsys):
    lab.faults_expected = True
    with monkeypatch.context() as patch:
        patch.setattr(Lookout, "look", full)
        lab.call("true"), lab.call("true"), lab.end()
    assert capsys.readouterr().err.count("could not watch a call (No space left on device)") == 1


@pytest.mark.parametrize("finishes", [True, False])
def test_an_undo_that_did_not_finish_is_told_in_the_next_turn(lab, monkeypatch, capsys, finishes):
    lab.unforeseen("rm @H/SOUL.md"), lab.end()
    if not finishes:
        monkeypatch.setattr(Progress, "finish", lambda _: None)
    lab.guard("undo"), capsys.readouterr(), lab.begin(), lab.end()
    assert ("`undo 1` completes it" in capsys.readouterr().err) != finishes


@pytest.mark.parametrize(("value", "cap"), [(20, "20"), ("20", "20"), (2.0, "2"), (0, "2,000"), ("lots", "2,000")])
def test_the_status_names_the_cap_that_is_in_force(lab, monkeypatch, value, cap):
    monkeypatch.setattr(host, "version", lambda: "0.19.0")
    monkeypatch.setattr(host, "setting", {"most_megabytes": value}.get)
    assert f"Its cap is {cap} MB." in lab.guard("status")


def test_the_loss_of_a_file_that_found_no_room_names_the_cap(lab):
    lab.store.cap = 800_000
    lab.bash("head -c 200000 /dev/urandom > ~/.hermes/skills/tidy/data")
    told = lab.unforeseen("echo x | tee @H/.env @H/skills/tidy/data")
    assert "(`most_megabytes`) or on its disk: `skills/tidy/data`." in told


def test_where_only_the_home_can_be_written_the_store_moves_there_for_every_hermes(unguarded, monkeypatch):
    lab, real = unguarded, os.statvfs

    def statvfs(path):
        flags = 0 if Path(path).is_relative_to(lab.home) else os.ST_RDONLY
        return os.statvfs_result((*real(path)[:8], flags, 255))

    with monkeypatch.context() as patch:
        patch.setattr(os, "statvfs", statvfs)
        before = lab.start().state()
        assert (lab.ruling("rm -r @H/.offcuts-guard"), lab.call("true")) == ("block", '{"output": ""}')
        lab.unforeseen("rm @H/.env; echo x > @H/SOUL.md")
    homes._must_be_inside.cache_clear()  # as in another process
    assert "inside the Hermes home" in lab.guard("status")
    assert ("Undid 2" in lab.guard("undo"), lab.state(), (lab.user / ".local").exists()) == (True, before, False)
