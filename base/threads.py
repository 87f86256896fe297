"""Runs work beside a turn."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def in_background(action: Callable[[], T], name: str = "offcuts") -> Future[T]:
    """Not an executor, whose threads would keep Hermes from exiting for as long as a lock or a post takes."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(action())
        except Exception as error:
            future.set_exception(error)

    # Hermes keeps the session and the profile in context variables.
    thread = threading.Thread(target=contextvars.copy_context().run, args=(run,), name=name, daemon=True)
    try:
        thread.start()
    except RuntimeError:  # Python is exiting
        run()
    return future
