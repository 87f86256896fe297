"""What the kept copies of a database hold, and how two of them differ."""

import contextlib
import math
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from ..errors import GuardError
from .areas import Entry
from .conversations.sqlite import (
    address,
    columns_of,
    connected,
    key_of,
    packed_with,
    plain_tables,
    quoted,
    rows_in,
    tables_in,
    value_of,
)
from .store import EMPTY, Store

FEW_ROWS = 2  # as a plugin empties from any table in passing
SCRATCH = re.compile(r"(?i)_*te?mp(?:_|$)")  # a table that was made to be dropped
BOOKKEEPING = re.compile(r"(?:.*_)?(?:meta|version|migrations)")
UNIQUE_COLUMNS = "SELECT name FROM pragma_index_info((SELECT name FROM pragma_index_list(?) WHERE origin = 'u'))"


class Table(NamedTuple):
    sql: str
    rows: Counter[int]  # by their hashes


class Harm(NamedTuple):
    lost: list[str]  # the tables that lack rows
    replaced: list[str]  # the plain ones among them that have as many others instead
    overwritten: list[str]
    edited: list[str]  # the rest in which an old row differs
    made: list[str]  # such as a careful script's own backup
    added_to: list[str]  # the harmed ones that have rows under new keys


NO_TABLE = Table("", Counter())


def _tables_of(entry: Entry, store: Store) -> dict[str, Table] | None:
    """None if it was not kept, or is no database."""
    if entry.reference == EMPTY:
        return {}
    with contextlib.suppress(GuardError):
        store.get(entry.reference)  # which writes it anew from memory, if the call has spoilt it too
    with (
        contextlib.suppress(GuardError, sqlite3.Error),
        connected(store.find(entry.reference), "ro&immutable=1") as copy,
    ):
        found = {}
        schema = copy.execute("SELECT name, sql, type = 'table' AND rootpage > 0 FROM sqlite_master").fetchall()
        copy.text_factory = bytes
        for name, sql, has_rows in (each for each in schema if not each[0].startswith("sqlite_")):
            rows = copy.execute(f"SELECT * FROM {quoted(name)}") if has_rows else ()
            found[name] = Table(sql, Counter(hash(repr(row)) for row in rows))
        return found
    return None


def holds_the_same(one: Entry, other: Entry, store: Store) -> bool:
    """A checkpoint or a VACUUM changes the file, and nothing in it."""
    if not (one.reference and other.reference):
        return one.seal == other.seal
    if one.reference == other.reference:
        return True
    tables = _tables_of(one, store)
    return tables is not None and tables == _tables_of(other, store)


def has_only_grown(old: Entry, new: Entry, store: Store) -> bool:
    """A skill that keeps a database adds to it whenever it is used."""
    if not (old.reference and new.reference) or old.reference == new.reference:
        return holds_the_same(old, new, store)
    before, after = _tables_of(old, store), _tables_of(new, store)
    if before is None or after is None:
        return False
    return all(name in after and each.rows <= after[name].rows for name, each in before.items())


def has_rows_of_its_own(new: Entry, old: Entry, store: Store, but_for: Collection[str] = ()) -> bool:
    """Beyond what a program puts into any database that it makes."""
    after, before = _tables_of(new, store), _tables_of(old, store) or {}
    names = (name for name in _plain(after or {}) if not (name in but_for or BOOKKEEPING.fullmatch(name)))
    return after is None or any(after[name].rows - before.get(name, NO_TABLE).rows for name in names)


def is_set_up_otherwise(new: Entry, old: Entry, store: Store) -> bool:
    """In what its program notes about the database itself, of which there must not be two versions."""
    after, before = (_tables_of(each, store) or {} for each in (new, old))
    return any(after[e].rows - before.get(e, NO_TABLE).rows for e in _plain(after) if BOOKKEEPING.fullmatch(e))


def _plain(tables: Mapping[str, Table]) -> list[str]:
    return plain_tables({name: each.sql for name, each in tables.items()})


def harm_between(old: Entry, new: Entry, store: Store) -> Harm:
    """Nothing, if a table was altered or may have been renamed."""
    before, after = (_tables_of(each, store) or {} for each in (old, new))
    made = [each for each in _plain(after) if each not in before]
    is_altered = any(_form_of(after[e].sql) != _form_of(before[e].sql) for e in _plain(after) if e in before)
    if is_altered or (made and set(_plain(before)).difference(after)):
        return Harm([], [], [], [], made, [])
    names = with_rows_of_their_own(sql := {name: each.sql for name, each in before.items()})
    fewer = [name for name in names if before[name].rows.total() > after.get(name, NO_TABLE).rows.total()]
    dropped = (name for name in _plain(before) if name not in after and sql[name].startswith("CREATE TABLE"))
    fewer += [name for name in dropped if name not in fewer]  # which were empty
    changed = [name for name in names if name not in fewer and before[name].rows - after.get(name, NO_TABLE).rows]
    replaced = _tables_where(_has_lost_a_row, old, new, store, changed)
    lost = [*fewer, *replaced] if set(replaced).intersection(_plain(after)) else fewer  # or an index only has new keys
    changed = [each for each in changed if each in _plain(after) and each not in packed_with(lost, sql)]
    overwritten = _tables_where(_has_lost_a_columns_texts, old, new, store, changed)
    edited = [each for each in changed if each not in (*replaced, *overwritten)]
    added_to = _tables_where(_has_lost_a_row, new, old, store, [e for e in _plain(after) if e in (*lost, *changed)])
    return Harm(lost, [each for each in replaced if each in changed], overwritten, edited, made, added_to)


