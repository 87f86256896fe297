"""Brings rows back into a database that Hermes may be using. Each step can be repeated."""

import contextlib
import json
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from . import originals, other_tables
from .backup import KEYS, SAME_MESSAGE
from .census import Rows
from .edits import Group, grouped, value_as_of
from .other_tables import Lost
from .sqlite import LISTED, Cell, columns_of, connected, in_short_turns, is_shown, quoted, value_of
from .titles import Title, set_titles

SECONDS = 15.0
IS_THERE_ALREADY = (
    "SELECT 1 FROM main.messages new WHERE new.session_id = old.session_id AND new.timestamp = old.timestamp"
    " AND new.role = old.role AND new.content IS old.content"
)
# Not where Hermes has left other messages in view before the compacted ones. A message between the two kinds may be
# of either, unless the compaction has taken one that was still in view after the loss.
COMPACTED_SINCE = """
WITH added AS (SELECT value FROM json_each(?1)), ends AS (
    SELECT session_id, max(id) FILTER (WHERE compacted AND NOT active) AS last, min(id) FILTER (WHERE active) AS shown
    FROM messages WHERE id NOT IN added AND session_id IN (SELECT session_id FROM messages WHERE id IN added) GROUP BY 1
), later AS (SELECT session_id FROM messages WHERE id IN (SELECT value FROM json_each(?2)) AND compacted AND NOT active)
SELECT id FROM messages JOIN ends USING (session_id) WHERE id IN added AND active AND last < shown
AND (id < last OR id < shown AND session_id IN later)
"""
SAVED_AND_THERE = f"""
SELECT id, new.session_id, new.timestamp FROM main.messages new JOIN saved.messages old USING (id)
WHERE id IN {LISTED} AND {SAME_MESSAGE}
"""
KEPT_FOR_LIFE = ("started_at", "title", "parent_session_id", "user_id", "cwd")  # of a conversation
Values = dict[int | str, Any]  # by the key of their row


def everything_in(source: str, live: str) -> Rows:
    with connected(source, "rw") as database:
        messages, sessions = (
            [row[0] for row in database.execute(f"SELECT id FROM {each}")] for each in ("messages", "sessions")
        )
    return Rows(live, source, messages, sessions)


def restore(lost: Rows, added: Rows | None = None, *, as_new: bool = False) -> Rows:
    """Returns what it added, which `added` has also after a failure. Messages that are new here get new numbers."""
    added = added or Rows(lost.database, lost.backup, [], [], were_added=True)
    with connected(lost.database, "rwc", SECONDS, saved=lost.backup) as database:
        _mend_schema(database)
        is_a_backup = columns_of(database, "guard_gone", "saved")
        losses = originals.losses_of(database, lost.messages, lost.was_at) if is_a_backup else None
        for batch in in_short_turns(sorted(lost.messages)):
            with database:
                owners = database.execute(
                    f"SELECT DISTINCT session_id FROM saved.messages WHERE id IN {LISTED}", [batch]
                )
                sessions = _add_sessions(database, [row[0] for row in owners.fetchall()])
                messages = _add_messages(database, batch, as_new=as_new)
            added.sessions += sessions
            added.messages += messages
        with database:
            if losses:
                _restore_the_order(database, added.messages, losses)
            added.sessions += _add_sessions(database, lost.sessions)
            parents = "parent_session_id = NULL WHERE parent_session_id NOT IN (SELECT id FROM main.sessions)"
            database.execute(f"UPDATE main.sessions SET {parents} AND id IN {LISTED}", [json.dumps(added.sessions)])
            _count_messages(database, [*added.sessions, *lost.sessions])
    return added


def _count_messages(database: sqlite3.Connection, sessions: Sequence[str]) -> None:
    """The backup may know a conversation's row only as it was at its start, or Hermes has made it anew."""
    if '"message_count"' in columns_of(database, "sessions"):
        count = f"(SELECT count(*) FROM main.messages WHERE session_id = sessions.id AND {is_shown(database)})"
        query = f"UPDATE main.sessions SET message_count = {count} WHERE id IN {LISTED} AND message_count < {count}"
        database.execute(query, [json.dumps(sessions)])


