"""Compares the conversation with the request that should carry it, on any wire."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ....base.values import mapping, string, strings_in
from ....host.wires import PROMPT_ROLES, results_in
from ...parsing.compaction_marks import TAG, summary_in
from ..changes import Change
from ..copies import common_start
from ..outline import Call
from ..view.lacks import Unplaced
from .losses import Loss, LossWitnessed, Stage, SummaryNotSent
from .shortfall import SMALLEST_TEXT, Arrived, Shortfall, said_by, shortfall

ROLES = ("user", "assistant", "tool")
MOST_COMPARED = 20  # texts, for each request
MOST_KNOWN = 5_000


class RequestWitness:
    """One for each conversation. A request costs only what differs from the one before it."""

    def __init__(self) -> None:
        self._known: set[int] = set()  # texts whose loss was reported
        self.end_turn()

    def end_turn(self) -> None:
        self._last: list[Any] = []
        self._checked = [(0, 0)]  # so many messages of a request were found to carry so many of the conversation

    def compare(self, request: list[Any], change: Change) -> Iterator[Loss]:
        last, self._last = self._last, list(request)
        same = common_start(request, last)
        while self._checked[-1][0] > same or self._checked[-1][1] > change.unchanged:
            self._checked.pop()
        sent, held = self._checked[-1]
        self._checked.append((len(request), len(change.messages)))
        if unsent := self._not_in(request[sent:], change.messages[held:]):
            yield from self._measure(self._not_in(request, unsent), request, change)

    def _not_in(self, request: list[Any], messages: Sequence[Any]) -> list[Mapping[str, Any]]:
        """The usual message has the same text on both sides, as one string."""
        texts = {message.get("content") for message in request if _has_plain_text(message)}
        left = [each for each in messages if _has_plain_text(each) and each["content"] not in texts]
        left = [each for each in left if each.get("role") in ROLES and len(each["content"]) >= SMALLEST_TEXT]
        texts = set(strings_in(request)) if left else texts
        return [
            each
            for each in left
            if not texts & {each["content"], each["content"].strip()} and hash(each["content"]) not in self._known
        ]

    def _measure(self, unsent: list[Mapping[str, Any]], request: list[Any], change: Change) -> Iterator[Loss]:
        if any(mapping(item).get("type") == "compaction" for item in request):
            return  # the provider holds the earlier messages, in a form that nobody else can read
        held = {message["content"] for message in change.messages if _has_plain_text(message)}
        spoken = [item for item in request if mapping(item).get("role") not in PROMPT_ROLES]
        pool = Arrived("\n".join(text for text in strings_in(spoken) if text not in held))
        rows, compared = dict(results_in(request)), 0
        for message in reversed(unsent):
            text, call_id = message["content"], string(message.get("tool_call_id"))
            if text.strip() in pool.text:
                continue
            if (compared := compared + 1) > MOST_COMPARED or len(self._known) >= MOST_KNOWN:
                return
            self._known.add(hash(text))
            if (summary := summary_in(message)) and TAG not in pool.text:
                yield SummaryNotSent(len(summary))
            elif short := pool.shortfall_of(said := said_by(text) if call_id else text):
                row = "\n".join(strings_in(rows.get(call_id)))  # which tells the size more exactly, if it is there
                yield _loss((call_id and shortfall(said, row)) or short, message, change)


def _has_plain_text(message: Any) -> bool:
    return type(message) is dict and type(message.get("content")) is str


def _loss(short: Shortfall, message: Mapping[str, Any], change: Change) -> LossWitnessed:
    call_id = string(message.get("tool_call_id"))
    call = change.now.calls.get(call_id, Call())
    subject = call.subject or call.skill if call_id else {"user": "your message"}.get(message["role"], "an answer")
    lacks = [Unplaced(None, call_id)] if call_id else []
    return LossWitnessed(Stage.REQUEST, *short[:2], subject=subject, tool=call.tool, call_id=call_id, lacks=lacks)
