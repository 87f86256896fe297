"""Gives a database its lost rows and overwritten texts back, beside whatever it has gained since.

It works on a draft, `main`, with two copies attached: `old` from before the damage, and `remains` from just after it.
"""

import contextlib
import re
import sqlite3
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from ..errors import GuardError
from . import echoes
from .areas import Entry
from .conversations.sqlite import (
    columns_of,
    differ,
    key_of,
    packed_with,
    plain_tables,
    quoted,
    rows_in,
    tables_in,
    value_of,
)
from .drafts import draft_of
from .renumbering import (
    HIDDEN,
    has_an_index_without_triggers,
    has_hidden_numbers,
    has_lasting_keys,
    has_lost_a_number,
    hidden_numbers,
    is_referred_to,
    made_anew_by_name,
    make_way,
    were_only_renumbered,
)
from .store import Store
from .triggers import Triggers

STAMP = re.compile(r"(?i)updated|modified")  # a column whose later value is the right one
LOST_PARTS = """
SELECT sql FROM old.sqlite_master WHERE tbl_name = ? AND type != 'table' AND sql NOT NULL
AND name NOT IN (SELECT name FROM main.sqlite_master)
"""
# Since an outdated copy, the plugin itself may have dropped an index or a trigger.
OTHER_LOST_PARTS = """
SELECT sql FROM old.sqlite_master WHERE type != 'table' AND sql NOT NULL
AND (type = 'view' OR NOT :is_outdated AND tbl_name IN (SELECT name FROM main.sqlite_master))
AND name NOT IN (SELECT name FROM main.sqlite_master UNION SELECT name FROM remains.sqlite_master)
"""
LOST_COUNTERS = """
UPDATE main.sqlite_sequence AS new
SET seq = max(seq, ifnull((SELECT seq FROM old.sqlite_sequence WHERE name = new.name), 0))
"""


@dataclass
class Refill:
    entry: Entry  # a copy in the store
    renumbered: list[str] = field(default_factory=list)  # the tables whose later rows made way
    incomplete: list[str] = field(default_factory=list)  # those in which a later row or value kept an old one out
    unindexed: list[str] = field(default_factory=list)  # those in which an old row got a number that no index knows
    echoed: list[str] = field(default_factory=list)  # those that only triggers had changed, and that are right again


def refilled(
    now: Entry,
    old: Entry,
    lost: Collection[str],
    store: Store,
    left: Entry | None = None,
    overwritten: Collection[str] = (),
) -> Refill | None:
    """None if the old and the new cannot be kept together without mixing up what refers to what.

    A row that was still there in `left`, just after the loss, is not wanted: its plugin has edited or deleted it since.
    Without `left`, the damage is just over, and `old` is from some time before it.
    """
    refill = Refill(old, echoed=echoes.tables_with_echoes(old, left, [*lost, *overwritten], store) if left else [])
    with contextlib.suppress(GuardError, sqlite3.Error, OSError), draft_of(now, old, left or now, store) as draft:
        database, file = draft
        is_wanted = (lost or overwritten) and tables_in(database)
        if is_wanted and _refill(database, lost, overwritten, refill, is_outdated=not left):
            database.close()
            refill.entry = old._replace(reference=store.put(file.read_bytes()))
            return refill
    return None


def _refill(
    database: sqlite3.Connection, lost: Collection[str], overwritten: Collection[str], refill: Refill, is_outdated: bool
) -> bool:
    """A search index is left to the table's triggers, and the counts say whether those did their work."""
    packed = packed_with(lost, tables_in(database, "old"))
    if any(differ(database, each, "main", "remains") for each in packed):
        return False
    plain, lost = plain_tables(tables_in(database, "old")), [each for each in lost if each not in packed]
    names = [each for each in plain if each in lost]
    cleared, triggers = [e for e in refill.echoed if echoes.can_be_taken_back(database, e)], Triggers(database)
    least = {e: rows_in(database, e) for e in plain_tables(tables_in(database)) if e not in (*packed, *cleared)}
    for name in (each for each in lost if each not in plain):
        survivors = rows_in(database, name, "remains")
        gone = max(rows_in(database, name, "old") - survivors, _keys_gone_from(database, name))
        least[name] = gone + min(rows_in(database, name), survivors)
    if not is_outdated and any(_keys_gone_from(database, each) for each in overwritten if each not in lost):
        return False  # the call has changed keys, and a value finds its row by its key
    with database, triggers.held_back([*names, *overwritten, *cleared]):
        if any(were_only_renumbered(database, each) for each in names):
            return False
        for name in triggers.deleting_from(cleared):
            echoes.take_back(database, name)
        refill.incomplete += [e for e in overwritten if not _bring_values_back(database, e, is_outdated=is_outdated)]
        for name in (each for each in names if each not in overwritten and _has_kept_most_keys(database, each)):
            _bring_values_back(database, name, is_outdated=True)  # only those of a sweep are surely the call's
        # While only later rows refer to them.
        refill.renumbered = [each for each in triggers.deleting_from(names) if make_way(database, each)]
        for name in names:
            is_in_the_way, made_anew = has_lost_a_number(database, name), made_anew_by_name(database, name)
            if kept_out := _bring_rows_back(database, name, refill):
                is_in_the_way &= kept_out > made_anew
                if is_in_the_way and (name in refill.renumbered or is_referred_to(database, name)):
                    return False
                refill.incomplete.append(name)
                least |= {each: least[each] - kept_out for each in lost if each not in plain}
        for name in triggers.deleting_from(packed):
            copy_whole(database, name, "old")
        rebuilt = [each for name in plain for each in rebuild_indexes_of(database, name, lost)]
        least = {name: count for name, count in least.items() if name.removesuffix("_docsize") not in rebuilt}
        _bring_parts_and_counters_back(database, is_outdated=is_outdated)
    refill.echoed = [each for each in refill.echoed if not echoes.still_there(database, each)]
    return all(rows_in(database, name) >= count for name, count in least.items())


