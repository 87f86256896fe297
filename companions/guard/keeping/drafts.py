"""A copy of a kept database to work on, beside two others that are only read."""

import contextlib
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .areas import Entry
from .conversations.sqlite import address, connected
from .store import DRAFT, EMPTY, Store


@contextlib.contextmanager
def draft_of(main: Entry, old: Entry, remains: Entry, store: Store) -> Iterator[tuple[sqlite3.Connection, Path]]:
    with tempfile.TemporaryDirectory(DRAFT, ".", store.path()) as folder:
        (draft := Path(folder, "copy")).write_bytes(store.get(main.reference))
        with connected(str(draft), "rw") as database:
            for name, entry in (("old", old), ("remains", remains)):
                place = "" if entry.reference == EMPTY else address(store.find(entry.reference), "ro&immutable=1")
                database.execute(f"ATTACH ? AS {name}", [place])
            yield database, draft
