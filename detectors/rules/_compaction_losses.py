"""What the rules about results and messages lost at a compaction share."""

from collections.abc import Iterator

from ..events import ToolResult
from ..findings import Cut, Finding
from ..follow_ups import read_the_subject
from ._histories import Change
from ._outlines import Call

SEEN_BY_COMPARING = (
    "It is found by comparing the conversation from hook to hook, so what no hook had shown before the compaction is "
    "missed: the newest step, all of the current turn on builds whose request hook carries no messages, and "
    "everything if the session got a new id between turns."
)


def replaced_results(change: Change, form: str) -> Iterator[Cut]:
    facts = {"earlier calls": frozenset(change.now.calls)} if change.replaced else {}
    for call_id, chars in change.replaced.items():
        call = change.now.calls.get(call_id, Call())
        if change.now.rows[call_id].form == form and not call.skill:  # a skill has a rule of its own
            yield Cut(0, chars, "chars", subject=call.subject, facts=facts, tool=call.tool, call_id=call_id)


def read_it_again(finding: Finding, later: ToolResult) -> bool:
    return later.call_id not in finding.cut.facts["earlier calls"] and read_the_subject(finding, later)


def ask_again(finding: Finding) -> str:
    return f"Read {finding.cut.subject} again." if finding.cut.subject else "Make that call again."


def removed_messages(change: Change) -> Cut:
    return Cut(0, len(change.removed) or None, "messages", certain=bool(change.removed))


def tell_removed(cut: Cut, instead: str) -> str:
    if not cut.certain:
        return f"earlier messages may have been replaced by {instead}"
    return f"{cut.total:,} earlier {'message was' if cut.total == 1 else 'messages were'} replaced by {instead}"
