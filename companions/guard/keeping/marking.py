"""Keeps this process's marker up to date."""

import contextlib
import os
from collections.abc import Collection, Sequence

from . import markers
from .areas import Area
from .background import Background, Start, started_since
from .looks import Look, Lookout
from .processes import Process
from .rounds import Call, Span
from .store import Store

HOUR_NS = 3_600 * 10**9  # after which a marker is written anew, since an old one counts as abandoned


class Marking:
    def __init__(self, store: Store, lookout: Lookout, background: Background) -> None:
        self._store, self._lookout, self._background = store, lookout, background
        self._started: dict[int, Process] = {}  # by the calls that are running
        self._marked: object = None

    def note_processes(self, starts: Sequence[Start]) -> bool:
        """Whether one is new. It goes on if Hermes is killed, and the next start can follow it only by its number."""
        is_news = bool((started := started_since(starts)).keys() - self._started.keys())
        self._started = started if is_news else self._started
        return is_news

    def forget_processes(self) -> None:
        self._started = {}

    def expire(self) -> None:
        self._marked = None

    def leave(self, last: Look, calls: Collection[Call]) -> None:
        with contextlib.suppress(OSError):
            marked = ([*self._background.running(), *calls], self._lookout.saved(), last.censuses)
            left_running = self._background.saved()
            glances = {path: each.saved() for path, each in last.glances.items()}
            now = (marked, glances, last.began_ns // HOUR_NS, [number for number, *_ in left_running])
            if calls or self._marked != now or not os.path.exists(markers.own(self._store)):
                in_a_call = [[number, each, [None, None]] for number, each in self._started.items()]
                markers.leave(self._store, last.began_ns, *marked, [*left_running, *in_a_call], glances)
            self._marked = now

    def leave_for_a_round(self, spans: Sequence[Span], unchecked: Sequence[Area]) -> None:
        with contextlib.suppress(OSError):
            calls = [call for span in spans for call in span.calls]
            markers.leave(self._store, spans[0].began_ns, calls, self._lookout.saved(unchecked), {}, [], {})
