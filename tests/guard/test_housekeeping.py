"""The columns that Hermes changes even in a conversation that rests, and how soon the model learns of an edit."""

import time

import pytest

from guard.keeping.conversations import census
from guard.keeping.conversations.proofreading import Proofreader
from guard.keeping.journal import Journal

OF_A_SESSION = """source DEFAULT 'cli', session_key, cwd DEFAULT '/a', end_reason, expiry_finalized DEFAULT 0,
auto_archived DEFAULT 0, last_activity_at DEFAULT 9, last_activity_description DEFAULT 'Busy.', last_read_at,
git_branch DEFAULT 'main', git_repo_root, git_metadata_generation DEFAULT 1, handoff_state, handoff_platform, handoff_error,
compression_failure_cooldown_until DEFAULT 9, compression_fallback_streak DEFAULT 1"""
OF_A_MESSAGE = "display_identity, display_order, display_metadata"
FILLED = """
CREATE TABLE gateway_heartbeats AS SELECT 1 last_heartbeat;
UPDATE sessions SET ended_at = 9, end_reason = 'cli_close', archived = 1, auto_archived = 1 WHERE id NOT IN ('d', 'e', 'f', 'g', 'now');
UPDATE sessions SET parent_session_id = 'd', handoff_state = 'running', handoff_platform = 'slack' WHERE id IN ('e', 'f', 'g');
UPDATE sessions SET source = 'slack', session_key = id WHERE id IN ('h', 'i', 'j');
UPDATE messages SET display_identity = randomblob(32), display_order = id;
UPDATE messages SET display_metadata = '{"reactions": [1]}' WHERE id > 6;
UPDATE messages SET display_metadata = '{"kind": 1}' WHERE id IN (1, 4);
"""


@pytest.fixture
def lab(unguarded, monkeypatch):
    monkeypatch.setattr(census, "QUICKLY_READ_BYTES", 0)
    unguarded.database.execute("PRAGMA synchronous = OFF")
    unguarded.database.create_function("now", 0, time.time_ns)
    for table, columns in (("sessions", OF_A_SESSION), ("messages", OF_A_MESSAGE)):
        for column in columns.split(","):
            unguarded.database.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
    for session in "abcdefghij":
        unguarded.say(session, "A heron.")
    unguarded.database.executescript(FILLED)
    return unguarded.start()


def rows_in(lab):
    return [lab.database.execute(f"SELECT * FROM {each} ORDER BY id").fetchall() for each in ("sessions", "messages")]


def result_of(lab, statements):
    """`NOW` is one instant for all rows, and `EACH` a new one for each."""
    statements = statements.replace("NOW", repr(time.time())).replace("EACH", "now() / 1e9 + rowid / 1e3")
    lab.keeper.proofreader.catch_up()
    return lab.call("", lambda: lab.database.executescript(statements))


ACCIDENTS = [
    "sessions SET ended_at = NULL WHERE id = 'a'",
    "sessions SET end_reason = NULL WHERE id = 'a'",
    "sessions SET end_reason = 'cleanup' WHERE id = 'a'",
    "sessions SET ended_at = NULL, end_reason = NULL",
    "sessions SET ended_at = NOW WHERE id = 'd'",
    "sessions SET ended_at = 5, end_reason = 'cli_close' WHERE id = 'now'",
    "sessions SET ended_at = datetime(), end_reason = 'cli_close' WHERE id = 'old'",
    "sessions SET ended_at = NOW, end_reason = 'cli_close' WHERE ended_at IS NULL",
    "sessions SET expiry_finalized = 1",
    "sessions SET expiry_finalized = NULL WHERE id = 'h'",
    "sessions SET auto_archived = 1 WHERE id = 'd'",
    "sessions SET archived = 0, auto_archived = 0",
    "sessions SET last_activity_at = NULL WHERE id = 'now'",
    "sessions SET last_activity_at = 10 WHERE id = 'a'",
    "sessions SET last_activity_at = NOW",
    "sessions SET last_activity_description = NULL WHERE id = 'a'",
    "sessions SET last_read_at = 0",
    "sessions SET git_branch = NULL WHERE id = 'a'",
    "sessions SET git_branch = 'master'",
    "sessions SET git_metadata_generation = 0 WHERE id = 'a'",
    "sessions SET handoff_state = NULL WHERE id = 'e'",
    "sessions SET handoff_state = 'done' WHERE id = 'e'",
    "sessions SET handoff_state = 'pending', handoff_platform = 'slack'",
    "sessions SET compression_fallback_streak = -1 WHERE id = 'a'",
    "sessions SET compression_failure_cooldown_until = NULL",
    "messages SET display_order = NULL WHERE id = 1",
    "messages SET display_order = 0 WHERE id = 5",
    "messages SET display_order = NULL, display_identity = NULL",
    "messages SET display_identity = '' WHERE id = 1",
    "messages SET display_metadata = NULL WHERE id = 4",
    "messages SET display_metadata = NULL WHERE id > 4",
    "messages SET display_metadata = 'x' WHERE id = 2",
]
BY_HERMES = [
    "sessions SET ended_at = NULL, end_reason = NULL WHERE id = 'a'",
    "sessions SET ended_at = NOW, end_reason = 'startup_orphan_reap' WHERE ended_at IS NULL AND id != 'now'",
    "sessions SET ended_at = NULL, end_reason = NULL WHERE end_reason = 'startup_orphan_reap'",
    "sessions SET ended_at = EACH, end_reason = 'tui_shutdown' WHERE ended_at IS NULL",
    "sessions SET end_reason = 'superseded_by_repair' WHERE id = 'b'",
    "sessions SET expiry_finalized = 1 WHERE session_key NOT NULL",
    "sessions SET archived = 1, auto_archived = 1 WHERE id < 'h'",
    "sessions SET archived = 0, auto_archived = 0 WHERE id IN ('d', 'e', 'f', 'g')",
    "sessions SET last_activity_at = EACH, last_activity_description = 'Thinking.'",
    "sessions SET last_activity_description = '' WHERE id = 'a'",
    "sessions SET last_read_at = NOW WHERE id IN ('d', 'e', 'f', 'g')",
    "sessions SET last_read_at = 0 WHERE id = 'd'",
    "sessions SET git_repo_root = '/a'",
    "sessions SET git_branch = NULL, git_metadata_generation = 2 WHERE id = 'a'",
    "sessions SET handoff_state = 'failed', handoff_error = 'Restarted.' WHERE handoff_state = 'running'",
    "sessions SET handoff_state = 'pending', handoff_platform = 'slack' WHERE id = 'a'",
    "sessions SET compression_failure_cooldown_until = NULL, compression_fallback_streak = 0 WHERE id = 'a'",
    """messages SET display_metadata = '{"kind": 1, "reactions": [1]}' WHERE id = 1""",
    "messages SET display_metadata = NULL WHERE session_id = 'a'",
    "messages SET display_order = NULL, display_identity = NULL WHERE session_id = 'now'",
    "messages SET display_order = 4, display_identity = zeroblob(32) WHERE session_id = 'now'",
]


