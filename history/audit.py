"""What filled the context: the bytes that each tool put in, and those that later requests carried along."""

import heapq
import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..base.values import items, mapping, string, text_in
from ..detectors.parsing.compaction_marks import summary_in
from ..detectors.parsing.messages import SUMMARY_START
from .stored import Message, StoredSession

OVERSIZED_BYTES = 50_000  # of one call's arguments
BYTES_A_TOKEN = 4
MOST_SESSIONS = 5
CONVERSATION = ""  # stands for what is no tool's: the user's and the model's own words, and summaries


@dataclass
class ToolTotals:
    calls: int = 0
    result_bytes: int = 0
    argument_bytes: int = 0
    oversized_arguments: int = 0
    largest_result: int = 0
    carried_bytes: int = 0

    @property
    def added_bytes(self) -> int:
        return self.result_bytes + self.argument_bytes


@dataclass
class Audit:
    sessions: int = 0
    requests: int = 0
    compactions: int = 0
    tools: dict[str, ToolTotals] = field(default_factory=lambda: defaultdict(ToolTotals))
    conversation_carried: int = 0
    system_prompt_carried: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    sessions_with_tokens: int = 0
    heaviest_sessions: list[tuple[int, str]] = field(default_factory=list)  # carried bytes, id

    @property
    def carried_bytes(self) -> int:
        by_tools = sum(totals.carried_bytes for totals in self.tools.values())
        return by_tools + self.conversation_carried + self.system_prompt_carried


def make_audit(sessions: Iterable[StoredSession], since: float = 0) -> Audit:
    audit = Audit()
    for session in sessions:
        before, window = audit.carried_bytes, _Window(audit, session.system_prompt_bytes)
        for message in session.messages:
            window.add(message)
        window.empty()
        audit.sessions += 1
        # Hermes counts tokens by session, so one that began before the period would bring earlier ones with it.
        if session.input_tokens and session.started_at >= since:
            audit.sessions_with_tokens += 1
            audit.input_tokens += session.input_tokens
            audit.output_tokens += session.output_tokens
        weighed = (audit.carried_bytes - before, session.id)
        audit.heaviest_sessions = heapq.nlargest(MOST_SESSIONS, [*audit.heaviest_sessions, weighed])
    return audit


class _Window:
    """One session's context. Each model message answers one request, which carried all that came before it."""

    def __init__(self, audit: Audit, system_prompt_bytes: int) -> None:
        self._audit, self._system_prompt_bytes = audit, system_prompt_bytes
        self._requests = 0
        self._held: Counter[str] = Counter()
        self._not_carried: Counter[str] = Counter()  # bytes times the requests that came before them
        self._tools: dict[str, str] = {}
        self._summaries: set[int] = set()

    def add(self, message: Message) -> None:
        role, text = message.get("role"), text_in(message.get("content"))
        if role == "tool":
            self._add_result(message, _size(text))
        elif role in ("system", "developer"):
            self._system_prompt_bytes = max(self._system_prompt_bytes, _size(text))
        elif summary := text if text.startswith(SUMMARY_START) else summary_in(message):
            if hash(summary) not in self._summaries:  # a later compaction may copy it
                self._summaries.add(hash(summary))
                self._audit.compactions += 1
                self.empty()
                self._hold(CONVERSATION, _size(text))
            if message.get("tool_calls"):  # it was joined to a message of the model's
                self._add_request(message)
        else:
            if role == "assistant":
                self._add_request(message)
            self._hold(CONVERSATION, _size(text))

    def empty(self) -> None:
        for tool, held in self._held.items():
            carried = held * self._requests - self._not_carried[tool]
            if tool == CONVERSATION:
                self._audit.conversation_carried += carried
            else:
                self._audit.tools[tool].carried_bytes += carried
        self._held.clear()
        self._not_carried.clear()

    def _add_request(self, message: Message) -> None:
        self._requests += 1
        self._audit.requests += 1
        self._audit.system_prompt_carried += self._system_prompt_bytes
        self._tools.clear()
        for call in map(mapping, items(message.get("tool_calls"))):
            function = mapping(call.get("function"))
            tool = self._tools[string(call.get("id"))] = string(function.get("name")) or "unknown"
            size, totals = _size(function.get("arguments")), self._audit.tools[tool]
            totals.calls += 1
            totals.argument_bytes += size
            totals.oversized_arguments += size > OVERSIZED_BYTES
            self._hold(tool, size)

    def _add_result(self, message: Message, size: int) -> None:
        tool = self._tools.get(string(message.get("tool_call_id")))
        if tool is None:  # its call lies before the period, or was not stored
            tool = string(message.get("tool_name") or message.get("name")) or "unknown"
            self._audit.tools[tool].calls += 1
        totals = self._audit.tools[tool]
        totals.result_bytes += size
        totals.largest_result = max(totals.largest_result, size)
        self._hold(tool, size)

    def _hold(self, tool: str, size: int) -> None:
        self._held[tool] += size
        self._not_carried[tool] += size * self._requests


def _size(value: Any) -> int:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) if value else ""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
