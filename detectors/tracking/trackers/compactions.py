"""Follows what leaves the conversation, and takes it out of the view."""

from collections.abc import Sequence
from typing import NamedTuple

from ....base.values import string
from ...events import ToolResult
from ...parsing.compaction_marks import elision_ending
from ..changes import Change
from ..outline import Call, Message, Outline
from ..view.sources import Name, Part
from .tracker import Payload, Tracker

WRITERS = ("write_file", "patch")
LONGEST_STUB = 1_000


class Emptied(NamedTuple):
    """A result that a shorter text has taken the place of."""

    call_id: str
    call: Call
    chars: int | None  # that it had
    form: str  # of what stands there now
    sources: Sequence[Name]  # that it carried


class Shortened(NamedTuple):
    """A call whose arguments were cut."""

    call_id: str
    call: Call
    chars: int  # that they had


class Compacted(NamedTuple):
    summary: str  # empty if none was written
    removed: Sequence[Message]  # what the summary stands for, as far as a hook had shown it
    results: Sequence[Emptied]
    arguments: Sequence[Shortened]
    carriers: Sequence[str] = ()  # the calls whose results left the view


class MarkerWritten(NamedTuple):
    """The model wrote text that ends in a marker which a compaction has left where the model can read it."""

    result: ToolResult
    chars: int  # before the marker


class CompactionTracker(Tracker):
    def begin_session(self) -> None:
        self._outline = Outline()

    def pre_api_request(self, payload: Payload, change: Change | None) -> None:
        if change is None:
            return
        self._outline = change.now
        if change.rewritten or change.summary:
            carried = self._take_from_the_view(change.now)
            calls, rows = change.now.calls, change.now.rows
            results = [
                Emptied(call_id, calls.get(call_id, Call()), chars, rows[call_id].form, carried.get(call_id, ()))
                for call_id, chars in change.replaced.items()
            ]
            arguments = [Shortened(call_id, calls[call_id], chars) for call_id, chars in change.clipped.items()]
            if change.summary or results or arguments:
                self.emit(Compacted(change.summary, change.removed, results, arguments, list(carried)))

    pre_llm_call = post_llm_call = pre_api_request

    def post_compaction(self, payload: Payload, change: Change | None) -> None:
        """Every other kind shows in the conversation. This one happens on the provider's side."""
        if payload.get("kind") == "provider_native":
            self.view.doubt()

    def result(self, result: ToolResult) -> None:
        if result.tool in WRITERS and self._outline.compacted:
            written = string(result.arguments.get("content") or result.arguments.get("new_string")).rstrip()
            marker, chars = elision_ending(written)
            if marker and not result.failed and self._outline.holds(marker):
                self.emit(MarkerWritten(result, chars))

    def _take_from_the_view(self, now: Outline) -> dict[str, list[Name]]:
        carried: dict[str, list[Name]] = {}
        for call_id, source in self.view.keep_only(now.still_has()):
            carried.setdefault(call_id, []).append(source.name)
            if (row := now.rows.get(call_id)) and row.form == "text" and row.chars > LONGEST_STUB:
                self.view.add_part(source, Part(call_id, None))  # some of it is left, and nothing says which
        return carried
