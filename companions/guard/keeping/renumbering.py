"""After a wipe, SQLite hands out the lost rows' numbers again. This finds a number for each row, old or later.

The schemas `old` and `remains` are as in `refilling`.
"""

import itertools
import re
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator

from .contents import FEW_ROWS
from .conversations.sqlite import as_one_text, columns_of, key_of, plain_tables, quoted, rows_in, tables_in, value_of

HIDDEN = "_rowid_"  # a column may be named `rowid`
COUNTED = re.compile(r"\D*0*\d{1,4}")  # a key such as `task-7`, which a plugin hands out again after a wipe


def make_way(database: sqlite3.Connection, name: str) -> bool:
    """Only where SQLite chose the numbers, and nothing that is as new as those rows refers to them."""
    table, key = quoted(name), _number_column(database, name)
    if not key or rows_in(database, name, "old") <= FEW_ROWS or has_an_index_without_triggers(database):
        return False
    old, main = (f"SELECT * FROM {each}.{table}" for each in ("old", "main"))
    remains = f"SELECT * FROM remains.{table}" if name in tables_in(database, "remains") else f"{old} WHERE 0"
    if value_of(database, f"SELECT count(*) FROM ({old} EXCEPT {remains} INTERSECT {main})"):
        return False  # they are back already
    last = value_of(database, f"SELECT max({key}) FROM ({old} INTERSECT {remains})")
    first = value_of(database, f"SELECT min({key}) FROM main.{table} WHERE {key} > ?", last)
    shift = value_of(database, f"SELECT max({key}) FROM old.{table}") - last
    if first != last + 1 or shift <= 0 or any(_new_references(database, name, last)):
        return False
    if value_of(database, f"SELECT count(*) FROM ({remains}) WHERE {key} > ?", last):
        return False  # those may be old rows that the call has edited
    columns = columns_of(database, table)
    moved = ", ".join(f"{each} + {shift}" if each == key else each for each in columns)
    # Not by UPDATE, for which a search index may have no trigger.
    rows = database.execute(f"SELECT {moved} FROM main.{table} WHERE {key} > ?", [last]).fetchall()
    database.execute(f"DELETE FROM main.{table} WHERE {key} > ?", [last])
    places = ", ".join("?" * len(columns))
    database.executemany(f"INSERT OR ABORT INTO main.{table} ({', '.join(columns)}) VALUES ({places})", rows)
    return True


def has_hidden_numbers(database: sqlite3.Connection, name: str) -> bool:
    """In no column. An index may know its rows by them all the same."""
    return not (_number_column(database, name) or re.search(r"(?i)without\s+rowid[^)]*$", tables_in(database)[name]))


def has_lasting_keys(database: sqlite3.Connection, name: str) -> bool:
    if name not in tables_in(database) or key_of(database, quoted(name)) == [HIDDEN]:
        return False
    return not _number_column(database, name) or "AUTOINCREMENT" in tables_in(database)[name].upper()


def hidden_numbers(
    database: sqlite3.Connection, name: str, others: Collection[str]
) -> tuple[list[tuple[int, int]], int]:
    """For the old rows that the `others` lack, each one's number and the one to give it, and how many they are in all.

    One that the call may only have edited gets none, if no key would keep its double out.
    """
    old, *later = (_rows_by_number(database, name, each) for each in ("old", *others))
    there = Counter[bytes]()
    for each in later:
        there |= Counter(each.values())
    in_place, lost = {number for each in later for number, row in each.items() if old.get(number) == row}, []
    for number in sorted(old, key=lambda each: each not in in_place):  # of equal rows, those are the survivors
        there[old[number]] -= 1
        lost += [number] * (there[old[number]] < 0)
    taken = {number for (number,) in database.execute(f"SELECT {HIDDEN} FROM main.{quoted(name)}")}
    free = itertools.count(max([0, *old, *taken]) + 1)
    has_a_key = any(each[2] for each in database.execute(f"PRAGMA main.index_list({quoted(name)})"))
    earlier, remains = set(old.values()), dict(zip(others, later, strict=True)).get("remains", {})
    edited = () if has_a_key else {number for number, row in remains.items() if row not in earlier}
    return [(each, next(free) if each in taken else each) for each in sorted(lost) if each not in edited], len(lost)


def were_only_renumbered(database: sqlite3.Connection, name: str) -> bool:
    """Some of the rows that seem lost, which would come back as doubles. Under names, a few may be alike by chance."""
    if name not in tables_in(database, "remains") or (key := key_of(database, quoted(name), "old")) == [HIDDEN]:
        return False
    rest = ", ".join(each for each in columns_of(database, quoted(name), "old") if each not in key)
    old, remains = (f"SELECT * FROM {each}.{quoted(name)}" for each in ("old", "remains"))
    lost, gained = (f"SELECT {rest} FROM ({one} EXCEPT {other})" for one, other in ((old, remains), (remains, old)))
    by_chance = 0 if _number_column(database, name) else FEW_ROWS
    return bool(rest) and value_of(database, f"SELECT count(*) FROM ({lost} INTERSECT {gained})") > by_chance


