"""Hermes saves the whole conversation again: in a trajectory after each turn, and in a dump at each failure."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...base.values import string, text_in
from ...detectors.parsing.messages import SUMMARY_START
from ..database.lineages import Record
from ..stored import Message, Reading
from .chat_messages import chat_messages

EARLIER = "earlier_snapshots"  # those that hold what a compaction has since taken out of this one


def joined_snapshots(records: Iterable[Record]) -> Iterator[Record]:
    """Of each run of snapshots of one conversation, the last."""
    earlier: list[Record] = []
    for record, following in itertools.pairwise(itertools.chain(records, [{}])):
        if ("conversations" in record or "request" in record) and record["id"] == following.get("id"):
            before, after = (list(chat_messages(each["messages"], Reading())) for each in (record, following))
            if _extends(_steps(after), _steps(before), is_named=bool(record["id"])):
                continue
            if record["id"] or _is_compacted_from(after, before):
                earlier.append(record)
                continue
        yield {**record, EARLIER: earlier}
        earlier = []


def _steps(messages: list[Any]) -> list[tuple[Any, ...]]:
    # Not the user's words, because a trajectory puts the newest question in the place of the first.
    return [
        (message["role"], message.get("tool_call_id"), text_in(message.get("content")))
        for message in messages
        if message["role"] in ("assistant", "tool")
    ]


def _extends(later: list[Any], earlier: list[Any], *, is_named: bool) -> bool:
    """Two equal trajectories are two runs. Two equal dumps of one session are a request that was tried again."""
    return earlier == later[: len(earlier)] and (is_named or len(later) > len(earlier))


def _is_compacted_from(later: Sequence[Message], earlier: Sequence[Message]) -> bool:
    ids = {string(message.get("tool_call_id")) for message in earlier} - {""}
    shares_a_call = any(string(message.get("tool_call_id")) in ids for message in later)
    return shares_a_call and any(SUMMARY_START in text_in(message.get("content")) for message in later)
