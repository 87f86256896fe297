"""Makes the rounds over what the looks around a call leave out, and tells of what those find."""

import contextlib
import os
import time
from collections.abc import Callable, Collection, Generator, Iterator

from . import rounds
from .areas import FOLDER, Area
from .damage import changes_between
from .findings import Findings
from .journal import Change
from .looks import Look, Lookout
from .recording import Recorder
from .rounds import DAY, Call, Span, finish
from .store import Store

Found = list[tuple[Span, list[Change]]]


class Patrol:
    """`calls` is a live view of those that are running."""

    def __init__(
        self, store: Store, lookout: Lookout, recorder: Recorder, calls: Collection[Call], last: Callable[[], Look]
    ) -> None:
        self._store, self._lookout, self._recorder, self._calls, self._last = store, lookout, recorder, calls, last
        self.spans: list[Span] = []  # in which calls ran since the last whole round began
        self.round: Iterator[None] | None = None  # whoever has the time takes it a step further

    def start_over(self) -> None:
        self.round = self._round()

    def start_if_needed(self) -> None:
        """So that an undo goes back to the user's own version of a file in the checkout."""
        if not self.round and self._lookout.left_to_rounds:
            self.start_over()

    def step(self) -> bool:
        """Returns whether that has ended a round."""
        steps, self.round = self.round, None
        if steps and next(steps, "done") != "done":
            self.round = steps
        return bool(steps) and not self.round

    def make_the_last_round(self) -> None:
        finish(self._round(is_last=True))

    def see_the_rest(self) -> None:
        """Of the look after the last call. A file that has changed since then is the user's."""
        for top, area in self._lookout.areas.items():
            if area.is_half_seen and self.spans:
                span, before, after = self.spans[-1], {top: area.entries}, {top: area.see_the_rest()}
                found = changes_between(before, after, self._store, span.began_ns, span.excused, ())
                if any(each.after and each.before and each.before.kind == FOLDER for each in found):
                    self.tell_of([(span, found)])

    def walk_the_checkout(self) -> Found:
        areas = self._lookout.left_to_rounds
        return [found for area in areas if (stale := finish(area.stale())) for found in self._blame(area, stale)]

    def tell_of(self, found: Found) -> None:
        for span, changes in found:
            for share in self._recorder.blame(span.calls, span.began_ns).shares(Findings(changes)):
                self._recorder.tell_of(share)

    def _round(self, *, is_last: bool = False) -> Generator[None, None, None]:
        self.see_the_rest()
        ended_ns, is_whole = max((each.ended_ns for each in self.spans), default=0), True
        for area in list(self._lookout.areas.values()):
            if not (area.is_left_to_rounds or (area.is_followed and self.spans)):
                continue
            stale = yield from area.stale()
            if not stale or area is not self._lookout.areas.get(area.top):
                continue
            if self._calls and not is_last and not self._precede_the_last_look(area, stale):
                is_whole = False  # a call may be half way, and its end starts another round
            else:
                if area.is_followed and not self._calls:
                    area.scan()  # what the kernel has named since the last call is the user's
                self.tell_of(self._blame(area, stale))
        if is_whole:
            self.spans = [each for each in self.spans if each.ended_ns > ended_ns]

    def _precede_the_last_look(self, area: Area, paths: Collection[str]) -> bool:
        """A file that is being written just now is empty before it has its new time."""
        if any(map(_is_empty, paths)):
            return False
        times = (rounds.changed_at(each, area.top, area.stamps) for each in paths)
        return area.is_left_to_rounds and max(times) < self._last().began_ns

    def _blame(self, area: Area, stale: Collection[str]) -> Found:
        last = self._last()
        running = [Span(last.began_ns, time.time_ns() + DAY * 10**9, list(self._calls))] * bool(self._calls)
        found = list(rounds.blamed(area, stale, self.spans + running, self._store, is_between_calls=not self._calls))
        last.state = {**last.state, area.top: area.entries}
        return found


def _is_empty(path: str) -> bool:
    with contextlib.suppress(OSError):
        return os.path.isfile(path) and not os.path.getsize(path)
    return False
