"""Hermes's own write during a call excuses that write, and no other to the same file."""

import pytest

from guard.keeping import deeds
from guard.keeping.watch import Watch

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


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", ["rm {0}", "echo junk > junk; mv junk {0}"])
@pytest.mark.parametrize("is_much_later", [True, False])
def test_damage_after_its_write_is_told_and_undone(each_way, lab, name, damage, is_much_later):
    def call():
        HERMES["save"](path, SAVED), lab.keeper.do(Watch.keep_up_in_a_call) if is_much_later else None
        lab.bash(damage.format(path))

    earlier = (path := lab.home / name).read_text()
    assert name in lab.call("", call)
    lab.guard("undo")
    assert path.read_text() in ([SAVED] if is_much_later else [SAVED, earlier])


def test_so_is_damage_before_it(lab):
    earlier = (path := lab.home / FILES[0]).read_text()
    told = lab.call("", lambda: (lab.bash(f"sleep 0.03; : > {path}"), HERMES["save"](path, SAVED)))
    assert (FILES[0] in told, "Undid" in lab.guard("undo"), path.read_text()) == (True, True, earlier)


@pytest.mark.parametrize("damage", ["rm {0}", "sleep 0.03; echo junk > {0}"])
def test_a_write_in_place_excuses_no_delete_and_no_much_later_edit(lab, monkeypatch, damage):
    monkeypatch.setattr(deeds, "LONGEST_WRITE_NS", 0)
    path = lab.home / FILES[0]
    assert FILES[0] in lab.call("", lambda: (HERMES["append"](path, SAVED), lab.bash(damage.format(path))))


def test_an_undo_during_a_call_and_a_write_after_it_raise_none(lab):
    lab.unforeseen(f"echo junk > @H/{FILES[0]}")
    assert lab.call("", lambda: (lab.guard("undo"), HERMES["save"](lab.home / FILES[0], SAVED))) == "{}"
