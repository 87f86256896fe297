"""The loss of a table, a trigger or an index of the conversations' database."""

import re

import pytest

from guard.keeping import damage
from guard_lab import messages_in

EXTERNAL = """
CREATE VIRTUAL TABLE messages_fts_trigram USING fts5(content, content='messages', content_rowid='id');
CREATE TRIGGER also AFTER INSERT ON messages BEGIN
    INSERT INTO messages_fts_trigram (rowid, content) VALUES (new.id, new.content); END;
INSERT INTO messages_fts_trigram (messages_fts_trigram) VALUES ('rebuild');
CREATE TABLE state_meta (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE compression_locks (expires_at REAL);
"""


@pytest.fixture
def unguarded(unguarded):
    unguarded.database.executescript(EXTERNAL)
    return unguarded


def sql(lab, statements):
    return lab.call("", lambda: lab.database.executescript(statements))


def shape(lab):
    return set(lab.database.execute("SELECT name, sql FROM sqlite_master"))


def herons(lab):
    return [
        lab.database.execute(f"SELECT count(*) FROM {index}('heron')").fetchone()[0]
        for index in ("messages_fts", "messages_fts_trigram")
    ]


@pytest.mark.parametrize("table", ["messages_fts", "messages_fts_trigram", "messages_fts_data"])
def test_an_index_without_which_no_message_can_be_stored_is_put_back_at_once(lab, table):
    before = shape(lab)
    told = sql(lab, f"DROP TABLE {table}")
    assert (f"lost `{table}` from its schema" in told, "put back at once" in told) == (True, True)
    assert lab.call("", lambda: lab.say("now", "A heron.")) == "{}"
    assert (shape(lab), herons(lab)) == (before, [3, 3])


def test_a_large_index_is_filled_only_by_the_undo(lab, monkeypatch):
    monkeypatch.setattr(damage, "QUICKLY_INDEXED_BYTES", 0)
    assert "Until this is undone" in sql(lab, "DROP TABLE messages_fts")
    lab.say("now", "A heron.")
    assert (herons(lab), "filled again" in lab.guard("undo"), herons(lab)) == ([1, 3], True, [3, 3])


@pytest.mark.parametrize(
    "statements",
    [
        "DELETE FROM messages_fts",
        "DELETE FROM messages_fts WHERE rowid = 1",
        "INSERT INTO messages_fts_trigram (messages_fts_trigram) VALUES ('delete-all')",
        "DROP TRIGGER added",
        "DROP INDEX by_session",
        "DROP TABLE compression_locks",
        "DROP TRIGGER also; DROP TABLE messages_fts_trigram; DELETE FROM messages WHERE id = 1",
    ],
)
def test_any_other_loss_is_told_and_undone(lab, statements):
    before = shape(lab)
    assert "`state.db` lost" in sql(lab, statements)
    lab.say("now", "A heron.")
    assert (lab.guard("undo")[:7], shape(lab), herons(lab)) == ("Undid 1", before, [3, 3])
    assert lab.call("", lambda: lab.say("now", "Later.")) == "{}"


@pytest.mark.parametrize(
    "statements",
    [
        "DROP INDEX by_session; UPDATE schema_version SET version = 23",
        "DROP TRIGGER also; INSERT INTO state_meta VALUES ('fts_stale', 1)",
        "INSERT INTO messages_fts (messages_fts) VALUES ('optimize'), ('rebuild'); VACUUM; REINDEX",
        "DROP TABLE mine",
    ],
    ids=["a migration", "a repair", "an optimisation", "a table that a call made"],
)
def test_hermess_own_changes_and_a_scratch_table_pass(lab, statements):
    assert (sql(lab, "CREATE TABLE mine (a)"), sql(lab, statements)) == ("{}", "{}")


def texts(lab):
    return [text for (text,) in lab.database.execute("SELECT content FROM messages ORDER BY id")]


