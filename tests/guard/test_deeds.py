"""Hermes's own write during a call excuses that write, and no other to the same file."""

import sys
import threading
import time
from contextlib import contextmanager

import pytest

from guard.keeping import deeds, own_writes
from guard.keeping.watch import Watch

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only its kernel tells of a command")
WRITER = """
import os
def save(path, text):
    with open(f"{path}.tmp", "w") as file:
        file.write(text)
    os.replace(f"{path}.tmp", path)
def append(path, text):
    with open(path, "a") as file:
        file.write(text)
def delete(path, _):
    os.remove(path)
"""
exec(WRITER, HERMES := {"__name__": "tools.memory_tool"})
FILES = ["memories/MEMORY.md", "cron/jobs.json", ".env", "profiles/work/SOUL.md"]
SAVED = "Saved by Hermes.\n"


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "steps", ["save", "append save append", "save delete", pytest.param("save " * 400, id="often")]
)
def test_its_writes_alone_raise_no_alarm(each_way, lab, name, steps):
    def write():
        for step in steps.split():
            HERMES[step](lab.home / name, SAVED), lab.keeper.do(Watch.keep_up_in_a_call) if len(steps) < 99 else None

    assert (lab.call("", write), lab.unforeseen("true"), lab.end()) == ("{}", "{}", "Done.")


def test_the_end_of_one_write_is_not_taken_for_that_of_the_next(lab):
    def write():
        HERMES["append"](path, SAVED)
        own_writes.mark_a_write_in_place(lab.store, str(path))  # and Hermes is held up before it opens the file
        while deeds.CLOSED not in [each.how for each in deeds.read(own_writes.mark_of(lab.store, str(path)))]:
            time.sleep(0.01)
        lab.bash(f"sleep 0.02; echo More. >> {path}")

    path = lab.home / FILES[0]
    assert lab.call("", write) == "{}"


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", ["rm {0}", "echo junk > junk; mv junk {0}"])
@pytest.mark.parametrize("is_much_later", [True, False])
def test_damage_after_its_write_is_told_and_undone(each_way, lab, name, damage, is_much_later):
    def call():
        HERMES["save"](path, SAVED), lab.keeper.do(Watch.keep_up_in_a_call) if is_much_later else None
        lab.bash(damage.format(path))

    earlier = (path := lab.home / name).read_text()
    told, is_a_lost_save = lab.call("", call), name == ".env" and not is_much_later  # a key is never copied
    assert (name in told, "takes that back too" in told) == (True, is_a_lost_save)
    lab.guard("undo")
    assert path.read_text() == (earlier if is_a_lost_save else SAVED)


@pytest.mark.parametrize("damage", ["rm {0}", ": > {0}", "echo junk > {0}"])
def test_so_is_damage_before_it_and_an_undo_keeps_the_new_memories(each_way, lab, damage):
    def call():
        lab.bash("sleep 0.03; " + damage.format(path))
        for memory in ("One.", "Two."):
            HERMES["save"](path, f"{path.read_text() if path.exists() else ''}\n§\n{memory}")

    path = lab.home / FILES[0]
    assert (FILES[0] in lab.call("", call), "Undid" in lab.guard("undo")) == (True, True)
    assert path.read_text() == "Herons wade.\n§\nOne.\n§\nTwo."


@pytest.mark.parametrize("name", [".env", "profiles/work/SOUL.md"])
def test_where_an_undo_cannot_keep_the_later_save_the_notice_says_so(lab, name):
    earlier = (path := lab.home / name).read_text()
    told = lab.call("", lambda: (path.unlink(), HERMES["save"](path, SAVED)))
    assert f"Hermes itself saved `{name}` meanwhile" in told
    assert [(lab.guard(each), path.read_text())[1] for each in ("undo", "undo 2")] == [earlier, SAVED]
    assert "KEY=" not in lab.bash("zcat -f ~/.local/state/offcuts-guard/*/copies/*")


def test_a_file_that_it_made_during_the_call_comes_back_too(each_way, lab):
    path = lab.home / "profiles/work/memories/USER.md"
    told = lab.call("", lambda: (HERMES["save"](path, SAVED), lab.keeper.do(Watch.keep_up_in_a_call), path.unlink()))
    assert ("USER.md" in told, "Undid" in lab.guard("undo"), path.read_text()) == (True, True, SAVED)


@pytest.mark.parametrize("damage", ["rm {0}", "sleep 0.03; echo junk > {0}"])
def test_a_write_in_place_excuses_no_delete_and_no_much_later_edit(lab, monkeypatch, damage):
    monkeypatch.setattr(deeds, "LONGEST_WRITE_NS", 0)
    path = lab.home / FILES[0]
    assert FILES[0] in lab.call("", lambda: (HERMES["append"](path, SAVED), lab.bash(damage.format(path))))


def test_an_undo_during_a_call_and_a_write_after_it_raise_none(lab):
    lab.unforeseen(f"echo junk > @H/{FILES[0]}")
    assert lab.call("", lambda: (lab.guard("undo"), HERMES["save"](lab.home / FILES[0], SAVED))) == "{}"


def command(lab, script):
    """With both logs open, as each of Hermes's has."""
    lab.bash(f"cd ~/.hermes; exec 8>>logs/agent.log 9>>logs/errors.log; {script}")