def _has_kept_most_keys(database: sqlite3.Connection, name: str) -> bool:
    """Of a kind that is not given out again, so that each still stands for the same row."""
    return has_lasting_keys(database, name) and _keys_gone_from(database, name) < rows_in(database, name, "old") / 2


def _keys_gone_from(database: sqlite3.Connection, name: str) -> int:
    if name not in tables_in(database, "remains"):
        return rows_in(database, name, "old")
    key = ", ".join(key_of(database, table := quoted(name), "old"))
    old, remains = (f"SELECT {key} FROM {each}.{table}" for each in ("old", "remains"))
    return value_of(database, f"SELECT count(*) FROM ({old} EXCEPT {remains})")


def _bring_parts_and_counters_back(database: sqlite3.Connection, *, is_outdated: bool) -> None:
    for (part,) in database.execute(OTHER_LOST_PARTS, {"is_outdated": is_outdated}).fetchall():
        database.execute(part)
    if all("sqlite_sequence" in tables_in(database, each) for each in ("main", "old")):
        database.execute(LOST_COUNTERS)


def copy_whole(database: sqlite3.Connection, name: str, source: str) -> None:
    table = quoted(name)
    columns = ", ".join([HIDDEN] * has_hidden_numbers(database, name) + columns_of(database, table, source))
    database.execute(f"DELETE FROM main.{table}")
    database.execute(f"INSERT INTO main.{table} ({columns}) SELECT {columns} FROM {source}.{table}")


def _bring_rows_back(database: sqlite3.Connection, name: str, refill: Refill) -> int:
    """Returns how many a later row has kept out."""
    table = quoted(name)
    if name not in tables_in(database):
        database.execute(tables_in(database, "old")[name])
    columns, at_first = ", ".join(columns_of(database, table, "old")), rows_in(database, name)
    others = [each for each in ("remains", "main") if rows_in(database, name, each)]
    if has_hidden_numbers(database, name):
        numbers, wanted = hidden_numbers(database, name, others)
        insert = f"INSERT OR IGNORE INTO main.{table} ({HIDDEN}, {columns}) SELECT ?2, {columns} FROM old.{table}"
        added = [each for each in numbers if database.execute(f"{insert} WHERE {HIDDEN} = ?1", each).rowcount]
        refill.unindexed += [name] * (any(old != new for old, new in added) and has_an_index_without_triggers(database))
    else:
        rows = " EXCEPT ".join(f"SELECT {columns} FROM {each}.{table}" for each in ("old", *others))
        wanted = value_of(database, f"SELECT count(*) FROM ({rows})")
        database.execute(f"INSERT OR IGNORE INTO main.{table} ({columns}) {rows}")
    for (part,) in database.execute(LOST_PARTS, [name]).fetchall():
        database.execute(part)
    return max(0, at_first + wanted - rows_in(database, name))


def rebuild_indexes_of(database: sqlite3.Connection, name: str, harmed: Collection[str]) -> Iterator[str]:
    """Those without a text of their own, if they or the table were harmed. A dropped table leaves its rows in them."""
    is_of_it = re.compile(rf"(?is).*\busing\s+fts5\b.*\bcontent\s*=\s*['\"]?{re.escape(name)}['\"]?\s*[,)].*")
    for index in (each for each, sql in tables_in(database).items() if is_of_it.fullmatch(sql)):
        held_every_row = rows_in(database, sizes := f"{index}_docsize", "old") == rows_in(database, name, "old")
        if held_every_row and (name in harmed or sizes in harmed):
            database.execute(f"INSERT INTO main.{quoted(index)} ({quoted(index)}) VALUES ('rebuild')")
            yield index


def _bring_values_back(database: sqlite3.Connection, name: str, *, is_outdated: bool) -> bool:
    """Each that is still as the call left it. Since an outdated copy, the plugin has edited some of the others."""
    table = quoted(name)
    columns = columns_of(database, table, "old")
    key = key_of(database, table, "old")
    width, is_whole = len(columns), True
    values = ", ".join(f"{copy}.{each}" for copy in "orm" for each in columns)
    query = f"SELECT {values}, {', '.join(f'o.{each}' for each in key)} FROM old.{table} o"
    for copy, schema in (("r", "remains"), ("m", "main")):
        query += f" JOIN {schema}.{table} {copy} ON " + " AND ".join(f"{copy}.{each} = o.{each}" for each in key)
    rows = database.execute(query).fetchall()
    swept = {e for at, e in enumerate(columns) if sum(row[at] != row[width + at] for row in rows) > len(rows) / 2}
    if is_outdated and not swept:
        return False
    for row in rows:
        cells = zip(columns, row[:width], row[width : 2 * width], row[2 * width : 3 * width], strict=True)
        harmed = [(column, was, now == left) for column, was, left, now in cells if was not in (left, now)]
        harmed = [each for each in harmed if each[0] in swept or not is_outdated]
        is_whole &= all(is_as_left or STAMP.search(column) for column, _, is_as_left in harmed)
        if wanted := {column: was for column, was, is_as_left in harmed if is_as_left}:
            settings, where = ", ".join(f"{e} = ?" for e in wanted), " AND ".join(f"{e} = ?" for e in key)
            database.execute(
                f"UPDATE OR ABORT main.{table} SET {settings} WHERE {where}", [*wanted.values(), *row[3 * width :]]
            )
    return is_whole
