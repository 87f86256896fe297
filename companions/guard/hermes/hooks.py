"""Hands hooks to Hermes. None lets a fault through, since that would block the user's tools."""

import functools
import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from . import host, reloading

Callbacks = dict[str, Callable[..., Any]]
logger = logging.getLogger(__name__)


def harmless(callback: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(callback)
    def guarded(*arguments: Any, **payload: Any) -> Any:
        try:
            return callback(*arguments, **payload)
        except Exception:
            logger.warning("The guard failed in %s.", callback.__name__, exc_info=True)
            return None

    return guarded


class Hooks:
    """Of one load. Of several plugins' answers Hermes takes the first, so the `late` ones come after all others."""

    def __init__(self, ctx: Any, early: Callbacks, late: Callbacks) -> None:
        self.ctx, self.late = ctx, late
        self._waiter: threading.Thread | None = None
        self._lock = threading.Lock()
        self._add(early)

    def add_the_late_ones(self) -> None:
        if self.late and not reloading.is_under_way():
            self._add(self.late)
        elif self.late and not self._waiter:
            self._waiter = threading.Thread(target=harmless(self._wait), name="offcuts-guard-loading", daemon=True)
            self._waiter.start()

    def _wait(self) -> None:
        while self.late and reloading.is_under_way():
            time.sleep(reloading.POLL_SECONDS)
        self._add(self.late)

    def _add(self, callbacks: Callbacks) -> None:
        with self._lock:
            for hook, callback in list(callbacks.items()):
                self.ctx.register_hook(hook, harmless(callback)) if host.has_hook(hook) else None
            callbacks.clear()
