"""A key that a call has moved is still the one file that the guard holds."""

import pytest

from guard.keeping.journal import Journal
from guard.keeping.store import COPIES
from guard_lab import write_files

KEYS = [".env", "auth.json", "mcp-tokens/one.json", "profiles/work/.env", "skills/tidy/api_key.txt"]
SECRET = "KEY=heron-4711\n"
LOST = "whatever that replaced cannot be brought back"


@pytest.fixture(params=KEYS)
def key(unguarded, request):
    write_files(unguarded.home, {request.param: SECRET})
    unguarded.start()
    return unguarded.home / request.param


def restart(lab):
    lab.end(), lab.registration.stop(), lab.registration.teller.end_all(), lab.start()


def is_copied(lab):
    names = [each.name for each in (lab.user / lab.store.path(COPIES)).iterdir() if each.name[0] != "."]
    return any(SECRET.encode() in lab.store.get(f"{COPIES}/{name}") for name in names)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_write_in_its_new_place_is_told_once_and_undo_does_not_pass_that_off_as_the_key(unguarded, key, restarts):
    lab = unguarded
    assert "undo before anything writes to it" in lab.unforeseen(f"mv {key} old.txt")
    restart(lab) if restarts else None
    assert [LOST in lab.call(each) for each in ("cat old.txt", "echo A=1 > old.txt", "echo A=22 > old.txt")] == [
        False,
        True,
        False,
    ]
    assert "change 2 has nothing to take back" in lab.guard("undo")
    assert ("written to in its new place" in lab.guard("undo"), key.exists()) == (True, False)
    assert ("Check it" in lab.guard("undo force"), key.read_text()) == (True, "A=22\n")


def test_the_users_own_edit_there_raises_no_alarm_but_undo_names_it(unguarded, key):
    lab = unguarded
    lab.unforeseen(f"mv {key} old.txt"), lab.bash("echo B=2 >> old.txt"), lab.call("ls")
    assert (Journal(lab.store).ids(), "written to in its new place" in lab.guard("undo")) == ([1], True)


def test_a_deleted_one_is_not_said_to_be_elsewhere(unguarded, key):
    assert "another name" not in unguarded.unforeseen(f"rm {key}")


def test_one_that_is_back_is_told_as_any_key(unguarded, key):
    lab = unguarded
    lab.unforeseen(f"mv {key} old.txt"), lab.guard("undo"), lab.bash("rm old.txt")
    told = lab.unforeseen(f"echo A=1 > {key}")
    assert ("overwritten in place" in told, LOST in told) == (True, False)


@pytest.mark.parametrize("how", ["mv", "ln"])
def test_it_is_never_copied_under_a_name_whose_files_are(each_way, unguarded, key, how):
    lab = unguarded
    lab.unforeseen(f"{how} {key} @H/memories/old.md"), restart(lab), lab.call("ls")
    lab.guard("undo"), lab.call("ls"), restart(lab), lab.call("ls")
    assert (key.read_text(), is_copied(lab)) == (SECRET, False)
    lab.unforeseen(f"cp {key} @H/memories/copy.md")
    assert is_copied(lab)


@pytest.mark.parametrize("accident", ["echo A=1 > @H/.env", "rm @H/state.db"])
def test_a_bare_undo_stops_once_at_a_change_with_nothing_to_take_back(lab, accident):
    lab.unforeseen("echo Wanted > @H/SOUL.md"), lab.unforeseen(accident)
    assert ("goes on to change 1" in lab.guard("undo"), (lab.home / "SOUL.md").read_text()) == (True, "Wanted\n")
    assert "Undid 1" in lab.guard("undo")


def test_its_second_name_may_be_deleted_without_a_warning_about_the_first(lab):
    lab.unforeseen("mv @H/.env @H/memories/old.md"), lab.guard("undo")
    assert "another name" not in lab.unforeseen("rm @H/memories/old.md")


def test_one_that_becomes_another_profiles_key_is_followed_too(lab):
    assert "another name" in lab.unforeseen("mv @H/.env @H/profiles/work/.env")
    assert LOST in lab.unforeseen("echo A=1 > @H/profiles/work/.env")


def test_a_turn_reads_no_event_that_an_earlier_one_has_read(lab, monkeypatch):
    for number in range(5):
        lab.unforeseen(f"echo {number} > @H/SOUL.md")
    lab.end(), lab.begin(), lab.end(), lab.keeper.do(lambda _: None)
    read, get = [], Journal.get
    monkeypatch.setattr(Journal, "get", lambda self, number: read.append(number) or get(self, number))
    lab.begin(), lab.keeper.do(lambda _: None)
    assert read == [5]  # at which it stops


@pytest.mark.parametrize(
    ("name", "is_a_key"),
    [(each, True) for each in ("env.backup", "env-2026-01-02", "auth.json.old", "auth.backup.json", "token.txt.1")]
    + [(each, False) for each in ("env", "env.py", "env-setup.sh", "auth.py.old", "notes.backup")],
)
def test_a_copy_that_is_named_as_one_is_not_stored(lab, name, is_a_key):
    lab.call("", lambda: write_files(lab.home, {f"scripts/{name}": SECRET})), lab.call("ls")
    assert is_copied(lab) != is_a_key


def test_nor_is_it_copied_by_a_round_that_comes_just_after_the_undo(unguarded, key):
    lab = unguarded
    lab.unforeseen(f"mv {key} @H/memories/old.md"), lab.end(), lab.guard("undo")
    lab.keeper.do(lambda watch: watch.lookout.areas[str(lab.home / "memories")].scan())
    assert (key.read_text(), is_copied(lab)) == (SECRET, False)


@pytest.mark.parametrize("is_in_the_same_call", [True, False])
def test_a_plugins_file_that_is_written_where_it_was_moved_to_does_not_pass_for_the_earlier_one(
    lab, is_in_the_same_call
):
    move, write = "mv @H/plugin-data/other .", "sleep 0.02; echo junk > other/notes.json"
    lab.bash("sleep 0.02"), lab.call("true")
    if is_in_the_same_call:
        lab.unforeseen(f"{move}; {write}")
    else:
        assert ("undo before anything writes" in lab.unforeseen(move), "written to" in lab.unforeseen(write)) == (
            True,
            True,
        )
    assert ("its earlier content may be gone" in lab.guard("undo 1"), "Check it" in lab.guard("undo 1 force")) == (
        True,
        True,
    )
