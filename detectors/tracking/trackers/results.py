"""Events about one tool result, for which the result alone is not enough."""

from typing import NamedTuple

from ....base.values import string, whole_number
from ....host.machine import Machine
from ...events import Row, ToolResult
from ...parsing.masks import masks_in
from ...parsing.results.fetches import pages_of
from ..changes import Change
from ..view.pieces import PROCESS_TOOLS
from .compactions import WRITERS
from .tracker import Payload, Tracker

MOST_PROCESSES = 200


class RulesAppended(NamedTuple):
    """Hermes put a subfolder's rules file after a result."""

    path: str
    text: str
    machine: Machine


class StoredOverBudget(NamedTuple):
    """History holds this result whole, in a step that was too large to be sent so."""

    row: Row
    preview_chars: int


class CopyRead(NamedTuple):
    """The model read the saved copy of a result that it had only a preview of."""

    row: Row
    path: str
    chars: int  # of the whole result


class MasksWritten(NamedTuple):
    """The model wrote down masks that it was shown in place of values."""

    result: ToolResult
    masks: int


class MaskTracker(Tracker):
    def result(self, result: ToolResult) -> None:
        if self.view.masks and result.tool in WRITERS and not result.failed:
            asked = result.arguments
            written = masks_in(string(asked.get("content") or asked.get("new_string") or asked.get("patch")))
            if written and (
                count := sum(times for (mask, _), times in written.items() if hash(mask) in self.view.masks)
            ):
                self.emit(MasksWritten(result, count))


class OutputKnown(NamedTuple):
    """An earlier result showed this process to have written at least so much."""

    result: ToolResult
    chars: int


class ProcessTracker(Tracker):
    def begin_session(self) -> None:
        self._written: dict[int, int] = {}  # by the hash of a process's id

    def result(self, result: ToolResult) -> None:
        if result.tool in PROCESS_TOOLS and (process := string(result.arguments.get("session_id"))):
            if known := self._written.get(hash(process), 0):
                self.emit(OutputKnown(result, known))
            if known or len(self._written) < MOST_PROCESSES:
                self._written[hash(process)] = max(known, len(result.text("output")))


class PageSummarised(NamedTuple):
    """Hermes's log says that this page of a result is a helper's summary."""

    url: str
    chars: int  # of the page
    summary: str


class PageTracker(Tracker):
    def begin_turn(self) -> None:
        self._pages: dict[int | None, int] = {}  # each one's size, by its summary's

    def log(self, payload: Payload, change: Change | None) -> None:
        if payload.get("line") == "page summarised":
            self._pages[whole_number(payload.get("summary"))] = whole_number(payload.get("page")) or 0

    def result(self, result: ToolResult) -> None:
        for page in pages_of(result) if self._pages and result.tool == "web_extract" else ():
            if chars := self._pages.pop(len(summary := string(page.get("content"))), 0):
                self.emit(PageSummarised(string(page.get("url")), chars, summary))
