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
TASKS = """
CREATE TABLE tasks (fact REFERENCES facts ON DELETE CASCADE);
CREATE TRIGGER task AFTER INSERT ON facts BEGIN INSERT INTO tasks VALUES (new.id); END;
CREATE TRIGGER done AFTER DELETE ON tasks BEGIN INSERT INTO log VALUES (old.fact, 'task'); END;
"""
CHANGES = (
    "CREATE TABLE changes (fact UNIQUE, what);"
    + on("INSERT", "REPLACE INTO changes VALUES (new.id, 'put')", "put")
    + on("DELETE", "REPLACE INTO changes VALUES (old.id, 'gone')", "gone")
)
SUMMARIES = "CREATE TABLE summaries (topic);" + on("INSERT", "INSERT INTO summaries VALUES (new.topic)", "sum")
VOID = "DELETE FROM summaries WHERE topic = old.topic"
CASES = {
    "a stamp on new rows": (on("INSERT", STAMP), WIPE),
    "a stamp on edits": (on("UPDATE OF text", STAMP), OVERWRITE),
    "a count of all that ever came": (COUNT + UP, WIPE),
    "a count of what is there": (COUNT + UP + DOWN, WIPE),
    "a history": (LOG + ADDED, WIPE),
    "tombstones": (LOG + GONE, WIPE),
    "both": (LOG + ADDED + GONE, WIPE),
    "a history of edits": (LOG + on("UPDATE OF text", "INSERT INTO log VALUES (old.id, old.text)"), OVERWRITE),
    "tombstones of two tables": (LOG + GONE + TASKS, f"PRAGMA foreign_keys = ON; {WIPE}"),
    "links that a foreign key cuts": (TASKS.replace("CASCADE", "SET NULL") + LOG, f"PRAGMA foreign_keys = ON; {WIPE}"),
    "the last change to each row": (CHANGES, WIPE),
    "summaries that an edit makes void": (SUMMARIES + on("UPDATE OF text", VOID), OVERWRITE),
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
    told = harm(lab, CASES[case][1])
    assert ("_guard" in told, "beyond recovery" in told) == (True, False)
    run(theirs, later)
    said = lab.guard("undo")
    assert ("Undid 1" in said, "force" in said, run(theirs, "")) == (True, False, run(twin, later))


def test_what_the_plugin_logs_during_the_call_is_no_tombstone(lab):
    theirs, _ = set_up(lab, LOG + GONE)
    assert "beyond recovery" in harm(lab, f"{WIPE}; INSERT INTO log VALUES (0, 'Its own')")
    assert ("Undid 1" in lab.guard("undo"), "Its own" in str(run(theirs, ""))) == (True, True)


def test_a_later_row_that_gets_a_new_number_keeps_what_a_delete_would_take(lab, monkeypatch):
    monkeypatch.setitem(globals(), "FACTS", FACTS.replace("AUTOINCREMENT", ""))
    theirs, twin = set_up(lab, SUMMARIES + on("DELETE", VOID))
    harm(lab, WIPE), run(theirs, LATER)
    assert ("now follow them" in lab.guard("undo"), run(theirs, "")) == (True, run(twin, LATER))


def test_a_row_that_comes_back_displaces_no_later_one(lab):
    only_one = "CREATE TRIGGER one BEFORE INSERT ON facts BEGIN DELETE FROM facts WHERE topic = new.topic; END;"
    theirs, _ = set_up(lab, only_one)
    harm(lab, WIPE), run(theirs, LATER.replace("Birds", "Topic 1")), lab.guard("undo")
    assert [each in str(run(theirs, "")) for each in ("Later", "Fact 1", "Fact 9")] == [True] * 3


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


CHAT = """
CREATE TABLE said (id INTEGER PRIMARY KEY AUTOINCREMENT, text);
CREATE VIRTUAL TABLE said_fts USING fts5(text, content=said, content_rowid=id);
CREATE TRIGGER heard AFTER INSERT ON said BEGIN INSERT INTO said_fts (rowid, text) VALUES (new.id, new.text); END;
CREATE VIRTUAL TABLE facts_fts USING fts5(text);
INSERT INTO said (text) VALUES ('Hello');
""" + on("INSERT", "INSERT INTO facts_fts (rowid, text) VALUES (new.id, new.text)")
MORE_CHAT = "INSERT INTO said (text) VALUES ('What happened?'), ('Oh'); DELETE FROM said WHERE text = 'Oh'"
ANY_CHANGE = ["ALTER TABLE facts DROP COLUMN topic", "DROP TABLE facts_fts", "UPDATE facts SET stamp = 7"]


@pytest.mark.parametrize("sql", ANY_CHANGE)
def test_later_work_in_other_tables_stays_whatever_the_call_did(lab, sql):
    theirs, twin = set_up(lab, CHAT)
    harm(lab, sql), run(theirs, MORE_CHAT)
    assert ("Undid 1" in lab.guard("undo 1"), run(theirs, "")) == (True, run(twin, MORE_CHAT))


@pytest.mark.parametrize("later", ["INSERT INTO facts (text) VALUES ('Later')", "CREATE TABLE more (a)"])
def test_but_in_the_same_table_or_in_the_schema_it_takes_force(lab, later):
    theirs, _ = set_up(lab, CHAT)
    harm(lab, ANY_CHANGE[0])
    damaged = run(theirs, later)
    assert ("`undo 1 force`" in lab.guard("undo 1"), run(theirs, "")) == (True, damaged)


def test_a_dropped_search_index_is_named(lab):
    set_up(lab, CHAT)
    assert "lost all or most of its search index" in harm(lab, "DROP TABLE facts_fts")


@pytest.mark.parametrize(("key", "is_merged"), [("telegram:123456", True), ("default", True), ("task-1", False)])
def test_a_row_that_is_made_anew_under_its_name_keeps_no_other_out(lab, key, is_merged):
    chats = f"""
    CREATE TABLE chats (id TEXT PRIMARY KEY, at); CREATE TABLE notes (chat_id REFERENCES chats, text);
    INSERT INTO chats VALUES ('{key}', 1); INSERT INTO notes VALUES ('{key}', 'Old');
    """
    theirs, _ = set_up(lab, chats)
    harm(lab, f"{WIPE}; DELETE FROM chats; DELETE FROM notes")
    run(theirs, f"INSERT INTO chats VALUES ('{key}', 2); INSERT INTO notes VALUES ('{key}', 'New')")
    assert ("Some of `chats`" in lab.guard("undo")) == is_merged
    assert [each in str(run(theirs, "")) for each in ("Fact 9", "Old", "New")] == [is_merged, is_merged, True]


@pytest.mark.parametrize(("table", "is_told"), [("tmp_report", False), ("templates", True)])
def test_a_scratch_table_may_be_dropped(lab, table, is_told):
    theirs, _ = set_up(lab, f"CREATE TABLE {table} AS SELECT 1;")
    told = lab.call(f"execute_code: import sqlite3¶sqlite3.connect('{theirs}').execute('DROP TABLE {table}')")
    assert ("_guard" in told) == is_told


QUEUES = ["work_queue", "pendingJobs", "sync_pending", "embeddingcache", "LEASES", "file_locks", "tmp_report"]
LOOK_ALIKES = ["templates", "temperatures", "spending", "releases", "blocks", "CLOCKS", "depending_on"]


@pytest.mark.parametrize("table", QUEUES + LOOK_ALIKES)
def test_only_a_whole_word_makes_a_table_a_queue(lab, table):
    set_up(lab, f"CREATE TABLE {table} (a); INSERT INTO {table} VALUES (1), (2), (3), (4);")
    assert ("_guard" in harm(lab, f"DELETE FROM {table}")) == (table in LOOK_ALIKES)


def test_a_dropped_table_that_its_plugin_has_made_anew_gets_its_rows_back(lab):
    theirs, twin = set_up(lab)
    harm(lab, "DROP TABLE facts"), run(theirs, f"{FACTS}; {LATER}")
    assert ("now follow them" in lab.guard("undo"), run(theirs, "")) == (True, run(twin, LATER))