@pytest.mark.parametrize(
    ("statements", "named", "rows"),
    [
        ("ALTER TABLE messages DROP COLUMN tool_name", "messages.tool_name", ""),
        ("ALTER TABLE sessions RENAME COLUMN archived TO shelved", "sessions.archived", ""),
        ("ALTER TABLE messages RENAME TO old", "messages", ""),
        ("ALTER TABLE sessions RENAME TO old", "sessions", ""),
        ("DELETE FROM messages WHERE id = 1; ALTER TABLE messages RENAME TO old", "messages", "1 message"),
        ("DROP TABLE messages", "messages", "6 messages"),
        ("DROP TABLE sessions", "sessions", "2 conversations"),
    ],
)
def test_the_chat_is_stored_on_after_a_main_table_was_harmed_and_undo_keeps_the_order(lab, statements, named, rows):
    before, sessions = texts(lab), lab.database.execute("SELECT id, archived FROM sessions ORDER BY id").fetchall()
    told = sql(lab, statements)
    assert (f"lost `{named}`" in told, "put back at once" in told, "beyond recovery" in told) == (True, True, False)
    assert re.findall(r"lost (\d[^`.]*?)(?: and lost|\.)", told) == [rows] * bool(rows)
    assert lab.call("", lambda: lab.say("now", "A heron.")) == "{}"
    lab.guard("undo")
    assert (texts(lab), herons(lab)) == ([*before, "A heron."], [3, 3])
    assert lab.database.execute("SELECT id, archived FROM sessions ORDER BY id").fetchall() == sessions
    assert lab.database.execute("SELECT count(tool_name) FROM messages").fetchone() == (0,)


REFERRING = """
CREATE VIEW texts AS SELECT content, title FROM messages JOIN sessions ON sessions.id = messages.session_id;
CREATE TABLE usage (session_id REFERENCES sessions (id), message REFERENCES messages (id));
"""


@pytest.mark.parametrize("table", ["messages", "sessions", "state_meta"])
@pytest.mark.parametrize(
    "script",
    [
        "PRAGMA legacy_alter_table = ON; CREATE TABLE new AS SELECT * FROM {0} WHERE rowid != 1; DROP TABLE {0};"
        " ALTER TABLE new RENAME TO {0}; PRAGMA legacy_alter_table = OFF",
        "ALTER TABLE {0} RENAME TO aside; CREATE TABLE {0} AS SELECT * FROM aside WHERE rowid != 1; DROP TABLE aside",
        "ALTER TABLE {0} RENAME TO aside; CREATE TABLE {0} AS SELECT * FROM aside WHERE rowid != 1",
    ],
    ids=["renamed afterwards", "renamed first", "the old one stays"],
)
def test_a_table_that_was_built_anew_gets_its_key_and_what_refers_to_it_back(unguarded, table, script):
    unguarded.database.executescript(REFERRING)
    lab = unguarded.start()
    before, messages = shape(lab), messages_in(lab.home)
    told = sql(lab, script.format(table))
    assert ("from its schema" in told, "put back at once" in told) == (True, table != "state_meta")
    lab.say("now", "A heron."), lab.guard("undo")
    assert {each for each in shape(lab) if "aside" not in each[0]} == before
    assert (messages_in(lab.home), herons(lab)) == ([*messages, ("now", "user", "A heron.")], [3, 3])


ANEW = "ALTER TABLE sessions RENAME TO aside; CREATE TABLE sessions AS {}; DROP TABLE aside"


def test_a_row_that_keeps_the_key_out_stops_nothing_else_and_is_named(lab):
    before = shape(lab)
    twin = "INSERT INTO sessions (id, model) VALUES ('old', 'other'); DELETE FROM messages WHERE id = 1"
    sql(lab, f"{ANEW.format('SELECT * FROM aside')}; {twin}")
    assert ("`sessions` still lacks its key" in lab.guard("undo"), len(messages_in(lab.home))) == (True, 6)
    lab.database.executescript("DELETE FROM sessions WHERE rowid > 2")
    assert ("Undid 1" in lab.guard("undo 1"), shape(lab)) == (True, before)


def test_the_key_comes_back_after_the_values_that_it_needs(unguarded):
    needed = "UPDATE sqlite_master SET sql = replace(sql, 'tool_name TEXT', 'tool_name TEXT NOT NULL')"
    unguarded.database.executescript("UPDATE messages SET tool_name = 'clock'")
    unguarded.database.executescript(f"PRAGMA writable_schema = ON; {needed}; PRAGMA writable_schema = RESET")
    before = shape(lab := unguarded.start()), messages_in(lab.home)
    sql(lab, ANEW.replace("sessions", "messages").format("SELECT id, session_id, role, content, timestamp FROM aside"))
    assert ("Undid 1" in lab.guard("undo"), (shape(lab), messages_in(lab.home))) == (True, before)


def test_exact_doubles_neither_keep_the_key_out_nor_hide_a_loss(lab):
    before, rows = (shape(lab), messages_in(lab.home)), "SELECT * FROM aside WHERE session_id = 'now'"
    assert "lost 3 messages" in sql(lab, ANEW.replace("sessions", "messages").format(f"{rows} UNION ALL {rows}"))
    assert ("Undid 1" in lab.guard("undo"), (shape(lab), messages_in(lab.home))) == (True, before)
