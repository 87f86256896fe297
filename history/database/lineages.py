"""Older builds open a new session at each compaction. A lineage is a session with those that continue it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ...base.values import string, whole_number
from ..stored import Message, Selection, StoredSession

Record = Mapping[str, Any]  # a row of `sessions`, or a session in an export
INPUT_COUNTS = ("input_tokens", "cache_read_tokens", "cache_write_tokens")


def lineages(records: Iterable[Record]) -> list[list[Record]]:
    """Each session with those that continue it, oldest first. A subagent's session has a parent too, but is its own."""
    by_id = {string(record.get("id")): record for record in records}
    groups: dict[str, list[Record]] = {}
    root_of: dict[str, str] = {}
    for session_id, record in sorted(by_id.items(), key=lambda item: time_of(item[1], "started_at")):
        parent_id = string(record.get("parent_session_id"))
        parent = by_id.get(parent_id, {})
        # A subagent of a session that was compacted later began while that session still ran.
        continues = (
            parent.get("end_reason") == "compression"
            and time_of(record, "started_at") >= time_of(parent, "ended_at") - 1
        )
        root_of[session_id] = root_of.get(parent_id, session_id) if continues else session_id
        groups.setdefault(root_of[session_id], []).append(record)
    return list(groups.values())


def is_selected(lineage: Sequence[Record], selection: Selection) -> bool:
    return any(string(record.get("id")).startswith(selection.session) for record in lineage)


def session_of(
    lineage: Sequence[Record],
    messages: Iterable[Message],
    read_present: Callable[[], list[Message]] | None,
    prompts: Iterable[object],
) -> StoredSession:
    def total(*keys: str) -> int:
        return sum(whole_number(record.get(key)) or 0 for record in lineage for key in keys)

    return StoredSession(
        string(lineage[0].get("id")),
        messages,
        cwd=string(lineage[0].get("cwd")),
        system_prompts=list(dict.fromkeys(filter(None, map(string, prompts)))),
        input_tokens=total(*INPUT_COUNTS),
        output_tokens=total("output_tokens"),
        started_at=time_of(lineage[0], "started_at"),
        read_present=read_present,
    )


def time_of(record: Record, key: str) -> float:
    value = record.get(key)
    return value if isinstance(value, int | float) else 0
