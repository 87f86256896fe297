"""Which copy each file of a large area had when it was last read, so that a new process need not read them all."""

import contextlib
import hashlib
import json
import os
from collections.abc import Mapping

from .store import KNOWN, Store, write_whole

WORTH_SAVING = 200  # files read


class KnownCopies:
    def __init__(self, top: str, store: Store) -> None:
        self._store, self._path = store, store.path(KNOWN, hashlib.sha256(os.fsencode(top)).hexdigest()[:24])
        self._known: dict[str, list[object]] = {}
        self._misses = 0
        with contextlib.suppress(OSError, ValueError, TypeError), open(self._path, "rb") as file:
            self._known = dict(json.load(file))

    def copy_of(self, path: str, stamp: object) -> str:
        """Empty unless the file is as it was, and its copy is still there."""
        match self._known.pop(path, None):
            case [str(reference), *was] if tuple(was) == stamp and os.path.exists(self._store.path(reference)):
                return reference
        self._misses += 1
        return ""

    @property
    def is_outdated(self) -> bool:
        return self._misses >= WORTH_SAVING

    def save(self, copies: Mapping[str, str], stamps: Mapping[str, object]) -> None:
        self._misses = 0
        known = {path: [each, *stamp] for path, each in copies.items() if isinstance(stamp := stamps.get(path), tuple)}
        with contextlib.suppress(OSError):
            write_whole(self._path, json.dumps(known).encode())
