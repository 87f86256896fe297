"""What a compaction took, from the requests before and after it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

from ...host.wires import messages_of, results_in
from ..inputs.dye import TOKEN, Dye, Text
from ..script import call_id
from . import HELPER, Received, Truth, strings_in, tool_rows
from .count import Count, Shape, shape_of_loss


@dataclass(frozen=True)
class LeftInRow:
    """How much of an input is in the result of one call. Nothing is lost in this way once that result is gone."""

    source: Text
    shapes: Sequence[Shape]
    row: int
    call: int  # the call that a finding must name
    total_knowable: bool = True

    def truth(self, received: Received) -> Truth:
        dye, chars = self.source.dye, self.source.chars
        arrived = dye.numbers_in(self.excerpt(received))
        shape = shape_of_loss(arrived, dye.count)
        lost = shape in self.shapes and call_id(self.row) in tool_rows(received.bodies()[-1])
        amounts = {"chars": (chars * len(arrived) // dye.count, chars)}
        return Truth(lost, shape is None, amounts, call_id(self.call), self.total_knowable)

    def excerpt(self, received: Received) -> str:
        return "\n".join(strings_in(tool_rows(received.bodies()[-1]).get(call_id(self.row))))


@dataclass(frozen=True)
class InArguments(Count):
    """`Count` for dye that the model itself sent."""

    def excerpt(self, received: Received) -> str:
        return Count(self.source, self.shapes, call=None).excerpt(received)


@dataclass(frozen=True)
class Removed:
    """Messages that were sent once, and are missing from the last request."""

    summarised: bool  # whether the loss is this rule's when a summariser answered, or when none did

    def truth(self, received: Received) -> Truth:
        *earlier, last = received.bodies()
        sent = {identity for body in earlier for identity in _identities(messages_of(body))}
        left = "\n".join(strings_in(last))
        gone = sum(bool(name) and not re.search(rf"{name}\b", left) for _, name in sent)
        answered = any(request["route"] == HELPER and request["status"] == 200 for request in received.model)
        return Truth(bool(gone) and answered == self.summarised, not gone, {"messages": (0, gone)})

    def excerpt(self, received: Received) -> str:
        *earlier, last = received.bodies()
        known = {text for body in earlier for text in strings_in(body)}
        return max((text for text in strings_in(last) if text not in known), key=len, default="")


def _identities(items: Sequence[Mapping[str, Any]]) -> list[tuple[str, str]]:
    """Each message's role, with its call id or the dye that it opens with. Messages are counted as the chat wire has
    them: Anthropic joins the results of a step, and Responses splits a reply into its text and each call."""
    found: list[tuple[str, str]] = []
    for before, item in zip([{}, *items], items, strict=False):
        if item.get("type") == "function_call":
            if before.get("role") == "assistant":
                found.pop()
            if before.get("type") != "function_call":
                found.append(("assistant", item["call_id"]))
            continue
        found += [("tool", answered) for answered, _ in results_in([item])]
        if item.get("role") in ("user", "assistant"):
            content = item.get("content") or ""
            parts = [{"text": content}] if isinstance(content, str) else content
            calls = [*(item.get("tool_calls") or ()), *(part for part in parts if part.get("type") == "tool_use")]
            opening = TOKEN.match("".join(part.get("text", "") for part in parts))
            found.append((item["role"], calls[0]["id"] if calls else opening[0] if opening else ""))
    return found


@dataclass(frozen=True)
class Summarised:
    """How much of a message reached any summariser. It is whole if none was asked to read it."""

    source: Text

    def truth(self, received: Received) -> Truth:
        dye, chars = self.source.dye, self.source.chars
        arrived = dye.numbers_in(self.excerpt(received))
        shape = shape_of_loss(arrived, dye.count)
        amounts = {"chars": (chars * len(arrived) // dye.count, chars)}
        return Truth(shape == "middle", shape in (None, "all"), amounts)

    def excerpt(self, received: Received) -> str:
        return "\n".join(text for text in strings_in(received.bodies(HELPER)) if self.source.dye.numbers_in(text))


@dataclass(frozen=True)
class Sampled:
    """How many of the messages that the first compaction spans were read by a summariser. Each has one token."""

    dye: Dye
    chars: int  # of each message

    def truth(self, received: Received) -> Truth:
        read = self.dye.numbers_in(self.excerpt(received))
        spanned = max(read) - min(read) + 1 if read else 0
        return Truth(
            len(read) < spanned, len(read) == spanned, {"chars": (self.chars * len(read), self.chars * spanned)}
        )

    def excerpt(self, received: Received) -> str:
        runs = (list(run) for route, run in groupby(received.model, itemgetter("route")) if route == HELPER)
        return "\n".join(text for text in strings_in(next(runs, [])) if self.dye.numbers_in(text))


@dataclass(frozen=True)
class SummarySent:
    """Whether the summary that the helper wrote, if it was asked for one, is in the last request."""

    summary: Text

    def truth(self, received: Received) -> Truth:
        sent = self.summary.dye.numbers_in("\n".join(strings_in(received.bodies()[-1])))
        lost = bool(received.bodies(HELPER)) and not sent
        return Truth(lost, not lost, {"summaries": (0, 1)})

    def excerpt(self, received: Received) -> str:
        return ", ".join(str(item.get("role") or item.get("type")) for item in messages_of(received.bodies()[-1]))