def recount(lost: Rows) -> None:
    """Once the messages that a call had moved to another conversation are back."""
    with connected(lost.database, "rw", SECONDS) as database, database:
        _count_messages(database, lost.sessions)


def of_conversations_gone_since(lost: Rows) -> set[int]:
    """The lost messages whose conversation went later, perhaps because the user deleted it."""
    with contextlib.suppress(sqlite3.Error), connected(lost.database, "ro", SECONDS, saved=lost.backup) as database:
        known = f"SELECT id FROM main.sessions WHERE id NOT NULL UNION SELECT * FROM {LISTED}"
        query = f"SELECT id FROM saved.messages WHERE id IN {LISTED} AND session_id NOT IN ({known})"
        return {number for (number,) in database.execute(query, [json.dumps(lost.messages), json.dumps(lost.sessions)])}
    return set()


def edited_and_gone_since(rows: Rows) -> int:
    with connected(rows.database, "ro", SECONDS) as database:
        query = "SELECT count(*) FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM {} WHERE id = value)"
        groups = ((table, keys) for table, _, keys in rows.edits if table != "system_prompts")
        return sum(value_of(database, query.format(table), json.dumps(keys)) for table, keys in groups)


def swap_other_rows(path: str, unwanted: list[Lost], wanted: list[Lost]) -> tuple[list[Lost], list[Lost]]:
    """In the smaller tables. Returns what it removed, and what it added."""
    with connected(path, "rw", SECONDS) as database, database:
        return other_tables.take_back(database, unwanted), other_tables.restore(database, wanted)


def retitle(added: Rows) -> list[Title]:
    """For conversations that came back while their titles were taken. Returns those that had to be numbered."""
    with connected(added.database, "rw", SECONDS, saved=added.backup) as database, database:
        if '"title"' not in _shared_columns(database, "sessions"):
            return []
        query = f"SELECT id FROM main.sessions WHERE title IS NULL AND id IN {LISTED}"
        wanted: Values = {}
        for (session,) in database.execute(query, [json.dumps(added.sessions)]).fetchall():
            newest = _newest(database, "sessions", session).get('"title"', "title")
            saved = database.execute(f"SELECT {newest} FROM saved.sessions old WHERE id = ?", [session])
            wanted.update((session, title) for (title,) in saved if title)
        return set_titles(database, wanted)


def take_back(added: Rows) -> Rows:
    """Undoes `restore`. A conversation that has gone on since keeps its newer messages. Returns what it removed."""
    with connected(added.database, "rw", SECONDS) as database:
        for batch in in_short_turns(added.messages):
            with database:
                database.execute(f"DELETE FROM messages WHERE id IN {LISTED}", [batch])
        with database:
            database.executemany("UPDATE messages SET content = ?2 WHERE id = ?1", added.earlier_texts)
            unused = f"FROM sessions WHERE id IN {LISTED} AND id NOT IN (SELECT session_id FROM messages)"
            sessions = [each for (each,) in database.execute(f"SELECT id {unused}", [json.dumps(added.sessions)])]
            database.execute(f"DELETE {unused}", [json.dumps(sessions)])
        return (
            replace(added, sessions=sessions) if database.total_changes else Rows(added.database, added.backup, [], [])
        )


def remove_the_others(lost: Rows) -> list[int]:
    """Those that took the lost messages' place, but none that may be all that is left of an unsaved one."""
    with connected(lost.database, "rw", SECONDS, saved=lost.backup) as database:
        query = f"SELECT session_id, max(timestamp) FROM saved.messages WHERE id IN {LISTED} GROUP BY 1"
        newest = dict(database.execute(query, [json.dumps(lost.messages)]).fetchall())
        numbers = [
            number
            for number, session, at in database.execute(SAVED_AND_THERE, [json.dumps(lost.other_messages)]).fetchall()
            if session in newest
            if not lost.not_backed_up or value_of(database, "SELECT ? <= ?", at, newest[session])
        ]
        for batch in in_short_turns(numbers):
            with database:
                database.execute(f"DELETE FROM main.messages WHERE id IN {LISTED}", [batch])
    return numbers


