"""Whether a database's file is damaged."""

import os
import re
import sqlite3

from .sqlite import connected, is_a_flaw

SECONDS = 15.0
QUICKLY_CHECKED_BYTES = 50_000_000  # up to here, each index is compared with its table too
NO_FLAW = re.compile(r"ok|\*\*\* in database .*|Page \d+(?: is|:) never used|.*(?:inverted index|fts5:).*")


def is_sound(path: str) -> bool:
    """An unused page is no flaw here, nor is a stale search index. An emptied file is, while Hermes holds its log."""
    if not (size := os.path.getsize(path)) and os.path.exists(f"{path}-shm"):
        return False
    try:
        with connected(path, "ro", SECONDS) as database:
            check = "integrity_check" if size <= QUICKLY_CHECKED_BYTES else "quick_check"
            flaws = [line for (text,) in database.execute(f"PRAGMA {check}") for line in text.splitlines()]
            return all(map(NO_FLAW.fullmatch, flaws))
    except sqlite3.Error as error:
        if is_a_flaw(error):
            return False
        raise
