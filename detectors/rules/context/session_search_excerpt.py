from collections.abc import Iterator

from ....base.values import string, whole_number
from ...events import ToolResult
from ...findings import Cut, Finding, Told, share
from ...gaps.still_missing import still_missing
from ...parsing.results.searches import recalled_messages
from ...rule import Rule, never, on_result
from ...tracking.view.lacks import OnlyEnds
from ...tracking.view.pieces import recalled

MOST_ASKED_FOR = 5


def detect(result: ToolResult) -> Iterator[Cut]:
    if cut := [message for message in recalled_messages(result) if message.get("content_truncated") is True]:
        heads = [string(message.get("content")).removesuffix("…") for message in cut]
        totals = [whole_number(message.get("original_content_chars")) or 0 for message in cut]
        ids = [whole_number(message.get("id")) for message in cut]
        lacks = [
            OnlyEnds(recalled(each), head, "", total or None)
            for each, head, total in zip(cut, heads, totals, strict=True)
        ]
        yield Cut(sum(map(len, heads)), sum(totals) if all(totals) else None, "chars", lacks=lacks, facts={"ids": ids})


def rest(finding: Finding) -> str:
    names, ids = {each.name for each in still_missing(finding)}, dict.fromkeys(finding.cut.facts["ids"])
    wanted = [each for each in ids if recalled({"id": each}) in names] or list(ids)
    return (
        "Read these messages in full with session_search, giving window=1 and the session_id under which each was "
        f"found: {', '.join(f'around_message_id={each}' for each in wanted[:MOST_ASKED_FOR])}."
    )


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
    rest=rest,
)