def _rows_by_number(database: sqlite3.Connection, name: str, copy: str) -> dict[int, bytes]:
    values = as_one_text(columns_of(database, quoted(name), "old"))
    return dict(database.execute(f"SELECT {HIDDEN}, CAST({values} AS BLOB) FROM {copy}.{quoted(name)}"))


def has_lost_a_number(database: sqlite3.Connection, name: str) -> bool:
    """To another row. One that is only the double of a lost row, under a number of its own, mixes up nothing."""
    if not (key := _number_column(database, name)) or name not in tables_in(database, "remains"):
        return True
    old, remains, main = (f"SELECT * FROM {each}.{quoted(name)}" for each in ("old", "remains", "main"))
    lost = f"SELECT {key} FROM ({old} EXCEPT {remains} EXCEPT {main})"
    return bool(value_of(database, f"SELECT count(*) FROM main.{quoted(name)} WHERE {key} IN ({lost})"))


def made_anew_by_name(database: sqlite3.Connection, name: str) -> int:
    """How many lost rows have a later one under their key, as a chat or a user has. That stands for the same thing."""
    if name not in tables_in(database):
        return 0
    key = ", ".join(key_of(database, table := quoted(name), "old"))
    rows = [f"SELECT {key} FROM {each}.{table}" for each in ("old", "remains") if name in tables_in(database, each)]
    taken = database.execute(f"{' EXCEPT '.join(rows)} INTERSECT SELECT {key} FROM main.{table}").fetchall()
    return len(taken) * all(isinstance(e, str) and not COUNTED.fullmatch(e) for each in taken for e in each)


def is_referred_to(database: sqlite3.Connection, name: str) -> bool:
    return any(_references(database, name))


def _number_column(database: sqlite3.Connection, name: str) -> str:
    key = [each for each in database.execute(f"PRAGMA main.table_info({quoted(name)})") if each[5]]
    return quoted(key[0][1]) if len(key) == 1 and key[0][2].upper() == "INTEGER" else ""


def _references(database: sqlite3.Connection, name: str) -> Iterator[tuple[str, str]]:
    """Each table and column that is declared to refer to it, or is named as if it might.

    A row that points at the wrong one is worse than a `force`, so to a table of numbers any column of ids may refer.
    """
    own, words = _number_column(database, name).lower(), name.lower().split("_")
    singulars = (("$", ""), ("s$", ""), ("es$", ""), ("ies$", "y"))
    stems = {re.sub(end, new, each) for each in (words if own else [name.lower()]) for end, new in singulars}
    endings = ('id"',) if own else tuple(f'{stem}{end}"' for stem in stems for end in ("_id", "id"))
    for other in plain_tables(tables_in(database)):
        links = database.execute(f"PRAGMA main.foreign_key_list({quoted(other)})")
        declared = {quoted(each[3]) for each in links if each[2].lower() == name.lower()}
        for column in columns_of(database, quoted(other)):
            is_an_id = column.lower().endswith(endings) and column != _number_column(database, other)
            is_named_so = column.lower() == own != '"id"' or stems.intersection(column.lower()[1:-1].split("_"))
            is_its_parent = other == name and column.lower() == '"parent_id"'
            if column in declared or is_an_id or is_its_parent or (own and is_named_so and other != name):
                yield other, column


def _new_references(database: sqlite3.Connection, name: str, last: int) -> Iterator[int]:
    newest = value_of(database, f"SELECT max({_number_column(database, name)}) FROM main.{quoted(name)}")
    for other, column in _references(database, name):
        rows = f"SELECT * FROM main.{quoted(other)} WHERE CAST({column} AS INTEGER) BETWEEN ? AND ?"
        is_the_calls = other not in tables_in(database, "old")
        for copy in ("old", "remains")[is_the_calls:]:  # a new row may be just like one that was lost
            earlier = f" EXCEPT SELECT * FROM {copy}.{quoted(other)}" * (other in tables_in(database, copy))
            yield value_of(database, f"SELECT count(*) FROM ({rows}{earlier})", last + 1, newest)


def has_an_index_without_triggers(database: sqlite3.Connection) -> bool:
    """Its program fills it by the rows' numbers. A trigger that went with its table comes back."""
    parts = "SELECT type, sql FROM main.sqlite_master UNION SELECT type, sql FROM old.sqlite_master"
    triggers = " ".join(sql for kind, sql in database.execute(parts) if kind == "trigger")
    indexes = (name for name, sql in tables_in(database).items() if sql.startswith("CREATE VIRTUAL"))
    return any(each not in triggers for each in indexes)
