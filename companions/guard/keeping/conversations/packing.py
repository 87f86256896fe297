"""A gzipped copy of each backup. A search and replace that spoils the database finds its text in the backup too."""

import contextlib
import gzip
import os
import shutil
import sqlite3
import tempfile
import time
import zlib

from ...table import SIDE_FILES
from ..store import DRAFT, Store, leave_sign, remove
from . import soundness
from .backup import newest_backup
from .sqlite import connected

SECONDS_PER_MEGABYTE, LONGEST_REST_SECONDS = 10, 2 * 3_600
PACKED, TRIED = ".gz", ".tried"


def pack(store: Store, database: str) -> None:
    """The rest begins with each attempt, so that no run of short sessions keeps starting it."""
    backup = newest_backup(store, database)
    size = os.path.getsize(backup)
    with contextlib.suppress(FileNotFoundError):
        rest = min(SECONDS_PER_MEGABYTE * size / 1e6, LONGEST_REST_SECONDS)
        if time.time() - os.path.getmtime(backup + TRIED) < rest:
            return
    if not store.has_room(2 * size):
        return
    leave_sign(backup + TRIED)
    os.utime(backup + TRIED)
    with tempfile.TemporaryDirectory(DRAFT, ".", store.path()) as folder:
        with connected(backup, "ro") as source, connected(copy := os.path.join(folder, "copy"), "rwc") as target:
            target.execute("PRAGMA synchronous = OFF")
            source.backup(target)
        if soundness.is_sound(copy):
            with open(copy, "rb") as plain, gzip.open(copy + PACKED, "wb", 1) as packed:
                shutil.copyfileobj(plain, packed)
            os.replace(copy + PACKED, backup + PACKED)


def unpack_if_spoilt(store: Store, database: str) -> None:
    backup = newest_backup(store, database)
    with contextlib.suppress(OSError, EOFError, zlib.error, sqlite3.Error):
        if not os.path.exists(backup + PACKED) or (os.path.exists(backup) and soundness.is_sound(backup)):
            return
        with tempfile.TemporaryDirectory(DRAFT, ".", store.path()) as folder:
            with gzip.open(backup + PACKED) as packed, open(copy := os.path.join(folder, "copy"), "wb") as plain:
                shutil.copyfileobj(packed, plain)
            for side in SIDE_FILES:
                remove(backup + side)
            os.replace(copy, backup)
