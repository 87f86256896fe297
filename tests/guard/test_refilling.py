"""A merge of lost rows with later ones may ask for `force`, but never doubles a row or points one at another's."""

import json
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from guard_lab import write_files

SCHEMAS = {
    "numbered": "CREATE TABLE task_runs (id INTEGER PRIMARY KEY, name, state)",
    "counted": "CREATE TABLE task_runs (id INTEGER PRIMARY KEY AUTOINCREMENT, name, state)",
    "keyed": "CREATE TABLE task_runs (name TEXT PRIMARY KEY, state)",
    "keyless": "CREATE TABLE task_runs (name, state)",
}
HARMS = [
    "DELETE FROM task_runs",
    "DELETE FROM task_runs; DELETE FROM links",
    "DELETE FROM task_runs WHERE rowid > 2; DELETE FROM links WHERE rowid > 2",
    "DELETE FROM task_runs WHERE rowid < 5; UPDATE task_runs SET state = 'harmed'",
    "DELETE FROM task_runs WHERE rowid > 1; UPDATE task_runs SET state = 'harmed'",
    "DELETE FROM task_runs WHERE rowid < 5; UPDATE task_runs SET rowid = rowid - 4",
]


class Plugin:
    def __init__(self, lab, schema, column):
        self.lab, self.path, self.column, self.made = lab, lab.home / "plugin-data/other/a.db", column, 0
        self.run(f"{schema}; CREATE TABLE links ({column or 'unused'}, name)")
        self.has_links = bool(column) and "INTEGER" in schema

    def run(self, script):
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(script)
        shutil.rmtree(self.lab.store.path("own")), self.lab.store.prepare(), self.lab.bash("sleep 0.03")

    def add(self, count=1):
        names = [f"run {self.made + each}" for each in range(count)]
        link = "INSERT INTO links VALUES (last_insert_rowid(), '{0}');" * self.has_links
        self.run(
            "".join(f"INSERT INTO task_runs (name, state) VALUES ('{{0}}', 'new'); {link}".format(e) for e in names)
        )
        self.made += count
        return names

    def suffer(self, script):
        code = f"import sqlite3; sqlite3.connect({str(self.path)!r}).executescript({json.dumps(script)})"
        write_files(self.lab.work, {"job.txt": code})
        return self.lab.call("python3 -S job.txt")

    def read(self, query):
        with closing(sqlite3.connect(self.path)) as database:
            return database.execute(query).fetchall()

    def names(self):
        return sorted(name for (name,) in self.read("SELECT name FROM task_runs"))

    def mixed_up(self):
        query = f"SELECT links.name FROM links JOIN task_runs ON task_runs.rowid = {self.column} AND links.name != task_runs.name"
        return set(self.read(query)) if self.has_links else set()

    def undo(self, number):
        names, mixed_up, said = set(self.names()), self.mixed_up(), self.lab.guard(f"undo {number}")
        assert (len(self.names()), self.mixed_up() <= mixed_up) == (len(set(self.names())), True), said
        return said, names


@pytest.mark.parametrize("column", ["run_id", "current_run_id", "run", "x REFERENCES task_runs"])
def test_no_later_row_is_moved_from_under_one_that_may_refer_to_it(lab, column):
    plugin = Plugin(lab, SCHEMAS["numbered"], column)
    plugin.column = column.split()[0]
    plugin.add(6), plugin.suffer(HARMS[1]), plugin.add()
    assert ("force" in plugin.undo(1)[0], plugin.mixed_up()) == (True, set())


def test_nor_from_under_a_link_that_is_just_like_a_lost_one(lab):
    plugin = Plugin(lab, SCHEMAS["numbered"], "run_id")
    plugin.add(6), plugin.run("UPDATE links SET name = ''"), plugin.suffer(HARMS[1])
    plugin.add(), plugin.run("UPDATE links SET name = ''")
    assert ("force" in lab.guard("undo"), plugin.read("SELECT id FROM task_runs WHERE name = 'run 6'")) == (
        True,
        [(1,)],
    )


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("schema", SCHEMAS)
def test_an_undo_its_undo_and_a_redo_among_later_work(lab, schema, harm):
    plugin = Plugin(lab, SCHEMAS[schema], random.Random(schema + harm).choice(["", "run_id"]))
    old = plugin.add(6)
    assert "Changed" in plugin.suffer(harm)
    later, (said, _) = plugin.add(2), plugin.undo(1)
    if "force" not in said:
        assert plugin.read("SELECT name, state FROM task_runs ORDER BY 1") == [(each, "new") for each in old + later]
    if "undo 2" in said:
        plugin.undo(2), plugin.add()
        said, names = plugin.undo(3)
        assert names <= set(plugin.names()), said
    lab.guard("undo 1 force")
    assert {(each, "new") for each in old} <= set(plugin.read("SELECT name, state FROM task_runs"))


def test_links_that_come_back_keep_no_later_row_from_making_way(lab):
    plugin = Plugin(lab, SCHEMAS["numbered"], "run_id")
    plugin.run(f"DROP TABLE task_runs; {SCHEMAS['numbered']}"), plugin.add(6), plugin.suffer(HARMS[1])
    plugin.run("INSERT INTO task_runs (name) VALUES ('run 6')")
    assert ("force" in plugin.undo(1)[0], len(plugin.names())) == (False, 7)


def test_no_row_comes_back_under_a_later_one_that_has_taken_its_parents_key(lab):
    plugin = Plugin(lab, "CREATE TABLE task_runs (name TEXT PRIMARY KEY, state, parent_id)", "")
    plugin.add(6), plugin.run("UPDATE task_runs SET parent_id = 'run 0'"), plugin.suffer(HARMS[0])
    plugin.run("INSERT INTO task_runs (name, state) VALUES ('run 0', 'other')")
    assert ("cannot be merged" in lab.guard("undo"), plugin.names()) == (True, ["run 0"])