def test_an_edit_in_none_of_hermess_forms_is_told_with_the_result_and_undone(lab):
    before = rows_in(lab)
    for each in ACCIDENTS:
        assert "rewritten" in result_of(lab, f"UPDATE {each}"), each
        lab.guard("undo")
        assert rows_in(lab) == before, each


def test_hermess_housekeeping_raises_no_alarm(lab, capsys):
    for each in BY_HERMES:
        before = rows_in(lab)
        result_of(lab, f"UPDATE {each}"), lab.end(), lab.begin()
        assert (capsys.readouterr().err, rows_in(lab) != before) == ("", True), each


def test_what_a_trigger_blanks_after_an_undo_raises_no_alarm(lab):
    lab.database.executescript(
        "CREATE TRIGGER blank AFTER UPDATE OF role ON messages BEGIN"
        " UPDATE messages SET display_identity = NULL, display_order = NULL WHERE session_id = old.session_id; END"
    )
    assert "1 message rewritten (`role`)" in result_of(lab, "UPDATE messages SET role = 'tool' WHERE id = 1")
    assert (
        result_of(lab, "UPDATE messages SET display_identity = zeroblob(32), display_order = id WHERE id < 4") == "{}"
    )
    lab.end(), lab.guard("undo")
    result_of(lab, "UPDATE gateway_heartbeats SET last_heartbeat = 2"), lab.end()
    assert Journal(lab.store).ids() == [1, 2]


@pytest.mark.parametrize(
    "write",
    [
        "INSERT INTO messages (session_id, role, content) VALUES ('a', 'user', 'A crane.')",
        "UPDATE sessions SET input_tokens = 9 WHERE id = 'now'",
        "UPDATE gateway_heartbeats SET last_heartbeat = 2",
        "INSERT INTO sessions (id) VALUES ('new')",
    ],
)
def test_no_call_waits_for_the_comparison_where_hermes_explains_the_write(lab, monkeypatch, write):
    later = []
    monkeypatch.setattr(Proofreader, "_read", lambda _, key: later.append(key))
    monkeypatch.setattr(Proofreader, "_edited", lambda *_: later.append("at once") or [])
    result_of(lab, write), lab.end()
    assert later == [(str(lab.home / "state.db"), "now")]


def test_an_edit_to_a_conversation_is_told_with_the_result_whatever_else_has_a_pulse(lab):
    edit = "UPDATE gateway_heartbeats SET last_heartbeat = 2; UPDATE sessions SET git_branch = NULL WHERE id = 'a'"
    assert "1 conversation rewritten" in result_of(lab, edit)


@pytest.mark.parametrize(("which", "is_told"), [("id = 'a'", False), ("id != 'now'", True)])
def test_the_titles_of_chats_that_are_in_use_are_cleared_only_one_at_a_time(lab, which, is_told):
    lab.database.executescript(f"UPDATE sessions SET title = id; UPDATE messages SET timestamp = {time.time()}")
    lab.call("true"), lab.keeper.back_up(10), lab.keeper.proofreader.excuse_all()
    assert ("(`title`)" in result_of(lab, f"UPDATE sessions SET title = NULL WHERE {which}")) == is_told
