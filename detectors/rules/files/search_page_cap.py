from collections.abc import Iterator

from ....base.values import string
from ...events import ToolResult
from ...findings import Cut, Told
from ...parsing.results.searches import SHORTEST_CLIPPED, Match, entries_in, matches_in, rejoined, words_sought
from ...rule import Rule, on_result
from ...tracking.view.lacks import Unfinished
from ...tracking.view.pieces import search_of

DEFAULT_LIMIT = 50
MOST_BYTES = 1_000_000


def detect(result: ToolResult) -> Iterator[Cut]:
    asked, offset = result.asked("limit"), max(result.asked("offset") or 0, 0)
    limit = DEFAULT_LIMIT if asked is None else max(asked, 1)
    total, flagged = result.count("total_count"), result.data.get("truncated") is True
    if total is None or total < limit:
        return
    seen, unit = entries_in(result)
    counting = "counts" in result.data  # this mode ignores the offset, and its total sums the matches
    if seen < limit or (counting and seen != limit + offset):
        return
    if (context := result.asked("context") or 0) > 0 and unit == "matches":
        seen, unit, has_more = _with_context(result, context, total - offset - seen)
        if not has_more:
            return
        total = max(total, offset + limit + 1)
    # Hermes fetches no more than it shows, so a total that equals the page proves nothing either way.
    more_known = not counting and total > offset + limit
    kind = "default page" if limit >= DEFAULT_LIMIT else "chosen page"
    told = Told.MODEL if flagged or more_known else Told.NOBODY
    subject = string(result.arguments.get("path"))
    lacks = [Unfinished(search_of(result))]
    yield Cut(seen, None, unit, more_known, kind, told, subject=subject, lacks=lacks, facts={"next": offset + limit})


def _with_context(result: ToolResult, context: int, rows_left: int) -> tuple[int, str, bool]:
    """Hermes counts the rows around a match as matches. Those after the last match are no loss."""
    rows, words = list(matches_in(result)), words_sought(string(result.arguments.get("pattern")))
    hits = [at for at, row in enumerate(rows) if any(word in row.text for word in words)]
    # A row that was cut may have lost its match, and then nothing tells it from a row of context.
    is_counted = hits and {at for at, row in enumerate(rows) if len(row.text) >= SHORTEST_CLIPPED} <= set(hits)
    room = max(context - (len(rows) - 1 - hits[-1]), 0) if is_counted else context
    has_more = rows_left > room or (rows_left > 0 and _a_match_follows(rows, words, result))
    return (len(hits), "matches", has_more) if is_counted else (len(rows), "lines", has_more)


def _a_match_follows(rows: list[Match], words: list[str], result: ToolResult) -> bool:
    """So few rows may all be context, and only the file can tell."""
    if not (rows and words and result.machine.runs_tools_here()):
        return False
    last = rejoined(rows[-1], {row.path for row in rows})
    from_there = (result.machine.read(last.path, MOST_BYTES) or "").split("\n", max(last.line - 1, 0))[-1]
    line, _, rest = from_there.partition("\n")
    return rows[-1].text.rstrip() in line and any(word in rest for word in words)


def tell(cut: Cut) -> str:
    return f"the search stopped at {cut.seen:,} {cut.unit}, and there {'are' if cut.certain else 'may be'} more"


def note(cut: Cut) -> str:
    return (
        f"This page is full ({cut.seen} {cut.unit}), so there may be more and total_count may be too low. "
        f"Search again with offset={cut.facts['next']} before you state a total."
    )


RULE = Rule(
    id="search-page-cap",
    aliases=["search-files-silent-page-cap"],
    title="search_files stops at a full page without saying so",
    topic="files",
    told=Told.NOBODY,
    emitter="tools/file_operations.py; later tools/file_operations_search.py",
    happens="A search fetches only as many matches as it will show, and reports that number as `total_count`, with no "
    "flag. Searches by name and searches with context do set `truncated`.",
    fix="ask the agent to continue the search with an offset, or to count the matches.",
    gaps="A search with exactly one page of matches looks the same as one with more, so the finding is `possible`. "
    "With context, a match in the few rows after the page is found only in a file on this machine, and only if the "
    "pattern is plain words.",
    checks=[on_result(detect, "search_files")],
    tell=tell,
    deserves_card=lambda cut: cut.kind == "default page" and cut.told is Told.NOBODY,
    note=note,
    rest=lambda finding: f"Repeat that search with offset={finding.cut.facts['next']}, until a page is not full.",
    sheet="search_files stops at {threshold}, and total_count then means 'at least'.",
)
