"""Brings rows back into a database that Hermes may be using. Each step can be repeated."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

from .backup import KEYS, SAME_MESSAGE
from .census import Rows
from .edits import Cell, Group, grouped, value_as_of
from .sqlite import BATCH, columns_of, connected, quoted, value_of

SECONDS = 15.0
LISTED = "(SELECT value FROM json_each(?))"
IS_THERE_ALREADY = (
    "SELECT 1 FROM main.messages new WHERE new.session_id = old.session_id AND new.timestamp = old.timestamp"
    " AND new.role = old.role AND new.content IS old.content"
)


def is_sound(path: str) -> bool:
    try:
        with connected(path, "ro", SECONDS) as database:
            return bool(database.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except sqlite3.Error as error:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return False
        raise


def everything_in(source: str, live: str) -> Rows:
    with connected(source, "rw") as database:
        messages, sessions = (
            [row[0] for row in database.execute(f"SELECT id FROM {each}")] for each in ("messages", "sessions")
        )
    return Rows(live, source, messages, sessions)


def restore(lost: Rows) -> Rows:
    """Returns what it added."""
    added = Rows(lost.database, lost.backup, [], [], were_added=True)
    with connected(lost.database, "rwc", SECONDS, saved=lost.backup) as database:
        _mend_schema(database)
        for batch in _batches(sorted(lost.messages)):
            with database:
                owners = database.execute(
                    f"SELECT DISTINCT session_id FROM saved.messages WHERE id IN {LISTED}", [batch]
                )
                added.sessions += _add_sessions(database, [row[0] for row in owners.fetchall()])
                added.messages += _add_messages(database, batch)
        with database:
            added.sessions += _add_sessions(database, lost.sessions)
            parents = "parent_session_id = NULL WHERE parent_session_id NOT IN (SELECT id FROM main.sessions)"
            database.execute(f"UPDATE main.sessions SET {parents} AND id IN {LISTED}", [json.dumps(added.sessions)])
    return added


def take_back(added: Rows) -> Rows:
    """Undoes `restore`. A conversation that has gone on since keeps its newer messages."""
    with connected(added.database, "rw", SECONDS) as database:
        for batch in _batches(added.messages):
            with database:
                database.execute(f"DELETE FROM messages WHERE id IN {LISTED}", [batch])
        with database:
            database.executemany("UPDATE messages SET content = ?2 WHERE id = ?1", added.earlier_texts)
            is_unused = "id NOT IN (SELECT session_id FROM messages)"
            database.execute(f"DELETE FROM sessions WHERE id IN {LISTED} AND {is_unused}", [json.dumps(added.sessions)])
    return added


def revert(rows: Rows, *, force: bool) -> tuple[list[Group], int]:
    """Gives edited cells their earlier values. Returns which it changed, and how many it had to leave."""
    reverted: list[Cell] = []
    left = 0
    with connected(rows.database, "rw", SECONDS, saved=rows.backup) as database:
        for table, column, keys in rows.edits:
            if quoted(column) not in columns_of(database, table):
                database.execute(f"ALTER TABLE main.{table} ADD COLUMN {quoted(column)}")
            for batch in _batches(keys):
                with database:
                    if table == "system_prompts":  # one that was deleted counts as edited
                        query = f"INSERT OR IGNORE INTO main.{table} (hash, prompt) SELECT value, '' FROM json_each(?)"
                        database.execute(query, [batch])
                    done, differing = _revert(database, rows, Cell(table, batch, column), force=force)
                    reverted += [Cell(table, key, column) for key in done]
                    left += differing - len(done)
                    if column == "system_prompt_hash":  # Hermes has dropped the prompt that nothing needed
                        _add_prompts(database, batch)
    return grouped(reverted), left


def _revert(database: sqlite3.Connection, rows: Rows, batch: Cell, *, force: bool) -> tuple[list[int | str], int]:
    table, key, column = batch.table, KEYS[batch.table], quoted(batch.column)
    was, became = (value_as_of(table, batch.column, f"new.{key}", repr(at)) for at in (rows.was_at, rows.became_at))
    differing = database.execute(
        f"SELECT {key}, coalesce(new.{column}, '') IS coalesce({became}, '')"
        f" FROM main.{table} new JOIN saved.{table} old USING ({key})"
        f" WHERE {key} IN {LISTED} AND new.{column} IS NOT {was} AND {SAME_MESSAGE if table == 'messages' else 1}",
        [batch.key],
    ).fetchall()
    update = f"UPDATE OR IGNORE main.{table} AS new SET {column} = {was} WHERE {key} = ?"  # a title may be taken
    chosen = (each for each, is_as_left in differing if is_as_left or force or not rows.became_at)
    return [each for each in chosen if database.execute(update, [each]).rowcount], len(differing)


def _batches(ids: Sequence[int | str]) -> Iterator[str]:
    return (json.dumps(ids[at : at + BATCH]) for at in range(0, len(ids), BATCH))


def _shared_columns(database: sqlite3.Connection, table: str) -> list[str]:
    return [each for each in columns_of(database, table) if each in columns_of(database, table, "saved")]


def _insert(
    database: sqlite3.Connection, table: str, columns: Sequence[str], where: str, *values: Any
) -> sqlite3.Cursor:
    """With the newest values that were noted for the row whose key is the first of `values`."""
    noted: list[tuple[str]] = []
    with contextlib.suppress(sqlite3.OperationalError):  # it is no backup, but the database itself
        query = "SELECT name FROM saved.guard_edits WHERE source = ? AND key = ?"
        noted = database.execute(query, [table, values[0]]).fetchall() if values else []
    newest = {quoted(name): value_as_of(table, name, f"old.{KEYS[table]}", "9e99") for (name,) in noted}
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


def _add_prompts(database: sqlite3.Connection, sessions: str) -> None:
    if columns := _shared_columns(database, "system_prompts"):
        needed = f"hash IN (SELECT system_prompt_hash FROM main.sessions WHERE id IN {LISTED})"
        _insert(database, "system_prompts", columns, needed, sessions)


def _add_messages(database: sqlite3.Connection, batch: str) -> list[int]:
    columns, added = _shared_columns(database, "messages"), []
    for number in json.loads(batch):
        is_taken = value_of(database, "SELECT count(*) FROM main.messages WHERE id = ?", number)
        # In a database that was made anew, another message may have that number.
        chosen = [each for each in columns if each != '"id"' or not is_taken]
        cursor = _insert(
            database, "messages", chosen, f"id = ? AND NOT ({is_taken} AND EXISTS ({IS_THERE_ALREADY}))", number
        )
        added += [cursor.lastrowid or 0] * cursor.rowcount
    return added


def _mend_schema(database: sqlite3.Connection) -> None:
    """After a DROP TABLE, or in a new file. A search index without its table is stale, and is made again."""
    if (columns_of(database, "messages") and columns_of(database, "sessions")) or not columns_of(
        database, "guard_schema", "saved"
    ):
        return
    schema = database.execute("SELECT name, sql FROM saved.guard_schema ORDER BY rowid").fetchall()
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
