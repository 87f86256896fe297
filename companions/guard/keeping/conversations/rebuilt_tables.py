"""A script that builds a table anew may leave it without its key, and other parts pointing at the one it set aside."""

import re
import sqlite3
from collections.abc import Collection

from .sqlite import columns_of, quoted, tables_in, value_of

WORD = re.compile(r'"[^"]*"|\w+|\S')


def give_the_key_back(database: sqlite3.Connection, name: str, sql: str, issued: int) -> bool:
    """False if a row does not fit the earlier form, as when a column that it needs is still empty."""
    database.execute("SAVEPOINT as_it_is")
    for has_doubles in (False, True):  # to look for them takes much longer
        try:
            _build_anew(database, name, sql, issued, has_doubles=has_doubles)
        except sqlite3.IntegrityError:
            database.execute("ROLLBACK TO as_it_is")
        else:
            return True
    return False


def _build_anew(database: sqlite3.Connection, name: str, sql: str, issued: int, *, has_doubles: bool) -> None:
    """With all of its rows and columns. A message that was stored without a number gets one after `issued`."""
    table, aside = quoted(name), "guard_aside"
    query = "SELECT sql FROM sqlite_master WHERE tbl_name = ? AND type != 'table' AND sql NOT NULL"
    parts, columns = database.execute(query, [name]).fetchall(), columns_of(database, table)
    database.execute("PRAGMA legacy_alter_table = ON")  # so that whatever names the table goes on doing so
    database.execute(f"ALTER TABLE {table} RENAME TO {aside}")
    database.execute(sql)
    for column in set(columns).difference(columns_of(database, table)):
        database.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
    order = "id IS NULL, " * (name == "messages")
    if order and "AUTOINCREMENT" in sql:
        database.execute("INSERT INTO sqlite_sequence VALUES ('messages', ?)", [issued])
    listed = ", ".join(columns)
    rows = f"SELECT {listed} FROM {aside}" + f" GROUP BY {listed}" * has_doubles
    database.execute(f"INSERT INTO {table} ({listed}) {rows} ORDER BY {order}_rowid_")
    for statement in (f"DROP TABLE {aside}", *(each for (each,) in parts)):
        database.execute(statement)


def is_redirected(was: str, now: str, tables: Collection[str]) -> bool:
    """Whether a part's SQL differs only as after the rename of one of those tables."""
    old, new = WORD.findall(was), WORD.findall(now)
    replaced = {one.strip('"') for one, other in zip(old, new, strict=False) if one.strip('"') != other.strip('"')}
    return len(old) == len(new) and bool(replaced) and replaced <= set(tables)


def point_back(database: sqlite3.Connection, name: str, sql: str) -> bool:
    """False if there was nothing to do."""
    found = database.execute("SELECT type, sql FROM sqlite_master WHERE name = ? AND sql NOT NULL", [name]).fetchone()
    if not (found and is_redirected(sql, found[1], tables_in(database))):
        return False
    if found[0] == "table":  # only a foreign key differs, and so none of its pages
        version = value_of(database, "PRAGMA schema_version")
        database.execute("PRAGMA writable_schema = ON")
        database.execute("UPDATE sqlite_master SET sql = ? WHERE name = ?", [sql, name])
        database.execute(f"PRAGMA schema_version = {version + 1}")
        database.execute("PRAGMA writable_schema = RESET")
    else:
        database.execute(f"DROP {found[0]} {quoted(name)}")
        database.execute(sql)
    return True
