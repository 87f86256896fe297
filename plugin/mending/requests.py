"""Words the request that has the model fetch a missing part with its own tools. It holds none of that text."""

import json
from typing import NamedTuple

from ...base.errors import OffcutsError
from ...base.labels import printable
from ...detectors.gaps.missing_text import MissingText, gap_on_disk, place_of, read_missing
from ...detectors.registry import all_rules
from ...detectors.tracking.view.pieces import PROCESS_TOOLS
from ...detectors.tracking.view.spans import LINE, Span, within
from ...host.machine import Machine
from ..store.hits import Hit

OPENING, CLOSING = "[Offcuts] ", "Then say whether that changes your answer."
MOST_LINES, MOST_CHARS, MOST_RANGES = 2_000, 80_000, 8  # of one request, so that it cannot flood the context
LINES_BEFORE = 20  # the line that a card named
OVERLAP = 40  # characters, so that the word in which a line was cut arrives whole
LONGEST_LINE = 2_000  # that read_file returns whole
# To repeat a call of any other tool may do something a second time.
ONLY_READ = ("", "read_file", "search_files", "web_extract", "skill_view", "session_search", "vision_analyze",
             *PROCESS_TOOLS)  # fmt: skip


class Request(NamedTuple):
    text: str
    path: str = ""
    spans: list[Span] = []  # noqa: RUF012
    is_all: bool = True  # of what is missing


def can_be_fetched(hit: Hit) -> bool:
    """Without making any call again that could change something."""
    finding = hit.finding
    if not finding or not hit.rest or all_rules()[hit.rule].on_purpose:
        return False
    return bool(finding.cut.saved) or hit.tool in ONLY_READ or bool(hit.missing)


def missing_text_of(hit: Hit, machine: Machine) -> MissingText | None:
    if all_rules()[hit.rule].on_purpose:
        raise OffcutsError(f"Hermes withheld that of hit {hit.number} on purpose, so Offcuts leaves it alone.")
    gap = gap_on_disk(hit.finding) if hit.finding else None
    place = place_of(gap) if gap else None
    return read_missing(place, machine) if place else None


def request_for(hit: Hit, machine: Machine, command: str, *, may_rerun: bool) -> Request:
    if missing := missing_text_of(hit, machine):
        return _for_a_file(missing, hit.line)
    if not hit.finding:
        raise OffcutsError(f"hit {hit.number} is from an earlier process, and stored history does not show it.")
    if any(gap.source.whole for gap in hit.finding.gaps):
        raise OffcutsError(f"the model now has all that hit {hit.number} lacked.")
    if not hit.rest:
        raise OffcutsError(f"nothing can be fetched for hit {hit.number}; `{command} {hit.number}` has its fix.")
    if not (may_rerun or hit.finding.cut.saved or hit.tool in ONLY_READ):
        raise OffcutsError(
            f"no copy was saved, so the model would have to make that call of {hit.tool} again. If that is safe, "
            f"use `{command} more {hit.number} rerun`."
        )
    about = f"This is about the call of {hit.tool}: {quoted(hit.finding.source)}. " if hit.finding.source else ""
    return Request(f"{OPENING}{about if hit.tool else ''}{hit.rest}")


def _for_a_file(missing: MissingText, line: int) -> Request:
    rows = missing.text.split("\n")
    is_small = sum(end - start for start, end in missing.missing) <= MOST_CHARS
    first = 0 if is_small or not line else max(line - 1 - LINES_BEFORE, 0)
    spans, chars = [], 0
    for start, end in within(missing.spans, [(first * LINE, len(rows) * LINE)])[:MOST_RANGES]:
        at = start
        while at < end and chars < MOST_CHARS and (is_small or at - start < MOST_LINES * LINE):
            size = len(rows[at // LINE]) + 1 - at % LINE
            step = (at // LINE + 1) * LINE if size <= MOST_CHARS else at + MOST_CHARS
            at, chars = min(step, end), chars + size
        spans += [(start, at)] if at > start else []
    steps = [_how_to_read(start, end, rows) for start, end in spans]
    text = " ".join([f"{OPENING}You lack part of the file {quoted(missing.path)}.", *steps, CLOSING])
    return Request(text, missing.path, spans, spans == missing.spans)


def _how_to_read(start: int, end: int, rows: list[str]) -> str:
    first, last = start // LINE + 1, -(-end // LINE)
    if all(len(row) <= LONGEST_LINE for row in rows[first - 1 : last]) and not (first == last and start % LINE):
        arguments = f"offset={first}, limit={last - first + 1}"
        return f"Read lines {first} to {last} with read_file ({arguments}), in pages if it stops early."
    if first == last:
        columns = f"{max(start % LINE - OVERLAP, 0) + 1}-{end % LINE or len(rows[first - 1])}"
        return f"Print characters {columns} of line {first} with the terminal (sed and cut), 40000 at most in one call."
    return f"Print lines {first} to {last} with the terminal (sed), 40000 characters at most in one call."


def quoted(name: str) -> str:
    return json.dumps(printable(name, 600), ensure_ascii=False)
