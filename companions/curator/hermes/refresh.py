"""A dry run, once a profile's skills have been still for a minute."""

import contextvars
import logging
import threading
from pathlib import Path
from typing import Any

from ..records import Busy, Records
from . import host, runs

QUIET_SECONDS = 60.0
logger = logging.getLogger(__name__)


class Refresher:
    def __init__(self, ctx: Any) -> None:
        self._ctx, self._lock = ctx, threading.Lock()
        self._timers: dict[Path, threading.Timer] = {}

    def skills_changed(self) -> None:
        # The context says which profile this is, and whose keys may be used.
        timer = threading.Timer(QUIET_SECONDS, contextvars.copy_context().run, [self._refresh, home := host.home()])
        timer.daemon = True
        with self._lock:
            if earlier := self._timers.get(home):
                earlier.cancel()
            self._timers[home] = timer
            timer.start()

    def stop(self) -> None:
        with self._lock:
            while self._timers:
                self._timers.popitem()[1].cancel()

    def _refresh(self, home: Path) -> None:
        try:
            if host.home() == home and host.settings().mode != "off":
                with Records(home).alone():
                    runs.write_report(runs.survey(self._ctx, may_ask=True))
        except Busy:
            self.skills_changed()
        except Exception:
            logger.warning("The curator's refresh failed.", exc_info=True)