def overwritten_tables(old: Entry, new: Entry, store: Store) -> list[str]:
    return _tables_where(_has_lost_a_columns_texts, old, new, store)


def _tables_where(
    holds: Callable[[sqlite3.Connection, str], bool],
    old: Entry,
    new: Entry,
    store: Store,
    among: Collection[str] | None = None,
) -> list[str]:
    """Of those that have kept their form. It is asked with `old` attached."""
    found = []
    with contextlib.suppress(GuardError, sqlite3.Error), connected(store.find(new.reference), "ro&immutable=1") as copy:
        copy.execute("ATTACH ? AS old", [address(store.find(old.reference), "ro&immutable=1")])
        before, after = tables_in(copy, "old"), tables_in(copy)
        for name in plain_tables(before) if among is None else among:
            with contextlib.suppress(sqlite3.OperationalError):  # it needs a collation of its plugin's
                found += [name] * (_form_of(before[name]) == _form_of(after.get(name, "")) and holds(copy, name))
    return found


def _form_of(sql: str) -> str:
    """The same for a table that was built anew under another name and then renamed."""
    return "".join(sql.partition("(")[2].split())


def _has_lost_a_row(copy: sqlite3.Connection, name: str) -> bool:
    """Not one that has only got another key. The rows of an index's sizes differ in little else."""
    if (key := key_of(copy, table := quoted(name))) == ["_rowid_"]:  # which a REPLACE gives out anew
        key = [quoted(column) for (column,) in copy.execute(UNIQUE_COLUMNS, [name])] or key
    others = [each for each in columns_of(copy, table) if each not in key and not name.endswith("_docsize")]
    rest = ", ".join(others) or "*"
    same = " AND ".join(f"other.{each} IS one.{each}" for each in key)
    gone, gained = (
        f"SELECT {rest} FROM {one}.{table} one WHERE NOT EXISTS (SELECT 1 FROM {other}.{table} other WHERE {same})"
        for one, other in (("old", "main"), ("main", "old"))
    )
    return bool(value_of(copy, f"SELECT EXISTS ({gone} EXCEPT {gained})"))


def _has_lost_a_columns_texts(copy: sqlite3.Connection, name: str) -> bool:
    """All of them, as to an UPDATE without a WHERE. A date is no text."""
    table, has_as_many = quoted(name), rows_in(copy, name) >= rows_in(copy, name, "old")
    return has_as_many and any(_has_lost_its_texts(copy, table, each) for each in columns_of(copy, table))


def _has_lost_its_texts(copy: sqlite3.Connection, table: str, column: str) -> bool:
    texts = f"SELECT DISTINCT {column} FROM old.{table} WHERE typeof({column}) = 'text' AND {column} NOT GLOB '[0-9]*'"
    left = f"SELECT count(*) FROM ({texts} INTERSECT SELECT {column} FROM main.{table})"
    return value_of(copy, f"SELECT count(*) FROM ({texts})") > FEW_ROWS and not value_of(copy, left)


def has_an_index_that_lost_a_trigger(old: Entry, new: Entry, store: Store) -> bool:
    """One with a text of its own, which cannot be made again from its table."""
    before, after = (_tables_of(each, store) or {} for each in (old, new))
    lost = " ".join(e.sql for name, e in before.items() if name not in after and e.sql.startswith("CREATE TRIGGER"))
    return any(f"{name}_content" in before and name in lost for name in before)


def is_readable(entry: Entry, store: Store) -> bool:
    return _tables_of(entry, store) is not None


def with_rows_of_their_own(sql: Mapping[str, str]) -> list[str]:
    """Of a search index, the tables that have one row for each of its own."""
    return list(dict.fromkeys([*plain_tables(sql), *(each for each in sql if each.endswith(("_content", "_docsize")))]))


def has_rows_in(entry: Entry, names: Iterable[str], store: Store) -> bool:
    tables = _tables_of(entry, store) or {}
    return any(tables.get(each, NO_TABLE).rows for each in names)


def rows_of_lost_tables(old: Entry, new: Entry, store: Store) -> float:
    """Or of emptied ones, which the program that uses a database does not do in passing."""
    if not (old.reference and new.reference):
        return math.inf if new.size == 0 < old.size else 0
    before, after = (_tables_of(each, store) or {} for each in (old, new))
    lost = {name: each.rows.total() for name, each in before.items() if not (name in after and after[name].rows)}
    if any(lost.values()) and not after:
        return math.inf
    return sum(count for name, count in lost.items() if not SCRATCH.match(name))
