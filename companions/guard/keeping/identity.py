"""The number under which a process is known in the store. Containers that share a home each count theirs from 1."""

import contextlib
import functools
import os
import time

from .processes import PROC

PER_CONTAINER = 10**8  # above any process id
OF_THE_HOST = 0xEFFFFFFC  # Linux's first namespace of process ids
LOADED_AT = time.time()


def own() -> int:
    return of(os.getpid())


def of(process: int) -> int:
    return _container() * PER_CONTAINER + process


def process_of(number: int) -> int | None:
    """None for one in another container."""
    container, process = divmod(number, PER_CONTAINER)
    return process if container == _container() else None


@functools.cache
def _container() -> int:
    with contextlib.suppress(OSError):
        return abs(os.stat(f"{PROC}/self/ns/pid").st_ino - OF_THE_HOST)
    return 0
