"""Compares the number of calls in each reply with the number that Hermes kept."""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from ....base.values import string, whole_number
from ....host.machine import Machine
from ...events import ToolResult
from ...parsing.messages import SUMMARY_START, calls_in
from ..changes import Change
from .tracker import Payload, Tracker

MOST_REPLIES = 1_000


class CallsDropped(NamedTuple):
    kept: Mapping[str, str]  # each call's tool, by its id
    made: int
    # The call whose result came right after the count. Without one, replies and counts were only lined up.
    witness: str
    machine: Machine


class ToolCallTracker(Tracker):
    def begin_turn(self) -> None:
        self._counts: deque[int] = deque(maxlen=MOST_REPLIES)
        self._latest = 0
        self._made_beside: dict[str, int] = {}

    def post_api_request(self, payload: Payload, change: Change | None) -> None:
        """This hook counts a reply's calls before Hermes drops any."""
        self._latest = whole_number(payload.get("assistant_tool_call_count")) or 0
        if self._latest:
            self._counts.append(self._latest)

    def result(self, result: ToolResult) -> None:
        if self._latest and result.call_id:
            if self._latest > 1 and len(self._made_beside) < MOST_REPLIES:
                self._made_beside[result.call_id] = self._latest
            self._latest = 0

    def pre_api_request(self, payload: Payload, change: Change | None) -> None:
        if change is None or not self._counts:
            return
        for message in reversed(change.fresh) if max(self._counts) > 1 else ():
            if string(message.get("content")).startswith(SUMMARY_START):
                self._counts.clear()  # beyond a compaction, replies no longer line up with their counts
            if calls := calls_in(message):
                lined_up = self._counts.pop() if self._counts else 0
                witness = next((call_id for call_id in calls if call_id in self._made_beside), "")
                if (made := self._made_beside.pop(witness, lined_up)) > len(calls):
                    kept = {call_id: string(function.get("name")) for call_id, function in calls.items()}
                    self.emit(CallsDropped(kept, made, witness, self.machine))
        self._counts.clear()

    post_llm_call = pre_api_request