def revert(rows: Rows, *, force: bool) -> tuple[list[Group], int, list[Title]]:
    """Gives edited cells their earlier values. Returns those, how many were edited again, and the taken titles."""
    reverted: list[Cell] = []
    left, taken = 0, list[Title]()
    with connected(rows.database, "rw", SECONDS, saved=rows.backup) as database:
        database.text_factory = partial(str, encoding="utf-8", errors="replace")
        for table, column, keys in rows.edits:
            if quoted(column) not in columns_of(database, table):
                database.execute(f"ALTER TABLE main.{table} ADD COLUMN {quoted(column)}")
            are_titles = (table, column) == ("sessions", "title")
            for batch in [json.dumps(keys)] if are_titles else in_short_turns(keys):
                with database:
                    if table == "system_prompts":  # one that was deleted counts as edited
                        query = f"INSERT OR IGNORE INTO main.{table} (hash, prompt) SELECT value, '' FROM json_each(?)"
                        database.execute(query, [batch])
                    wanted, differing = _earlier_values(database, rows, Cell(table, batch, column), force=force)
                    done = list(wanted) if are_titles else _set(database, rows, table, column, wanted)
                    taken += set_titles(database, wanted) if are_titles else []
                    reverted += [Cell(table, key, column) for key in done]
                    left += differing - len(done)
                    if column == "system_prompt_hash":  # Hermes has dropped the prompt that nothing needed
                        _add_prompts(database, batch)
    return grouped(reverted), left, taken


def _earlier_values(database: sqlite3.Connection, rows: Rows, batch: Cell, *, force: bool) -> tuple[Values, int]:
    """Of the cells that may have them back, and how many differ in all."""
    table, key, column = batch.table, KEYS[batch.table], quoted(batch.column)
    was, became = (value_as_of(table, batch.column, f"new.{key}", repr(at)) for at in (rows.was_at, rows.became_at))
    differing = database.execute(
        f"SELECT {key}, {was}, coalesce(new.{column}, '') IS coalesce({became}, '')"
        f" FROM main.{table} new JOIN saved.{table} old USING ({key})"
        f" WHERE {key} IN {LISTED} AND new.{column} IS NOT {was} AND {SAME_MESSAGE if table == 'messages' else 1}",
        [batch.key],
    ).fetchall()
    chosen = {each: value for each, value, is_as_left in differing if is_as_left or force or not rows.became_at}
    return chosen, len(differing)


def _set(database: sqlite3.Connection, rows: Rows, table: str, column: str, keys: Values) -> list[int | str]:
    was = value_as_of(table, column, f"new.{KEYS[table]}", repr(rows.was_at))
    update = f"UPDATE OR IGNORE main.{table} AS new SET {quoted(column)} = {was} WHERE {KEYS[table]} = ?"
    return [each for each in keys if database.execute(update, [each]).rowcount]


def _shared_columns(database: sqlite3.Connection, table: str) -> list[str]:
    return [each for each in columns_of(database, table) if each in columns_of(database, table, "saved")]


def _newest(database: sqlite3.Connection, table: str, key: int | str) -> dict[str, str]:
    """SQL for each column of that row, named `old`, of which a later value was noted."""
    noted: list[tuple[str]] = []
    with contextlib.suppress(sqlite3.OperationalError):  # it is no backup, but the database itself
        query = "SELECT name FROM saved.guard_edits WHERE source = ? AND key = ?"
        noted = database.execute(query, [table, key]).fetchall()
    return {quoted(name): value_as_of(table, name, f"old.{KEYS[table]}", "9e99") for (name,) in noted}


def _insert(
    database: sqlite3.Connection, table: str, columns: Sequence[str], where: str, *values: Any
) -> sqlite3.Cursor:
    """With the newest values that were noted for the row whose key is the first of `values`."""
    newest = _newest(database, table, values[0]) if values else {}
    chosen = ", ".join(newest.get(each, each) for each in columns)
    query = f"INSERT OR IGNORE INTO main.{table} ({', '.join(columns)}) SELECT {chosen} FROM saved.{table} old"
    return database.execute(f"{query} WHERE {where}", values)


def _add_sessions(database: sqlite3.Connection, ids: Sequence[str]) -> list[str]:
    columns = _shared_columns(database, "sessions")
    without_title = [each for each in columns if each != '"title"']  # another conversation may have taken it
    added = [
        session
        for session in ids
        if any(_insert(database, "sessions", each, "id = ?", session).rowcount for each in (columns, without_title))
    ]
    _add_prompts(database, json.dumps(added))
    return added


