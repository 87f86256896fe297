import re
from collections.abc import Iterator

from ..events import ToolResult
from ..findings import Cut, Finding, Told
from ..follow_ups import brings_new_text, names
from ..rule import Rule, on_result
from ..values import string
from ._searches import matched_lines

CAP = 500
SHORTEST_CLIPPED = 480  # the text form strips the spaces that a cut line may end in
PLAIN_WORDS = re.compile(r"[\w ,:;=/@#%&'\"<>!~-]{1,200}")


def detect(result: ToolResult) -> Iterator[Cut]:
    if isinstance(result.raw, str) and len(result.raw) < SHORTEST_CLIPPED:
        return
    long = [(path, text) for path, text in matched_lines(result) if SHORTEST_CLIPPED <= len(text) <= CAP]
    # The model's pattern is never run here. Plain words that are missing from a matching line were cut off it.
    pattern = string(result.arguments.get("pattern")).strip().casefold()
    checkable = PLAIN_WORDS.fullmatch(pattern) and not result.asked("context")
    unmatched = [(path, text) for path, text in long if checkable and pattern not in text.casefold()]
    clipped = unmatched + [line for line in long if len(line[1]) == CAP and line not in unmatched]
    if clipped:
        paths = list(dict.fromkeys(path for path, _ in clipped))
        kept = "\n".join(text for _, text in clipped)
        kind = "match lost" if unmatched else "match shown"
        facts = {"lines": len(clipped), "paths": paths}
        seen = sum(len(text) for _, text in clipped)
        yield Cut(seen, None, "chars", bool(unmatched), kind, subject=paths[0], kept=kept, facts=facts)


def made_good_by(finding: Finding, later: ToolResult) -> bool:
    paths = [path for path in finding.cut.facts["paths"] if names(later, path)]
    return later.tool != "search_files" and any(brings_new_text(later, finding.cut.kept, path) for path in paths)


def tell(cut: Cut) -> str:
    if cut.certain:
        return f"matching lines were cut at {CAP} chars, before the match itself"
    return f"matching lines stop at {CAP} chars, and may have been cut there"


def note(cut: Cut) -> str:
    state = "were cut there, in some before the match" if cut.certain else "may have been cut there"
    return f"{cut.facts['lines']} line(s) here stop at {CAP} chars and {state}. Read the file for the whole line."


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
    made_good_by=made_good_by,
    note=note,
    rest=lambda finding: f"Use the terminal to show the matching lines of {finding.cut.subject} in full.",
    sheet="search_files cuts each line at {threshold}, unmarked.",
)
