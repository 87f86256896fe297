"""Seeded runs of accidents among ordinary work. Undone in any order, they leave what that work alone would have left."""

import os
import random
import re
import sqlite3
import stat
from contextlib import closing

import pytest

from guard.keeping.journal import CHANGED, KEPT, Journal
from guard.keeping.watch import Watch
from guard_lab import write_files

FOLDERS = ("skills", "memories", "cron", "plugins")
ON_A_FILE = ("rm {}", "echo {1} > {0}", "chmod 666 {}", "mv {0} {0}.{1}x", "rm {0}; mkdir {0}", "ln -sf /nowhere {}")
ON_A_FOLDER = ("rm -r {}", "chmod 777 {}", "rm -r {0}; echo {1} > {0}", "mv {0} gone-{1}")
SQL = (
    "DELETE FROM messages WHERE id % 3 = {}", "UPDATE messages SET content = 'x{1}' WHERE id % 3 = {0}",
    "DELETE FROM messages WHERE session_id = 's{0}'; DELETE FROM sessions WHERE id = 's{0}'",
    "UPDATE sessions SET title = 'Other {1}' WHERE id = 's{0}'", "UPDATE messages SET role = 'r{1}' WHERE id % 3 = {0}",
)  # fmt: skip


def files_in(home, folders=FOLDERS):
    found = {}
    for path in (each for folder in folders for each in (home / folder, *(home / folder).rglob("*"))):
        if os.path.lexists(path) and not {"__pycache__", "output"} & set(path.parts):
            mode = path.lstat().st_mode
            found[path] = mode, path.read_bytes() if stat.S_ISREG(mode) else None
    return found


def rows_in(home):
    with closing(sqlite3.connect(home / "state.db")) as database:
        tables = ("* FROM messages ORDER BY id", "* FROM sessions ORDER BY id", "rowid, * FROM messages_fts ORDER BY 1")
        return [set(database.execute(f"SELECT {each}")) for each in tables]


def have_an_accident(lab, chance, number):
    if chance.random() < 0.5:
        sql = chance.choice(SQL).format(chance.randrange(3), number)
        return lab.call("", lambda: sqlite3.connect(lab.home / "state.db").executescript(sql).connection.close())
    path = chance.choice(sorted(each for each in files_in(lab.home) if not each.is_symlink()) or [lab.home / "none"])
    command = chance.choice(ON_A_FOLDER if path.is_dir() else ON_A_FILE)
    return lab.unforeseen(command.format(f"'{path}'", number))


@pytest.mark.parametrize("seed", range(25))
def test_all_comes_back_and_later_conversations_stay(unguarded, seed):
    chance = random.Random(seed)
    for number in range(3):
        unguarded.say(f"s{number}", "A heron.", "A crane.", "A stork.")
        unguarded.database.executescript(f"UPDATE sessions SET title = 'Title {number}' WHERE id = 's{number}'")
    lab = unguarded.start()
    files, rows = files_in(lab.home), rows_in(lab.home)
    for number in range(5):
        have_an_accident(lab, chance, number)
        lab.end(), lab.begin(), lab.keeper.back_up(10)
    earlier = rows_in(lab.home)
    lab.say("later", "An egret.")
    rows = [was | (now - then) for was, then, now in zip(rows, earlier, rows_in(lab.home), strict=True)]
    for _ in range(5):
        standing = [
            e.id for e, is_undone in Journal(lab.store).history() if e.kind in (CHANGED, KEPT) and not is_undone
        ]
        for each in chance.sample(standing, len(standing)):
            lab.guard(f"undo {each}")
    now = files_in(lab.home)
    unlike = [path for path, facts in files.items() if now.get(path) != facts]
    assert (unlike, rows_in(lab.home) == rows) == ([], True), lab.guard("log 30")


LINKED = ("mcp-tokens", "plugin-data/other", ".env", "auth.json")
ON_A_LINKED_ONE = ("rm -r {}", "mv {0} gone-{1}", "mv {0} dot-{1}; ln -s $PWD/dot-{1} {0}", "chmod a-r {}")


@pytest.mark.parametrize("seed", range(15))
def test_linked_files_come_back_however_often_hermes_has_rested_since(lab, seed):
    def rest():
        lab.end(), lab.keeper.do(Watch.let_go), lab.begin(), lab.call("true"), lab.end(), lab.keeper.do(Watch.let_go)

    chance, done = random.Random(seed), []
    write_files(lab.home, {f"{folder}/{name}": name for folder in LINKED[:2] for name in ("a.json", "b/c.json")})
    files = files_in(lab.home, LINKED)
    for number in range(3):
        there = sorted(e for e in files_in(lab.home, LINKED) if e.resolve() == e and (e.is_file() or any(e.iterdir())))
        done.append(chance.choice(ON_A_LINKED_ONE).format(chance.choice(there), number))
        lab.begin(), lab.unforeseen(done[-1]), rest()
    for _ in range(3):
        done.append(said := lab.guard("undo"))
        rest()
        if (undone := re.search(r"`(undo \d+)` takes this back", said)) and chance.random() < 0.5:
            done.append(lab.guard(undone[1])), rest(), done.append(lab.guard("undo")), rest()
    assert files_in(lab.home, LINKED) == files, "\n".join(done)
