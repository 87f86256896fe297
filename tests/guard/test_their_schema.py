"""Undo in another plugin's database that has triggers, views and counters of its own."""

import sqlite3
from contextlib import closing

import pytest

from guard.keeping import plugin_databases
from guard_lab import write_files

NAME = "plugin-data/other/a.db"
FACTS = "CREATE TABLE facts (id INTEGER PRIMARY KEY AUTOINCREMENT, text, topic, stamp DEFAULT 0)"
FILL = """
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {})
INSERT INTO facts (text, topic) SELECT 'Fact ' || i, 'Topic ' || i FROM n
"""
LATER = "INSERT INTO facts (text, topic) VALUES ('Later', 'Birds')"
WIPE, OVERWRITE = "DELETE FROM facts", "UPDATE facts SET text = 'x'"


def on(event, step, name="first"):
    return f"CREATE TRIGGER {name} AFTER {event} ON facts BEGIN {step}; END;"


COUNT, LOG = "CREATE TABLE total AS SELECT 0 AS n;", "CREATE TABLE log (fact, what);"
UP, DOWN = on("INSERT", "UPDATE total SET n = n + 1", "up"), on("DELETE", "UPDATE total SET n = n - 1", "down")
ADDED = on("INSERT", "INSERT INTO log VALUES (new.id, 'added')", "added")
GONE = on("DELETE", "INSERT INTO log VALUES (old.id, NULL)", "gone")
STAMP = "UPDATE facts SET stamp = stamp + 1 WHERE id = new.id"
CASES = {
    "a stamp on new rows": (on("INSERT", STAMP), WIPE),
    "a stamp on edits": (on("UPDATE OF text", STAMP), OVERWRITE),
    "a count of all that ever came": (COUNT + UP, WIPE),
    "a count of what is there": (COUNT + UP + DOWN, WIPE),
    "a history": (LOG + ADDED, WIPE),
    "tombstones": (LOG + GONE, WIPE),
    "both": (LOG + ADDED + GONE, WIPE),
    "a view": ("CREATE VIEW texts AS SELECT text FROM facts;", f"DROP VIEW texts; {WIPE}"),
}


def run(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
        return sorted(database.iterdump())


def set_up(lab, parts="", rows=9):
    """With a twin that comes to no harm."""
    paths = lab.home / NAME, lab.work / "twin.db"
    for each in paths:
        run(each, f"{FACTS}; {parts} {FILL.format(rows)}")
    lab.call("true"), lab.keeper.back_up(10)
    return paths


def harm(lab, sql):
    write_files(lab.work, {"job.txt": f"import sqlite3; sqlite3.connect('{lab.home / NAME}').executescript({sql!r})"})
    return lab.call("python3 -S job.txt")


def outdate(lab, monkeypatch, paths, sql):
    monkeypatch.setattr(plugin_databases.PluginDatabases, "_is_rested", lambda *_: False)
    for each in paths:
        run(each, sql)
    lab.bash("sleep 0.03")


@pytest.mark.parametrize("later", ["", LATER], ids=["at once", "after more work"])
@pytest.mark.parametrize("case", CASES)
def test_it_is_as_if_nothing_had_happened(lab, case, later):
    theirs, twin = set_up(lab, CASES[case][0])
    assert "_guard" in harm(lab, CASES[case][1])
    run(theirs, later)
    assert ("Undid 1" in lab.guard("undo"), run(theirs, "")) == (True, run(twin, later))


def test_an_outdated_copy_adds_no_false_history(lab, monkeypatch):
    theirs, twin = paths = set_up(lab, LOG + ADDED)
    outdate(lab, monkeypatch, paths, "INSERT INTO log VALUES (1, 'read')"), harm(lab, WIPE)
    assert ("Undid 1" in lab.guard("undo"), run(theirs, "")) == (True, run(twin, ""))


def test_a_dropped_table_gives_out_no_number_twice(lab):
    theirs, twin = paths = set_up(lab)
    for each in paths:
        run(each, "DELETE FROM facts WHERE id > 7")
    lab.call("true"), harm(lab, "DROP TABLE facts"), lab.guard("undo")
    assert run(theirs, LATER) == run(twin, LATER)


def test_an_overwrite_is_undone_without_the_work_that_is_newer_than_the_copy(lab, monkeypatch):
    theirs, twin = paths = set_up(lab, f"{LOG} INSERT INTO log VALUES (1, 'read');", rows=200)
    work = "INSERT INTO log VALUES (2, 'read'); UPDATE log SET what = 'kept'; UPDATE facts SET topic = 1 WHERE id = 3"
    outdate(lab, monkeypatch, paths, work)
    assert "overwritten" in harm(lab, OVERWRITE)
    assert ("Undid 1" in lab.guard("undo"), run(theirs, "")) == (True, run(twin, ""))


@pytest.mark.parametrize("rows", [9, 3_000])
def test_a_dropped_column_is_told_and_undone(lab, rows):
    theirs, twin = set_up(lab, rows=rows)
    assert "lost `facts.text` from its schema" in harm(lab, "ALTER TABLE facts DROP COLUMN text")
    assert ("Undid 1" in lab.guard("undo"), run(theirs, "")) == (True, run(twin, ""))


@pytest.mark.parametrize("change", ["RENAME COLUMN text TO body", "ADD COLUMN weight"])
def test_other_columns_raise_no_alarm(lab, change):
    set_up(lab, rows=200)
    assert "_guard" not in harm(lab, f"ALTER TABLE facts {change}")


def test_an_outdated_copy_that_cannot_be_merged_takes_force(lab, monkeypatch):
    theirs, _ = paths = set_up(lab)
    outdate(lab, monkeypatch, paths, LATER), harm(lab, "ALTER TABLE facts DROP COLUMN text")
    damaged = run(theirs, "")
    assert ("`undo 1 force`" in lab.guard("undo"), run(theirs, "")) == (True, damaged)
    assert ("was replaced" in lab.guard("undo 1 force"), "Fact 9" in str(run(theirs, ""))) == (True, True)


def test_a_call_that_also_makes_a_table_is_not_undone_by_half(lab):
    theirs, twin = set_up(lab, f"{LOG} {ADDED}")
    harm(lab, f"CREATE TABLE spare (a); DELETE FROM log; {OVERWRITE}")
    assert ("Undid 1" in lab.guard("undo"), run(theirs, "")) == (True, run(twin, ""))


@pytest.mark.parametrize(("rows", "period"), [(3_000, 3), (2_000, 5), (3_000, 7), (4_096, 4), (8_000, 3)])
def test_the_loss_of_all_but_the_first_of_each_few_rows_is_told(lab, rows, period):
    set_up(lab, rows=rows)
    assert "lost all or most rows" in harm(lab, f"DELETE FROM facts WHERE id % {period} != 1")