@contextmanager
def another_hermes(lab):
    with (lab.home / "logs/agent.log").open("a"), (lab.home / "logs/errors.log").open("a"):
        for _ in range(2):  # as `hermes doctor` does, with a write between
            own_writes.mark(lab.store, str(lab.home) + own_writes.STARTED), (lab.home / "probe").write_text("x")
        yield


SET = "echo Set > new; mv new {}"


@on_linux
@pytest.mark.parametrize("when", ["before", "after", "around"])
@pytest.mark.parametrize("was_tidied", [False, True])
def test_a_command_stays_quiet_beside_a_hermes_that_starts_but_that_ones_agent_does_not(lab, when, was_tidied):
    def call():
        command(lab, SET.format(FILES[0])) if when == "before" else None
        with another_hermes(lab):
            command(lab, SET.format(FILES[0])) if when == "around" else None
            lab.bash("rm ~/.hermes/SOUL.md")
        command(lab, SET.format(FILES[0])) if when == "after" else None

    lab.bash("rm ~/.local/state/offcuts-guard/*/own/*") if was_tidied else None
    told = lab.call("", call)
    assert ("Deleted: `SOUL.md`" in told, FILES[0] in told) == (True, False)


@on_linux
@pytest.mark.parametrize("name", FILES)
def test_an_undo_keeps_what_a_command_saved_earlier_in_the_call_and_that_has_its_own_snapshot(lab, name):
    def call():
        command(lab, SET.format(name)), lab.keeper.do(Watch.keep_up_in_a_call), path.unlink()

    earlier = (path := lab.home / name).read_text()
    assert (name in lab.call("", call), "Undid 2" in lab.guard("undo"), path.read_text()) == (True, True, "Set\n")
    assert ("Undid 1" in lab.guard("undo 1"), path.read_text()) == (True, earlier)


@on_linux
@pytest.mark.parametrize("name", FILES[:2])
@pytest.mark.parametrize("is_the_last_seen", [True, False])
@pytest.mark.parametrize("steps", ["save set", "set save", "save set save set", "set save set save", "save junk set", "set junk save", "save set junk"])  # fmt: skip
def test_hermes_and_its_commands_may_take_turns_but_excuse_no_third(lab, name, steps, is_the_last_seen):
    def call():
        for at, step in enumerate(steps.split()):
            time.sleep(0.03), lab.keeper.do(Watch.keep_up_in_a_call)
            if step == "save":
                HERMES["save"](lab.home / name, f"Saved {at}.")
            else:
                command(lab, SET.format(name)) if step == "set" else lab.bash(f"echo junk > ~/.hermes/{name}")
        lab.keeper.do(Watch.keep_up_in_a_call) if is_the_last_seen else None

    assert ("_guard" in lab.call("", call)) is ("junk" in steps)


@on_linux
@pytest.mark.parametrize("damage", ["rm {}", ": > {}"])
@pytest.mark.parametrize("looks", ["after each", "between", "never"])
def test_an_undo_keeps_what_a_command_saved_after_the_damage_or_says_that_it_cannot(lab, damage, looks):
    def call():
        lab.bash(f"cd ~/.hermes; {damage.format(FILES[0])}")
        lab.keeper.do(Watch.keep_up_in_a_call) if looks != "never" else None
        command(lab, SET.format(FILES[0]))
        lab.keeper.do(Watch.keep_up_in_a_call) if looks == "after each" else None

    is_warned = "an undo takes that back too" in lab.call("", call)
    assert ("Undid 1" in lab.guard("undo"), is_warned and looks != "never") == (True, False)
    assert (lab.home / FILES[0]).read_text().split() == ["Herons", "wade.", *["§", "Set"] * (not is_warned)]


@on_linux
@pytest.mark.parametrize("script", [SET.format("config.yaml"), "echo A=1 > .env"])
def test_what_no_command_may_do_is_not_taken_in(lab, script):
    assert "_guard" in lab.call("", lambda: (command(lab, script), lab.keeper.do(Watch.keep_up_in_a_call)))


@pytest.mark.parametrize("name", [FILES[0], "sessions/old.json"])
def test_a_look_between_a_mark_and_its_write_raises_no_alarm(lab, name):
    (draft := lab.home / "draft").write_text(SAVED)
    own_writes.mark(lab.store, str(lab.home / name), deeds.REPLACED, str(draft))
    assert lab.call("", lambda: draft.replace(lab.home / name)) == "{}"
    assert name in lab.unforeseen(f"echo junk > @H/{name}")


def test_a_save_just_before_a_call_does_not_excuse_its_mode(lab):
    HERMES["save"](path := lab.home / FILES[0], SAVED)
    assert "to 666" in lab.call("", lambda: (path.chmod(0o666), lab.keeper.do(Watch.keep_up_in_a_call)))


def test_a_write_in_place_excuses_no_edit_once_the_file_is_closed(each_way, lab):
    def call():
        HERMES["append"](path, SAVED)
        for thread in (each for each in threading.enumerate() if each.name == "offcuts-guard-write"):
            thread.join()
        lab.bash(f"sleep 0.02; echo junk > {path}")

    path = lab.home / "skills/tidy/SKILL.md"
    assert "Changed: `skills/tidy/SKILL.md`" in lab.call("", call)


def test_but_it_may_take_its_time(each_way, lab):
    slowly = "with open(path, 'a') as file: file.write('a'), file.flush(), time.sleep(0.2), file.write('b')"
    assert lab.call("", lambda: exec(slowly, HERMES | {"path": lab.home / "SOUL.md", "time": time})) == "{}"
