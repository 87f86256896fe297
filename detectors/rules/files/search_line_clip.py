from collections.abc import Iterator

from ....base.values import string
from ...events import ToolResult
from ...findings import Cut, Told
from ...parsing.masks import PHONE, masks_in, room_of_masks
from ...parsing.results.searches import (
    LONGEST_LINE,
    OMITTED,
    SHORTEST_CLIPPED,
    Match,
    is_plain_words,
    matches_in,
    rejoined,
    shortest_cut,
)
from ...rule import Rule, on_result
from ...tracking.view.lacks import Clipped
from ...tracking.view.pieces import file_named
from ..shared.outputs import SMALL

MOST_FILES, MOST_BYTES = 5, 1_000_000
OPENING = 20  # characters, by which a line of the file is known for the one that was listed


def detect(result: ToolResult) -> Iterator[Cut]:
    if isinstance(result.raw, str) and len(result.raw) < SHORTEST_CLIPPED:
        return
    matches, has_context = list(matches_in(result)), bool(result.asked("context"))
    long = [match for match in matches if SHORTEST_CLIPPED <= len(match.text) <= LONGEST_LINE]
    if has_context:  # of a line that Hermes has split in the wrong place, the end is left, with ripgrep's marker
        long += [match for match in matches if len(match.text) < SHORTEST_CLIPPED and match.text.endswith(OMITTED)]
    if not long:
        return
    # Plain words that are missing from a matching line were cut off it.
    pattern = string(result.arguments.get("pattern")).strip().casefold()
    checkable = is_plain_words(pattern) and not has_context
    unmatched = [match for match in long if checkable and pattern not in match.text.casefold()]
    least = shortest_cut(result)
    at_the_cap = [match for match in long if len(match.text) >= least or match.text.endswith(OMITTED)]
    if not (likely := dict.fromkeys(unmatched + at_the_cap)):
        return
    # A line at or near the cap may be whole, and one of any length may have been masked after it was cut.
    masked = [match for match in matches if (most := room_of_masks(match.text)[1]) and len(match.text) + most >= least]
    listed = {match.path for match in matches} if has_context else set()
    suspects = {match: rejoined(match, listed) for match in [*likely, *long, *masked]}
    on_disk = _longer_on_disk(suspects, result)
    if clipped := [line for match, line in suspects.items() if on_disk.get(match, match in likely)]:
        is_known = all(match in likely or match in on_disk for match in suspects)
        yield _cut_of(clipped, is_known=is_known, match_lost=any(on_disk.get(match, True) for match in unmatched))


def _longer_on_disk(suspects: dict[Match, Match], result: ToolResult) -> dict[Match, bool]:
    """Whether each goes on past the cap, where its file is at hand and still has that line."""
    paths = list(dict.fromkeys(line.path for line in suspects.values())) if result.machine.runs_tools_here() else []
    files = {path: (result.machine.read(path, MOST_BYTES) or "").split("\n")[:-1] for path in paths[:MOST_FILES]}
    longer = {}
    for match, line in suspects.items():
        text = "".join(files.get(line.path, [])[line.line - 1 : line.line]).rstrip()
        is_longer = len(text) > LONGEST_LINE + len(line.text) - len(match.text)
        opening = line.text[:OPENING] if is_longer or masks_in(line.text) else line.text.rstrip()
        if text and text.startswith(opening):
            longer[match] = is_longer
    return longer


def _cut_of(clipped: list[Match], *, is_known: bool, match_lost: bool) -> Cut:
    lines: dict[str, list[int]] = {}
    for match in clipped:
        lines.setdefault(match.path, []).append(match.line)
    lacks = [Clipped(file_named(path), numbers, LONGEST_LINE) for path, numbers in lines.items()]
    seen = sum(_arrived_of(match.text.removesuffix(OMITTED)) for match in clipped) if is_known else None
    kind, facts = "match lost" if match_lost else "match shown", {"lines": len(clipped)}
    return Cut(seen, None, "chars", match_lost, kind, subject=clipped[0].path, lacks=lacks, facts=facts)


def _arrived_of(row: str) -> int:
    """Only a phone number's mask is as long as its value, so any other in a row that is still at the cap is a quote."""
    if not LONGEST_LINE - 1 <= len(row) <= LONGEST_LINE:
        return len(row) - room_of_masks(row)[0]
    stars = "".join(PHONE.findall(row)).count("*")
    return len(row) - stars if stars > SMALL * len(row) else len(row)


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
    gaps="A whole line of the cap's length, or in a long list one character less, gets a `possible` finding unless "
    "it can be read on this machine, with its line end, in the first megabyte of one of five files. A line that was "
    "cut after several spaces, or held a masked secret, is missed unless another line was cut too, or the pattern is "
    "plain words that it no longer holds.",
    checks=[on_result(detect, "search_files")],
    tell=tell,
    deserves_card=lambda cut: cut.certain,
    note=note,
    rest=lambda finding: f"Use the terminal to show the matching lines of {finding.cut.subject} in full.",
    sheet="search_files cuts each line at {threshold}, unmarked.",
)
