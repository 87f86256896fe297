"""Each kind of harm to a plugin's table, under each kind of key. Undo never claims more than it has done."""

import sqlite3
from contextlib import closing

import pytest

from guard_lab import write_files

NAME = "plugin-data/other/a.db"
KEYS = {
    "counted": "id INTEGER PRIMARY KEY AUTOINCREMENT",
    "reused": "id INTEGER PRIMARY KEY",
    "named": "id TEXT PRIMARY KEY DEFAULT (hex(randomblob(8)))",
    "hidden": "id",
}
ADD = "INSERT INTO search (rowid, text) VALUES (new.rowid, new.text);"
REMOVE = "INSERT INTO search (search, rowid, text) VALUES ('delete', old.rowid, old.text);"
SEARCH = "CREATE VIRTUAL TABLE search USING fts5(text, content=facts);"
INDEX, ADDED = "CREATE INDEX by_stamp ON facts (stamp);", f"CREATE TRIGGER added AFTER INSERT ON facts BEGIN {ADD} END;"
PARTS = f"""
{SEARCH} {INDEX} {ADDED} CREATE TABLE tags (name);
CREATE TRIGGER gone AFTER DELETE ON facts BEGIN {REMOVE} END;
CREATE TRIGGER edited AFTER UPDATE ON facts BEGIN {REMOVE} {ADD} END;
"""


def insert(word, count):
    return f"INSERT INTO facts (text, topic) VALUES {', '.join(str((f'{word} {n}', f'{word}s {n}')) for n in range(count))};"


LATER = insert("Later", 1)
# Each with what the plugin does at its next start.
HARMS = {
    "a wipe and an import": (f"DELETE FROM facts; {insert('Other', 12)}", ""),
    "two rows for two others": (f"DELETE FROM facts WHERE text IN ('Fact 2', 'Fact 3'); {insert('Other', 2)}", ""),
    "an overwrite and a swap": (
        f"UPDATE facts SET text = 'x'; DELETE FROM facts WHERE topic = 'Facts 2'; {insert('Other', 1)}",
        "",
    ),
    "a number in every row": ("UPDATE facts SET stamp = 7", ""),
    "one text": ("UPDATE facts SET text = 'x' WHERE text = 'Fact 2'", ""),
    "an index and every text": ("DROP INDEX by_stamp; UPDATE facts SET text = 'x'", ""),
    "an empty table and a row": ("DROP TABLE tags; DELETE FROM facts WHERE text = 'Fact 2'", ""),
    "an index": ("DROP INDEX by_stamp", ""),
    "an index that is made again": ("DROP INDEX by_stamp", INDEX),
    "a trigger": ("DROP TRIGGER added", ""),
    "a search index that is made again, empty": ("DROP TABLE search", SEARCH),
}


def run(lab, script):
    """Returns the rows without their keys, and the schema."""
    with closing(sqlite3.connect(lab.home / NAME)) as database:
        database.executescript(script)
        queries = "SELECT text, topic, stamp FROM facts", "SELECT sql FROM sqlite_master"
        return [set(database.execute(each)) for each in queries]


def harm(lab, key, sql, parts=PARTS):
    before = run(lab, f"CREATE TABLE facts ({KEYS[key]}, text, topic, stamp DEFAULT 0); {parts} {insert('Fact', 9)}")
    lab.call("true"), lab.keeper.back_up(10)
    write_files(lab.work, {"job.txt": f"import sqlite3; sqlite3.connect('{lab.home / NAME}').executescript({sql!r})"})
    lab.call("python3 -S job.txt")
    return before


@pytest.mark.parametrize("later", ["", LATER], ids=["at once", "after more work"])
@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("kind", HARMS)
def test_the_old_rows_the_later_ones_and_the_schema_are_all_there(lab, kind, key, later):
    rows, schema = harm(lab, key, HARMS[kind][0])
    run(lab, later and HARMS[kind][1] + later), lab.guard("undo 1")
    found = run(lab, "INSERT INTO search (search, rank) VALUES ('integrity-check', 1)")
    assert (rows - found[0], ("Later 0", "Laters 0", 0) in found[0], found[1]) == (set(), bool(later), schema)


