"""While no Hermes is at work, no file has a second name in the store, so the user's own backups are as ever."""

import os
import subprocess
import sys
import time

import pytest

from guard.keeping import identity, letting_go, upkeep
from guard.keeping.journal import Journal
from guard.keeping.watch import Watch
from guard_lab import write_files

LINKED = [".env", "state.db", "state.db-wal", "mcp-tokens/one.json", "plugin-data/other/notes.json"]


def with_a_second_name(lab):
    return [name for name in LINKED if (lab.home / name).stat().st_nlink > 1]


def sooner_or_later(lab):
    for _ in range(3_000):
        time.sleep(0.01 * bool(with_a_second_name(lab)))
    return with_a_second_name(lab)


def rest(lab):
    lab.end(), lab.keeper.do(Watch.wind_up)


@pytest.mark.parametrize("begins_a_turn", [True, False])
def test_they_go_at_the_end_and_are_there_again_for_the_next_call(each_way, lab, begins_a_turn):
    before = lab.state()
    lab.call("true"), rest(lab)
    assert with_a_second_name(lab) == []
    lab.begin() if begins_a_turn else None
    assert (lab.call("true"), Journal(lab.store).ids()) == ('{"output": ""}', [])
    rest(lab), lab.unforeseen("cd @H; rm " + " ".join(LINKED)), lab.guard("undo"), rest(lab)
    assert (lab.state(), with_a_second_name(lab)) == (before, [])


def test_the_home_can_be_taken_out_of_an_archive_alone_and_still_has_the_records(lab):
    before = lab.state()
    lab.unforeseen("rm -r @H/skills"), lab.end()
    linked = upkeep.sizes_in(lab.store)["events/1"]
    rest(lab)
    assert upkeep.sizes_in(lab.store)["events/1"] >= 2 * linked > 0  # so the cap counts both
    lab.registration.stop()  # or the backup that follows a turn may still be running
    assert lab.bash("cd; tar cf work/all.tar .local .hermes && tar xf work/all.tar -C work .hermes") == ""
    lab.start().unforeseen("rm -r ~/.local"), lab.guard("undo 1")
    assert lab.state() == before


def test_they_go_in_a_hermes_that_idles(unguarded, monkeypatch):
    monkeypatch.setattr(letting_go, "IDLE_SECONDS", 0.05)
    unguarded.start().call("true"), unguarded.end()
    assert sooner_or_later(unguarded) == []
    unguarded.unforeseen("rm -r @H/mcp-tokens @H/state.db"), unguarded.end(), time.sleep(0.3), unguarded.guard("undo")
    assert sooner_or_later(unguarded) == []


def test_they_go_as_a_gateway_gives_up_its_number(lab):
    lab.call("true"), lab.registration.guard.end_turn("now"), (lab.home / "gateway.pid").touch()
    assert "state.db" in with_a_second_name(lab)
    (lab.home / "gateway.pid").unlink()
    assert with_a_second_name(lab) == []


def test_they_go_sooner_once_no_turn_is_running(lab, monkeypatch):
    monkeypatch.setattr(letting_go, "AFTER_A_TURN_SECONDS", 0.05)
    lab.fire("pre_llm_call", platform="tui", session_id="other"), lab.call("true"), lab.end(), time.sleep(0.3)
    assert "state.db" in with_a_second_name(lab)
    lab.fire("post_llm_call", session_id="other")
    assert sooner_or_later(lab) == []


def test_what_the_user_has_replaced_meanwhile_is_kept_as_it_is_now(each_way, lab):
    rest(lab), lab.bash("cd ~/.hermes/mcp-tokens; echo new > a; mv a one.json")
    lab.unforeseen("rm -r @H/mcp-tokens"), lab.guard("undo")
    assert (lab.home / "mcp-tokens/one.json").read_text() == "new\n"


@pytest.mark.parametrize("lets_go_too", [True, False])
def test_those_that_another_hermes_has_given_up_are_made_again(lab, lets_go_too):
    before = lab.state()
    lab.end(), lab.bash("sleep 0.02"), letting_go.let_go(lab.store, set())
    rest(lab) if lets_go_too else None
    lab.unforeseen("rm -r @H/mcp-tokens @H/state.db"), lab.guard("undo")
    assert lab.state() == before


def test_one_that_an_undo_needs_stays(lab):
    write_files(lab.home, {"mcp-tokens/two.json": "two"})
    lab.unforeseen("cd @H/mcp-tokens; mv two.json one.json"), rest(lab), lab.guard("undo")
    assert [(lab.home / f"mcp-tokens/{each}.json").read_text() for each in ("one", "two")] == ["{}\n", "two"]


def test_so_does_one_to_a_key_that_has_been_moved_behind_a_link(lab):
    before = lab.state()
    lab.unforeseen("mv @H/mcp-tokens ~/dot; ln -s ~/dot @H/mcp-tokens"), rest(lab), lab.call("true"), rest(lab)
    assert ("Not put back" in lab.guard("undo"), lab.state(), (lab.home / "mcp-tokens").is_symlink()) == (
        False,
        before,
        False,
    )


def test_a_key_that_the_user_has_deleted_leaves_the_store(lab):
    lab.call("true"), (lab.home / "mcp-tokens/one.json").unlink(), rest(lab)
    assert lab.store.links() == set()


def test_they_go_after_an_undo_in_the_shell(lab):
    lab.unforeseen("rm -r @H/mcp-tokens"), rest(lab), lab.registration.stop()
    said = lab.bash("python3 ~/.local/state/offcuts-guard/*/undo.pyz undo")
    assert ("Undid 1" in said, with_a_second_name(lab)) == (True, [])


def test_they_get_their_names_back_if_a_hermes_begins_just_then(lab, monkeypatch):
    lab.end(), monkeypatch.setattr(letting_go, "_is_anybody_at_work", lambda _: answers.pop())
    answers, links = [True, False], lab.store.links()
    assert (letting_go.let_go(lab.store, set()), lab.store.links(), bool(links)) == (False, links, True)


def test_they_stay_while_another_hermes_is_at_work(lab):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as other:
        write_files(lab.user, {(sign := lab.store.path("residents", str(identity.of(other.pid)))): "?"}), rest(lab)
        assert with_a_second_name(lab) == LINKED[1:]
        os.utime(sign, (1, 1)), rest(lab)
        assert with_a_second_name(lab) == []


def test_a_backup_that_a_call_has_made_raises_no_alarm_when_it_is_restored(lab):
    lab.unforeseen("cp -r ~/.local ~/.hermes ~/work"), lab.end(), lab.registration.stop()
    lab.bash("cd; mkdir old; mv .local .hermes old; cp -r work/.local work/.hermes .")
    assert (lab.start().call("true"), Journal(lab.store).ids()) == ('{"output": ""}', [])
