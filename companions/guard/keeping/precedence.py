"""Work that nobody waits for stands still during a hook's job, since they share the interpreter and a few cores."""

import contextlib
import threading
from collections.abc import Iterator

LONGEST_SECONDS = 0.1  # for each step, so that a job that hangs only slows the rest
_is_free, _here = threading.Event(), threading.local()
_is_free.set()


@contextlib.contextmanager
def taken() -> Iterator[None]:
    _here.has_it = True
    _is_free.clear()
    try:
        yield
    finally:
        give_up()


def give_up() -> None:
    """Before a job waits for that other work, or does much of it itself."""
    if getattr(_here, "has_it", False):
        _here.has_it = False
        _is_free.set()


def give_way() -> None:
    """Between two steps, while no lock is held."""
    if not getattr(_here, "has_it", False):
        _is_free.wait(LONGEST_SECONDS)
