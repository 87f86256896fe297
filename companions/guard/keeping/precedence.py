"""Work that nobody waits for stands still during a hook's job, since they share the interpreter and a few cores."""

import contextlib
import threading
import time
from collections.abc import Iterator

LONGEST_SECONDS = 0.1  # of a job, and for one step of the other work, which thus never starves
RETURN_SECONDS = 0.005  # in which the hook wakes and returns
_given_up, _here = threading.Event(), threading.local()
_hold = {"until": 0.0}


@contextlib.contextmanager
def taken() -> Iterator[None]:
    _here.has_it, _hold["until"] = True, time.monotonic() + LONGEST_SECONDS
    _given_up.clear()
    try:
        yield
    finally:
        _here.has_it, _hold["until"] = False, time.monotonic() + RETURN_SECONDS


def give_up() -> None:
    """Before a job waits for that other work."""
    if getattr(_here, "has_it", False):
        _given_up.set()


def give_way() -> None:
    """Between two steps, while no writer is held up."""
    deadline = time.monotonic() + LONGEST_SECONDS
    while not getattr(_here, "has_it", False) and time.monotonic() < min(_hold["until"], deadline):
        if _given_up.wait(RETURN_SECONDS):
            return