def test_the_rows_of_an_import_stay_beside_later_ones_until_force(lab):
    before = harm(lab, "counted", HARMS["a wipe and an import"][0])
    run(lab, LATER)
    assert "were added to `facts`" in lab.guard("undo 1")
    lab.guard("undo 1 force")
    assert run(lab, "") == before


def test_changed_keys_are_not_said_to_be_undone_beside_later_rows(lab):
    harm(lab, "counted", "UPDATE facts SET id = id + 100")
    run(lab, LATER)
    assert "Nothing of change 1 was undone" in lab.guard("undo 1")


def test_nor_is_an_import_whose_plugin_fills_the_index_itself(lab):
    fill = "DELETE FROM search; INSERT INTO search (rowid, text) SELECT id, text FROM facts;"
    parts = f"CREATE VIRTUAL TABLE search USING fts5(text); {insert('First', 3)} {fill}"
    harm(lab, "counted", HARMS["a wipe and an import"][0] + fill, parts)
    run(lab, LATER)
    assert "Nothing of change 1 was undone" in lab.guard("undo 1")


HALF = "CREATE TABLE new AS SELECT * FROM facts WHERE rowid % 2; DELETE FROM facts;"
REBUILD = """
CREATE TABLE new ({}, text, topic, stamp DEFAULT 0); INSERT INTO new SELECT * FROM facts WHERE rowid < 3;
DROP TABLE facts; ALTER TABLE new RENAME TO facts;
"""


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("script", [HALF, REBUILD], ids=["a backup first", "a table built anew"])
def test_a_careful_script_is_undone_beside_later_rows(lab, key, script):
    rows, _ = harm(lab, key, script.format(KEYS[key]))
    run(lab, LATER)
    said = lab.guard("undo")
    assert (run(lab, "")[0] - rows, rows <= run(lab, "")[0]) == ({("Later 0", "Laters 0", 0)}, True)
    assert ("force" in said, "`new` was made" in said) == (False, script == HALF)


def test_a_loss_and_an_edit_are_both_undone_if_the_later_work_is_elsewhere(lab):
    harms = "DELETE FROM facts WHERE id > 6; UPDATE notes SET text = 'x'"
    before = harm(lab, "reused", harms, "CREATE TABLE notes AS SELECT 'Note' AS text; CREATE TABLE chat (text);")
    run(lab, "INSERT INTO chat VALUES ('Later')")
    assert ("force" in lab.guard("undo 1"), run(lab, "")) == (False, before)
    with closing(sqlite3.connect(lab.home / NAME)) as database:
        assert database.execute("SELECT * FROM notes, chat").fetchall() == [("Note", "Later")]


def test_rows_that_were_stored_again_under_new_names_are_not_doubled(lab):
    harm(lab, "named", f"{HALF} INSERT INTO facts (text, topic) SELECT text, topic FROM new; DROP TABLE new")
    lab.guard("undo 1")
    with closing(sqlite3.connect(lab.home / NAME)) as database:
        assert database.execute("SELECT count(*), count(DISTINCT text) FROM facts").fetchone() == (9, 9)


@pytest.mark.parametrize("key", ["counted", "named"])
def test_a_sweep_and_a_loss_in_one_table_are_undone_beside_later_rows(lab, key):
    rows, _ = harm(lab, key, "UPDATE facts SET stamp = 7; DELETE FROM facts WHERE text = 'Fact 3'")
    run(lab, LATER)
    assert ("force" in lab.guard("undo 1"), run(lab, "")[0]) == (False, {*rows, ("Later 0", "Laters 0", 0)})


@pytest.mark.parametrize(("index", "is_said"), [(SEARCH, False), (SEARCH.replace(", content=facts", ""), True)])
def test_an_index_that_cannot_be_made_again_is_said_to_lack_later_rows(lab, index, is_said):
    harm(lab, "counted", "DROP TRIGGER added", index + ADDED), run(lab, LATER)
    assert ("index the later rows again" in lab.guard("undo 1")) == is_said