def _restore_the_order(database: sqlite3.Connection, added: Sequence[int], losses: originals.Losses) -> None:
    """A later rewrite has given the earlier messages new numbers, which would put them behind those that came back."""
    for numbers, copy in originals.with_their_copies(database, added, losses):
        if _add_messages(database, json.dumps(numbers)):
            database.execute("DELETE FROM main.messages WHERE id = ?", [copy])


def archive_the_compacted(added: Rows, lost: Rows) -> list[Group]:
    """A compaction that has come since would have put them away with the rest, and the model would see them twice."""
    with connected(added.database, "rw", SECONDS) as database, database:
        if '"compacted"' not in columns_of(database, "messages"):
            return []
        found = database.execute(COMPACTED_SINCE, [json.dumps(added.messages), json.dumps(lost.left_in_view)])
        numbers: list[int | str] = [each for (each,) in found]
        database.execute(f"UPDATE messages SET active = 0, compacted = 1 WHERE id IN {LISTED}", [json.dumps(numbers)])
    return [("messages", column, numbers) for column in ("active", "compacted") if numbers]


def lost_to_a_new_row(lost: Rows) -> list[Group]:
    """Hermes makes the row of a conversation that goes on anew, with a new start and without its title."""
    with connected(lost.database, "ro", SECONDS, saved=lost.backup) as database:
        if '"started_at"' not in (columns := _shared_columns(database, "sessions")):
            return []
        query = (
            f"SELECT id FROM main.sessions new JOIN saved.sessions old USING (id) WHERE id IN {LISTED}"
            " AND new.started_at > old.started_at AND (?2 OR new.{} IS NULL)"
        )
        return grouped(
            Cell("sessions", session, column)
            for column in KEPT_FOR_LIFE
            if quoted(column) in columns
            for (session,) in database.execute(
                query.format(column), [json.dumps(lost.sessions), column == "started_at"]
            )
        )


def _add_prompts(database: sqlite3.Connection, sessions: str) -> None:
    if columns := _shared_columns(database, "system_prompts"):
        needed = f"hash IN (SELECT system_prompt_hash FROM main.sessions WHERE id IN {LISTED})"
        _insert(database, "system_prompts", columns, needed, sessions)


def _add_messages(database: sqlite3.Connection, batch: str, *, as_new: bool = False) -> list[int]:
    columns, added = _shared_columns(database, "messages"), []
    for number in json.loads(batch):
        is_taken = as_new or value_of(database, "SELECT count(*) FROM main.messages WHERE id = ?", number)
        # In a database that was made anew, another message may have that number.
        chosen = [each for each in columns if each != '"id"' or not is_taken]
        cursor = _insert(
            database, "messages", chosen, f"id = ? AND NOT ({is_taken} AND EXISTS ({IS_THERE_ALREADY}))", number
        )
        added += [cursor.lastrowid or 0] * cursor.rowcount
    return added


def _mend_schema(database: sqlite3.Connection) -> None:
    """After a DROP TABLE, or in a new file. A search index without its table is stale, and is made again."""
    if columns_of(database, "messages") and columns_of(database, "sessions"):
        return
    is_a_backup = columns_of(database, "guard_schema", "saved")
    parts = "guard_schema" if is_a_backup else "sqlite_master WHERE sql NOT NULL AND name NOT LIKE 'sqlite%'"
    schema = database.execute(f"SELECT name, sql FROM saved.{parts} ORDER BY rowid").fetchall()
    with database:
        database.execute("BEGIN IMMEDIATE")
        for name, sql in schema * (not columns_of(database, "messages")):
            if sql.startswith("CREATE VIRTUAL"):
                database.execute(f"DROP TABLE IF EXISTS main.{quoted(name)}")
        for name, sql in sorted(schema, key=lambda each: not each[1].startswith("CREATE VIRTUAL")):
            if not value_of(database, "SELECT count(*) FROM main.sqlite_master WHERE name = ?", name):
                database.execute(sql)
        with contextlib.suppress(sqlite3.OperationalError):  # a build without that table
            _insert(database, "schema_version", ["version"], "NOT EXISTS (SELECT 1 FROM main.schema_version)")
