"""What a database has lost between two censuses."""

import contextlib
import os
import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from ..store import Store
from . import other_tables, schema, search_index
from .backup import STANDING, ids_in, last_in, newest_backup
from .census import Census, Doubt, Rows, frames_of, sample_at
from .edits import grouped
from .rewrites import rewritten_by_hermes, rewritten_earlier, stored_and_lost
from .sqlite import BATCH, Cell, connected, is_shown, value_of


class Signs(NamedTuple):
    """What the database shows by itself."""

    newer: int = 0  # messages
    unlike: Collection[int] = ()  # the samples that differ
    unsaved: Collection[int] = ()  # the edited messages that the backup did not hold at first
    has_an_edited_index: bool = False


def rows_lost(
    store: Store, doubt: Doubt, before: Census, after: Census, compare: Callable[[Doubt, bool], list[Cell]]
) -> Rows | None:
    """`compare` is told whether it must answer now. It need not, where that is slow and nothing points to an edit."""
    if before is after or not before.messages:
        return None
    signs, backup = _signs_in(doubt, before, after), _backup_of(store, doubt.database, before)
    fewer = max(before.messages - (after.messages - signs.newer), 0)
    rewritten = rewritten_by_hermes(backup, doubt, before) if fewer else {}
    sessions = set(before.sessions) - set(after.sessions)
    # So that one undo takes back all of it.
    has_more_to_tell = bool(sessions) or schema.Shape(*before.shape).parts != schema.Shape(*after.shape).parts
    is_edited = bool(signs.unlike or signs.unsaved) or (signs.has_an_edited_index and not rewritten)
    cells = compare(
        doubt._replace(has_new_messages=bool(signs.newer), has_a_pulse=before.pulse != after.pulse),
        is_edited or after.is_small or has_more_to_tell or doubt.has_a_stranger,
    )
    rows = Rows(doubt.database, backup, [], _saved_among(sessions, backup), edited=grouped(cells), was_at=doubt.began)
    gone = _gone_from(doubt, backup, before, after) if fewer or doubt.taken else {}
    if len(gone) > fewer:
        copies = rewritten_earlier(backup, doubt.database, set(gone.values()), before.last)
        gone = {e: session for e, session in gone.items() if e >= copies.get(session, 0) or e in doubt.taken}
    late = stored_and_lost(doubt.database, backup, max(before.issued, before.last)) if doubt.has_a_stranger else []
    seen = {gone[each] for each in gone.keys() & doubt.taken}
    rewritten |= dict.fromkeys(seen.intersection(rewritten), 0)  # or both a message and its copy would count
    counted = (each for each, session in gone.items() if fewer and each < rewritten.get(session, each + 1))
    rows.messages = sorted({*counted, *late, *(gone.keys() & doubt.taken)})
    rows.left_in_view = _in_view(doubt.database, set(gone.values()) - sessions)
    if fewer and not rewritten:  # with them went whatever was stored during the call
        arrived = max(after.issued - before.issued - signs.newer, 0) if before.issued else 0
        rows.not_backed_up = max(fewer + arrived - len(gone), 0)
    rows.not_backed_up = max(rows.not_backed_up, len(set(doubt.taken).difference(rows.messages)))
    rows.not_backed_up += len(_edited_and_unsaved(signs, backup, before, cells))
    is_lost = bool(rows.messages or rows.sessions or rows.not_backed_up)
    harmed = other_tables.harmed(
        before.tables or {}, after.tables or {}, with_messages=is_lost, by_a_stranger=doubt.has_a_stranger
    )
    rows.tables = [other_tables.missing(backup, doubt.database * bool(after.shape), e, doubt.began) for e in harmed]
    return rows if is_lost or cells or harmed else None


def _signs_in(doubt: Doubt, before: Census, after: Census) -> Signs:
    signs = Signs()
    with contextlib.suppress(sqlite3.Error), connected(doubt.database, "ro") as database:
        schema.stand_in_for_missing_tables(database)
        query = "SELECT count(*) FROM messages WHERE id > ? AND id <= ?"
        signs = Signs(value_of(database, query, before.last, after.last))
        samples = ((each, sample_at(database, each[0])) for each in before.samples)
        signs = signs._replace(unlike={old[0] for old, new in samples if new[:1] == old[:1] and new != old})
        signs = signs._replace(unsaved=set(_recently_edited(database, before, doubt.waiting)))
        signs = signs._replace(has_an_edited_index=_index_was_edited(database, before, after))
    return signs


