"""For the rules about results and messages lost at a compaction."""

from collections.abc import Iterator

from ...findings import Cut, Finding
from ...gaps.still_missing import names_missing
from ...tracking.trackers.compactions import Compacted
from ...tracking.view.lacks import Missing

SEEN_BY_COMPARING = (
    "It is found by comparing the conversation from hook to hook, so what no hook had shown before the compaction is "
    "missed: the newest step, all of the current turn on builds whose request hook carries no messages, and "
    "everything if the session got a new id between turns."
)


def emptied_results(event: Compacted, form: str) -> Iterator[Cut]:
    for call_id, call, chars, left, sources in event.results:
        if left == form and not call.skill:  # a skill has a rule of its own
            lacks = list(map(Missing, sources))
            yield Cut(0, chars, "chars", subject=call.subject, lacks=lacks, tool=call.tool, call_id=call_id)


def of_size(cut: Cut) -> str:
    """A stub in stored history may not say."""
    return f" of {cut.total:,} chars" if cut.total else ""


def ask_again(finding: Finding) -> str:
    if finding.tool == "web_extract" and finding.gaps:
        return f"Fetch these again: {', '.join(names_missing(finding))}."
    is_of_a_file = finding.cut.subject and finding.tool in ("read_file", "write_file", "patch", "web_extract")
    return f"Read {finding.cut.subject} again." if is_of_a_file else "Make that call again."


def removed_messages(event: Compacted) -> Cut:
    return Cut(0, len(event.removed) or None, "messages", certain=bool(event.removed))


def tell_removed(cut: Cut, instead: str) -> str:
    if not cut.certain:
        return f"earlier messages may have been replaced by {instead}"
    return f"{cut.total:,} earlier {'message was' if cut.total == 1 else 'messages were'} replaced by {instead}"
