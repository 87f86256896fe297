"""A report is the same whichever process read each session."""

import json
import sqlite3

import pytest

from offcuts.commands.report import report_on
from offcuts.commands.shared import second_reader
from offcuts.commands.shared.history_options import Source
from offcuts.history.database.read_only import ReadOnlyDatabase
from support import result_for, result_of, turn_hooks, write_state_db


@pytest.fixture
def database(home):
    whole = ("terminal", {"command": "ls"}, result_for("terminal", 300))
    cuts = [result_of("web-head-tail", "60,000 chars"), result_of("long-line-clamp", "8,000 chars")]
    calls = {f"s{number}": [whole, *cuts * number][: 1 + 3 * number] for number in range(7)}
    path = write_state_db(
        home, {name: turn_hooks(*each)[-2][1]["conversation_history"] for name, each in calls.items()}
    )
    with sqlite3.connect(path) as connection:
        connection.execute("INSERT INTO messages (session_id, role, tool_calls) VALUES ('s6', 'assistant', '[{oops')")
    connection.close()
    return path


@pytest.fixture
def read_here(monkeypatch):
    """The sessions that this process read, after it let the other one finish first."""
    ids, real = [], second_reader.tally_of
    monkeypatch.setattr(second_reader, "in_background", lambda collect: collect())
    monkeypatch.setattr(
        second_reader, "tally_of", lambda session, *rest: ids.append(session.id) or real(session, *rest)
    )
    return ids


@pytest.mark.parametrize(("days", "rule"), [(None, ""), (2.5, "long-line-clamp")])
def test_the_second_process_counts_as_the_first_does(days, rule, database, read_here, tmp_path):
    alone = report_on(Source(database, days), rule, tmp_path / "alone.html")
    both = report_on(Source(database, days), rule, tmp_path / "both.html", from_both_ends=True)
    assert read_here == []
    assert both.data == alone.data
    assert alone.data["rules"]
    assert alone.data["skipped"] == 1
    assert (tmp_path / "both.html").read_text() == (tmp_path / "alone.html").read_text()


@pytest.mark.parametrize("program", ["raise SystemExit(1)", f"print({json.dumps([['s3']])[:-1]!r}, end='')"])
def test_nothing_is_lost_when_the_second_process_dies(program, database, read_here, monkeypatch, tmp_path):
    (tmp_path / "dying.py").write_text(program)
    monkeypatch.setattr(second_reader, "STANDALONE", tmp_path / "dying.py")
    assert report_on(Source(database), from_both_ends=True).data == report_on(Source(database)).data
    assert len(read_here) == 7


def test_the_messages_of_a_session_that_is_taken_over_are_not_asked_for(database, read_here, monkeypatch):
    queries, real = [], ReadOnlyDatabase.rows
    monkeypatch.setattr(
        ReadOnlyDatabase, "rows", lambda self, query, *rest: queries.append(query) or real(self, query, *rest)
    )
    assert report_on(Source(database), from_both_ends=True).data["sessions"] == 7
    assert queries
    assert [query for query in queries if "FROM messages WHERE" in query] == []


def test_only_a_large_database_gets_a_second_process(database, monkeypatch):
    monkeypatch.setattr(second_reader.os, "cpu_count", lambda: 2)
    assert not second_reader.is_worth_it(Source(database))
    monkeypatch.setattr(second_reader, "SMALLEST_BYTES", 1)
    assert second_reader.is_worth_it(Source(database.parent))
    assert not second_reader.is_worth_it(Source(database, session="s1"))
