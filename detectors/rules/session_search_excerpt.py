from collections.abc import Iterator, Mapping
from typing import Any

from ..events import ToolResult
from ..findings import Cut, Finding, Told, share
from ..rule import Rule, never, on_result
from ..values import items, mapping, string, whole_number

LISTS = ("bookend_start", "messages", "bookend_end")


def detect(result: ToolResult) -> Iterator[Cut]:
    if cut := [message for message in _messages(result) if message.get("content_truncated") is True]:
        seen = sum(len(string(message.get("content")).removesuffix("…")) for message in cut)
        totals = [whole_number(message.get("original_content_chars")) or 0 for message in cut]
        ids = [whole_number(message.get("id")) for message in cut]
        yield Cut(seen, sum(totals) if all(totals) else None, "chars", facts={"ids": ids})


def _messages(result: ToolResult) -> Iterator[Mapping[str, Any]]:
    for session in (result.data, *map(mapping, items(result.data.get("results")))):
        for name in LISTS:
            yield from map(mapping, items(session.get(name)))


def made_good_by(finding: Finding, later: ToolResult) -> bool:
    whole = (message for message in _messages(later) if not message.get("content_truncated"))
    return later.tool == "session_search" and any(message.get("id") in finding.cut.facts["ids"] for message in whole)


RULE = Rule(
    id="session-search-excerpt",
    aliases=["session-search-recovery-cap-4k"],
    title="session_search returns only the start of long messages",
    topic="context",
    told=Told.MODEL,
    emitter="tools/session_search_tool.py",
    happens="Each stored message that a search returns is cut to its start and flagged, and the first and last "
    "messages of a session are cut shorter still. Scrolling to a message returns it whole.",
    fix="ask the agent to scroll to that message with `around_message_id`.",
    gaps="The numbers add up all the cut messages of a result, whether or not they bear on the search.",
    checks=[on_result(detect, "session_search")],
    tell=lambda cut: f"the model saw {share(cut)} of the long messages that it recalled",
    deserves_card=never,  # nearly every search meets some long message
    made_good_by=made_good_by,
    rest=lambda finding: f"Use session_search with around_message_id={finding.cut.facts['ids'][0]} to read it in full.",
)
