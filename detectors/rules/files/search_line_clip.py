from collections.abc import Iterator

from ....base.values import string
from ...events import ToolResult
from ...findings import Cut, Told
from ...parsing.results.searches import LONGEST_LINE, SHORTEST_CLIPPED, is_plain_words, matches_in
from ...rule import Rule, on_result
from ...tracking.view.lacks import Clipped
from ...tracking.view.pieces import file_named


def detect(result: ToolResult) -> Iterator[Cut]:
    if isinstance(result.raw, str) and len(result.raw) < SHORTEST_CLIPPED:
        return
    long = [match for match in matches_in(result) if SHORTEST_CLIPPED <= len(match.text) <= LONGEST_LINE]
    # Plain words that are missing from a matching line were cut off it.
    pattern = string(result.arguments.get("pattern")).strip().casefold()
    checkable = is_plain_words(pattern) and not result.asked("context")
    unmatched = [match for match in long if checkable and pattern not in match.text.casefold()]
    clipped = unmatched + [match for match in long if len(match.text) == LONGEST_LINE and match not in unmatched]
    if clipped:
        paths = list(dict.fromkeys(match.path for match in clipped))
        lacks = [
            Clipped(file_named(path), [each.line for each in clipped if each.path == path], LONGEST_LINE)
            for path in paths
        ]
        kind, seen = "match lost" if unmatched else "match shown", sum(len(match.text) for match in clipped)
        facts = {"lines": len(clipped)}
        is_known = len(clipped) == len(long)  # a line just under the cap may be whole, or cut after a space
        yield Cut(
            seen if is_known else None, None, "chars", bool(unmatched), kind, subject=paths[0], lacks=lacks, facts=facts
        )


def tell(cut: Cut) -> str:
    if cut.certain:
        return f"matching lines were cut at {LONGEST_LINE} chars, before the match itself"
    return f"matching lines stop at {LONGEST_LINE} chars, and may have been cut there"


def note(cut: Cut) -> str:
    state = "were cut there, in some before the match" if cut.certain else "may have been cut there"
    lines = f"{cut.facts['lines']} line(s) here"
    return f"{lines} stop at {LONGEST_LINE} chars and {state}. Read the file for the whole line."


RULE = Rule(
    id="search-line-clip",
    title="search_files cuts each matching line, unmarked",
    topic="files",
    told=Told.NOBODY,
    emitter="tools/file_operations.py; later tools/file_operations_search.py",
    happens="Only the start of a long matching line is returned, with no marker. The words that matched can be in the "
    "part that was cut.",
    fix="ask the agent to show the match with the terminal (grep -o), or to read those lines.",
    gaps="A whole line of exactly the cap's length gets a `possible` finding. A line that was cut after a space, or "
    "held a masked secret, is missed unless the pattern is plain words that it no longer holds.",
    checks=[on_result(detect, "search_files")],
    tell=tell,
    deserves_card=lambda cut: cut.certain,
    note=note,
    rest=lambda finding: f"Use the terminal to show the matching lines of {finding.cut.subject} in full.",
    sheet="search_files cuts each line at {threshold}, unmarked.",
)
