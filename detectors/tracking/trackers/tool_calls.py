"""Compares the number of calls in each reply with the number that Hermes kept."""

from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

from ....base.values import field_of, items, leading_object, string, whole_number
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


class CallNeverRan(NamedTuple):
    """Hermes threw away a reply with a call of this tool, and the turn was answered without another."""

    tool: str


class ToolCallTracker(Tracker):
    def begin_turn(self) -> None:
        self._counts: deque[int] = deque(maxlen=MOST_REPLIES)
        self._latest = 0
        self._made_beside: dict[str, int] = {}
        self._thrown_away: dict[str, None] = {}  # tools, in order
        self._unanswered: Any = None  # the last reply, until one of its calls has a result

    def log(self, payload: Payload, change: Change | None) -> None:
        if payload.get("line") == "call unrepairable" and len(self._thrown_away) < MOST_REPLIES:
            self._thrown_away[string(payload.get("tool"))] = None

    def post_api_request(self, payload: Payload, change: Change | None) -> None:
        """This hook counts a reply's calls before Hermes drops any."""
        self._latest = whole_number(payload.get("assistant_tool_call_count")) or 0
        if self._latest:
            self._counts.append(self._latest)
            self._unanswered = payload.get("assistant_message")

    def result(self, result: ToolResult) -> None:
        self._unanswered = None
        if self._thrown_away:
            self._thrown_away.pop(result.tool, None)
        if self._latest and result.call_id:
            if self._latest > 1 and len(self._made_beside) < MOST_REPLIES:
                self._made_beside[result.call_id] = self._latest
            self._latest = 0

    def pre_api_request(self, payload: Payload, change: Change | None) -> None:
        if change and (self._unanswered or self._thrown_away):
            self._follow_broken_calls(change)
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

    def post_llm_call(self, payload: Payload, change: Change | None) -> None:
        self.pre_api_request(payload, change)
        for tool in self._thrown_away:
            self.emit(CallNeverRan(tool))

    def _follow_broken_calls(self, change: Change) -> None:
        """A reply that was not streamed reaches a hook before it is thrown away. Some tools fire no hook."""
        reply, self._unanswered = self._unanswered, None
        kept = [string(function.get("name")) for message in change.fresh for function in calls_in(message).values()]
        for call in () if kept else items(field_of(reply, "tool_calls")):
            function = field_of(call, "function")
            if (arguments := string(field_of(function, "arguments")).strip()) and not leading_object(arguments):
                self._thrown_away[string(field_of(function, "name"))] = None
        for tool in kept:
            self._thrown_away.pop(tool, None)
