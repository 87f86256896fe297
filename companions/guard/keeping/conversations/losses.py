"""What each profile's database has lost between two looks."""

from collections.abc import Collection, Mapping

from ...table import CONVERSATIONS
from ..damage import mend_what_cannot_wait
from ..looks import Look
from ..rounds import Span
from ..store import Store
from . import schema
from .census import Census, Doubt, Rows, census_of, needs_a_whole_pass, rows_lost, with_lost_parts
from .proofreading import Proofreader


class Tally:
    def __init__(self, store: Store, proofreader: Proofreader) -> None:
        self._store, self._proofreader = store, proofreader
        self._own_parts: set[str] = set()  # of the schema, which calls have added

    def count(
        self, earlier: Mapping[str, Census | None], *, is_between_calls: bool = False
    ) -> dict[str, Census | None]:
        return {
            path: census_of(self._store, path, earlier.get(path), is_between_calls=is_between_calls)
            for path in self._store.homes.databases()
        }

    def excuse(self, before: Look, after: Look) -> None:
        """No call ran between the two."""
        after.censuses = self.count(before.censuses, is_between_calls=True)
        for path, new in after.censuses.items():
            if new and new is not (old := before.censuses.get(path)):
                self._proofreader.excuse(path, after.began_ns / 1e9, is_whole=needs_a_whole_pass(path, old, new))

    def excuse_so_far(self, look: Look) -> None:
        """For a call that begins while others run."""
        for path in look.censuses:
            self._proofreader.excuse(path, look.began_ns / 1e9, is_whole=False)

    def losses(self, before: Look, after: Look, span: Span, replaced: Collection[str], *, mends: bool) -> list[Rows]:
        after.censuses = self.count(before.censuses)
        counted = {path: old for path, old in before.censuses.items() if old and path in after.censuses}
        losses = [
            rows for path, old in counted.items() if path not in replaced and (rows := self._of(path, old, after, span))
        ]
        mends = mends and CONVERSATIONS not in span.excused
        mended = [e for e in losses if mends and mend_what_cannot_wait(e, after.censuses[e.database] or Census(""))]
        if mended:
            after.censuses = self.count(after.censuses)
        renamed = (each.database for each in mended if each.parts[0][0] == schema.RENAMED)  # and only now countable
        return losses + [rows for path in renamed if (rows := self._of(path, counted[path], after, span))]

    def _of(self, path: str, old: Census, after: Look, span: Span) -> Rows | None:
        waiting, call, new = {each.waiting for each in span.calls if each.waiting}, span.calls[-1], after.censuses[path]
        doubt = Doubt(path, span.began_ns / 1e9, old.last, call.tool, call.session, waiting)
        if CONVERSATIONS in span.excused:
            self._proofreader.excuse(path, after.began_ns / 1e9, is_whole=True)
            return new and rows_lost(self._store, doubt, old, new, lambda *_: [])
        if not new:  # it is too busy to ask
            self._proofreader.compare(doubt, is_urgent=False)
            return None
        was, now = schema.Shape(*old.shape), schema.Shape(*new.shape)
        if renamed := schema.renamed(was, now):
            return Rows(path, "", [], [], parts=renamed)
        if was.parts not in (now.parts, "[]") and was.version == now.version:
            added = schema.names_of(now) - schema.names_of(was)
            self._own_parts |= {each for each in added if not each.startswith("messages_fts")}
        rows = rows_lost(self._store, doubt, old, new, self._proofreader.compare)
        return with_lost_parts(rows, path, old, new, self._own_parts)
