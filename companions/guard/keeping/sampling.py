"""Tells what has become of a table of any size from a thousand of its rows, since a call waits for the answer."""

import contextlib
import random
import sqlite3
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .conversations.sqlite import quoted, value_of

MANY_ROWS, MOST_COUNTED = 50, 1_000
STRETCHES, PACE = 16, 60  # the range of its numbers is cut into so many, and so many rows are read in each
START_OF_A_TEXT = (
    ", CASE WHEN typeof({0}) = 'text' AND {0} NOT GLOB '[0-9]*' THEN substr(CAST({0} AS BLOB), 1, 200) END"
)
Texts = tuple[bytes, ...]  # for each column, how its text begins, if it holds one that is no date


class Sample(NamedTuple):
    rows: int  # an estimate, past MOST_COUNTED
    texts: Mapping[int, Texts]  # of one row in each stretch, by its number; none in a small table
    is_still_there: bool = False  # most of the sample before it, so that a lower estimate means nothing
    is_overwritten: bool = False  # a column that held different texts in the sample before it now holds one, or stumps
    columns: Sequence[str] = ()


def sample_of(database: sqlite3.Connection, name: str, earlier: Sample | None, *, reads_texts: bool = True) -> Sample:
    table = quoted(name)
    names = [each[1] for each in database.execute(f"PRAGMA table_info({table})")]
    columns = list(map(quoted, names)) if reads_texts else []
    rows = value_of(database, f"SELECT count(*) FROM (SELECT 1 FROM {table} LIMIT {MOST_COUNTED})")
    sample = Sample(rows, {}, columns=names)
    with contextlib.suppress(sqlite3.OperationalError):  # it has no numbers
        if sample.rows > MANY_ROWS:
            stretches = _stretches(database, table)
            rows = max(sample.rows, sum(stretches.values())) if sample.rows == MOST_COUNTED else sample.rows
            sample = sample._replace(rows=rows, texts=_texts(database, table, columns, list(stretches)))
        if earlier and earlier.texts:
            now = _texts(database, table, columns, list(earlier.texts))
            return sample._replace(
                is_still_there=earlier.rows >= MOST_COUNTED and len(now) > 0.75 * len(earlier.texts),
                is_overwritten=_has_lost_its_texts([earlier.texts[each] for each in now], list(now.values())),
            )
    return sample


def _stretches(database: sqlite3.Connection, table: str) -> dict[int, int]:
    """For each that has rows, the number of one, and how many it has if they all lie as close as the first ones."""
    numbers = f"SELECT _rowid_ AS number FROM {table} WHERE _rowid_ BETWEEN ? AND ? ORDER BY 1"
    least, most = (value_of(database, f"SELECT {each}(_rowid_) FROM {table}") for each in ("min", "max"))
    found, width = {}, (most - least) // STRETCHES + 1
    chance = random.Random(most)  # at even steps, they might all be of the one kind of row that a delete spares
    for start in range(least, most + 1, width):
        ends = start, min(start + width - 1, most)
        count, first, paced = database.execute(
            f"SELECT count(*), min(number), max(number) FROM ({numbers} LIMIT {PACE})", ends
        ).fetchone()
        if count:
            last = value_of(database, f"{numbers} DESC LIMIT 1", *ends)
            chosen = value_of(database, f"{numbers} LIMIT 1 OFFSET ?", *ends, chance.randrange(count))
            found[chosen] = count * (last - first + 1) // (paced - first + 1)
    return found


def _texts(database: sqlite3.Connection, table: str, columns: list[str], numbers: list[int]) -> dict[int, Texts]:
    starts = "".join(map(START_OF_A_TEXT.format, columns))
    rows = database.execute(f"SELECT _rowid_{starts} FROM {table} WHERE _rowid_ IN ({', '.join(map(str, numbers))})")
    return {number: tuple(each or b"" for each in row) for number, *row in rows}


def _has_lost_its_texts(before: list[Texts], now: list[Texts]) -> bool:
    if not now or len(before[0]) != len(now[0]):
        return False
    for old, new in zip(zip(*before, strict=True), zip(*now, strict=True), strict=True):
        are_stumps = all(len(left) <= len(text) / 2 for text, left in zip(old, new, strict=True))
        if len(set(old)) > STRETCHES // 2 and (len(set(new)) == 1 or are_stumps):
            return True
    return False