def _backup_of(store: Store, path: str, census: Census) -> str:
    """If the call has loaded an earlier copy, that may have got a backup of its own by now."""

    def likeness(backup: str) -> int:
        with contextlib.suppress(sqlite3.Error), connected(backup, "ro") as saved:
            return sum(sample_at(saved, each[0]) == each for each in census.samples)
        return 0

    newest, earlier = newest_backup(store, path), newest_backup(store, path, step=-1)
    return max(newest, earlier, key=likeness) if os.path.exists(earlier) else newest


def _saved_among(sessions: set[str], backup: str) -> list[str]:
    if sessions:
        with contextlib.suppress(sqlite3.Error), connected(backup, "ro") as saved:
            return sorted(sessions & {each for (each,) in saved.execute("SELECT id FROM sessions")})
    return []


def _gone_from(doubt: Doubt, backup: str, before: Census, after: Census) -> dict[int, str]:
    """The messages that only the backup has now, each with its conversation."""
    there, last = set[int](), max(before.last, after.issued, *doubt.taken)
    with contextlib.suppress(sqlite3.Error), connected(doubt.database, "ro") as database:
        there = ids_in(database, "main", last) if after.messages else there
    with contextlib.suppress(sqlite3.Error), connected(backup, "ro") as saved:
        rows = saved.execute(f"SELECT id, session_id FROM messages WHERE {STANDING}", [doubt.began])
        return {number: session for number, session in rows if number <= last and number not in there}
    return {}


def _in_view(path: str, sessions: Collection[str]) -> list[int]:
    if sessions:
        with contextlib.suppress(sqlite3.Error), connected(path, "ro") as database:
            query = f"SELECT max(id) FROM messages WHERE session_id = ? AND {is_shown(database)}"
            return [number for each in sessions if (number := value_of(database, query, each))]
    return []


def _edited_and_unsaved(signs: Signs, backup: str, before: Census, cells: list[Cell]) -> set[int]:
    newest = last_in(backup) if signs.unlike else 0
    edited = {*signs.unsaved, *(each for each in signs.unlike if newest < each <= before.last - BATCH)}
    return edited.difference(each.key for each in cells if each.table == "messages")


def with_lost_parts(
    rows: Rows | None, path: str, before: Census, after: Census, ignored: Collection[str]
) -> Rows | None:
    """Adds what the schema and the search indexes lost."""
    if before is after:
        return rows
    lost = max(before.messages - after.messages + after.issued - before.issued, 0)
    parts, unindexed = schema.harm(schema.Shape(*before.shape), schema.Shape(*after.shape), before.messages, lost)
    parts = [each for each in parts if each[1] not in ignored]
    if not (parts or unindexed):
        return rows
    rows = rows or Rows(path, "", [], [])
    return replace(rows, parts=parts, unindexed=unindexed, issued=max([before.issued, *rows.messages]))


def needs_a_whole_pass(path: str, before: Census | None, after: Census) -> bool:
    """Between calls, to learn of the user's edits: where it is quick, or the search index shows one."""
    if after.is_small or not before or after.messages - before.messages < max(after.last - before.last, 0):
        return after.is_small
    with contextlib.suppress(sqlite3.Error), connected(path, "ro") as database:
        return _index_was_edited(database, before, after)
    return False


def _index_was_edited(database: sqlite3.Connection, before: Census, after: Census) -> bool:
    """By something other than the messages that were added."""
    if before.last == after.last:
        return before.index_checksum != after.index_checksum
    return after.indexed_words - before.indexed_words != search_index.words_between(database, before.last, after.last)


def _recently_edited(database: sqlite3.Connection, before: Census, waiting: Collection[str]) -> Iterator[int]:
    for number, checksum in before.recent:
        for (text,) in database.execute("SELECT CAST(content AS BLOB) FROM messages WHERE id = ?", [number]):
            if zlib.crc32(text or b"") != checksum:
                yield number
    frames = {each[0]: each for each in before.recent_frames}
    still = set(waiting) - {
        row[0] for row in database.execute("SELECT session_id FROM messages WHERE id > ?", [before.last])
    }
    for session, frame in frames_of(database, min(frames) - 1, max(frames)) if frames else ():
        compared = 3 if session in still else 2  # Hermes may put away the messages of a conversation that goes on
        if frames.get(frame[0], frame)[:compared] != frame[:compared]:
            yield frame[0]
