"""Whether the text of any old message may have changed, read from Hermes's search index in a few small lookups.

A trigger carries each change of text into that index. To compare the texts themselves takes a pass over the database.
"""

import contextlib
import sqlite3
import zlib
from collections.abc import Iterator

TOTALS, STRUCTURE = 1, 10  # two records of SQLite's FTS5


def state_of(database: sqlite3.Connection) -> tuple[int, int, int]:
    """A checksum that each write to the index changes, and how many words and rows it holds. Zeros without an index."""
    with contextlib.suppress(sqlite3.OperationalError, KeyError):
        query = f"SELECT id, block FROM messages_fts_data WHERE id IN ({TOTALS}, {STRUCTURE})"
        records = dict(database.execute(query))
        rows, *words_by_column = [*_numbers(records[TOTALS])] or [0]
        return zlib.crc32(records[STRUCTURE]), sum(words_by_column), rows
    return 0, 0, 0


def words_between(database: sqlite3.Connection, after: int, last: int) -> int:
    with contextlib.suppress(sqlite3.OperationalError):
        sizes = database.execute("SELECT sz FROM messages_fts_docsize WHERE id > ? AND id <= ?", [after, last])
        return sum(number for (size,) in sizes for number in _numbers(size))
    return 0


def _numbers(record: bytes) -> Iterator[int]:
    number = 0
    for byte in record:
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            yield number
            number = 0
