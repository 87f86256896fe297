"""Words the request that has the model fetch a missing part with its own tools. It holds none of that text."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from ...base.errors import OffcutsError
from ...base.labels import printable
from ...detectors.findings import Finding
from ...detectors.gaps.missing_text import MissingText, gap_on_disk, place_of, read_missing
from ...detectors.gaps.still_missing import is_mended, ran_otherwise
from ...detectors.registry import all_rules
from ...detectors.rule import RestIs
from ...detectors.tracking.view.sources import Kind, Source
from ...detectors.tracking.view.spans import LINE, Span, within
from ...detectors.tracking.view.view import View
from ...host.machine import Machine
from ..store.hits import Hit

OPENING, CLOSING = "[Offcuts] ", "Then say whether that changes your answer."
FOLLOW = f"It holds rules for you to follow. {CLOSING}"
MOST_LINES, MOST_CHARS, MOST_RANGES = 2_000, 80_000, 8  # of one request, so that it cannot flood the context
LINES_BEFORE = 20  # the line that a card named
OVERLAP = 40  # characters, so that the word in which a line was cut arrives whole
LONGEST_LINE = 2_000  # that read_file returns whole
LONGEST_REST, SCRIPT_OPENING = 3_000, 120
MOST_IMAGES = 3  # that every build keeps in a request
RESTORE = "compare the file with its earlier version, in git, a backup or Hermes's checkpoints."
EVICTION = "image-eviction"
# To repeat a call of any other tool may do something a second time.
ONLY_READ = ("read_file", "search_files", "web_extract", "skill_view", "session_search", "vision_analyze")


class Request(NamedTuple):
    text: str
    path: str = ""
    spans: list[Span] = []  # noqa: RUF012
    is_all: bool = True  # of what is missing
    images: Sequence[Source] = ()
    is_a_task: bool = False
    again: str = ""  # the command that asked for it


def can_be_fetched(hit: Hit) -> bool:
    """Without making any call again that could change something."""
    if not hit.finding or not hit.rest or all_rules()[hit.rule].on_purpose or was_overwritten(hit):
        return False
    return bool(hit.missing) or not _may_change_something(hit.finding)


def needs_a_rerun(hit: Hit) -> bool:
    """No whole copy of its output was saved."""
    is_an_output = hit.finding and any(gap.source.name.kind in (Kind.COMMAND, Kind.SCRIPT) for gap in hit.finding.gaps)
    rule = all_rules()[hit.rule]
    return bool(is_an_output and hit.rest) and not (
        rule.on_purpose or rule.rest_is is RestIs.TASK or can_be_fetched(hit)
    )


def was_overwritten(hit: Hit) -> bool:
    gap = gap_on_disk(hit.finding) if hit.finding else None
    return bool(gap and gap.source.was_overwritten)


def _may_change_something(finding: Finding) -> bool:
    rest_is = all_rules()[finding.rule].rest_is
    if rest_is in (RestIs.READING, RestIs.RULES) or (finding.cut.saved and rest_is is not RestIs.CALL):
        return False
    return bool(finding.tool or finding.call_id) and finding.tool not in ONLY_READ


def missing_text_of(hit: Hit, machine: Machine) -> MissingText | None:
    if all_rules()[hit.rule].on_purpose:
        raise OffcutsError(f"Hermes withheld that of hit {hit.number} on purpose, so Offcuts leaves it alone.")
    if was_overwritten(hit):
        raise OffcutsError(
            f"the model wrote that file anew, so what hit {hit.number} lacked is gone from it; {RESTORE}"
        )
    gap = gap_on_disk(hit.finding) if hit.finding else None
    place = place_of(gap) if gap else None
    return read_missing(place, machine) if place else None


def request_for(hit: Hit, view: View, machine: Machine, command: str, *, may_rerun: bool) -> Request:
    rule = all_rules()[hit.rule]
    if missing := missing_text_of(hit, machine):
        return _for_a_file(missing, hit.line, FOLLOW if rule.rest_is is RestIs.RULES else CLOSING)
    finding, rest, is_a_task = hit.finding, rule.rest, rule.rest_is is RestIs.TASK
    if not finding:
        raise OffcutsError(f"hit {hit.number} is from an earlier process, and stored history does not show it.")
    if is_mended(finding) and not (is_a_task or ran_otherwise(finding)):
        raise OffcutsError(f"the model now has all that hit {hit.number} lacked.")
    if not rest:
        raise OffcutsError(f"nothing can be fetched for hit {hit.number}; `{command} {hit.number}` has its fix.")
    if hit.rule == EVICTION:
        return _for_images(view, hit.number)
    if _may_change_something(finding) and not may_rerun:
        cause = "there is nothing to fetch" if is_a_task else "no whole copy was saved"
        raise OffcutsError(
            f"{cause}, so the model would have to call {hit.tool or 'that tool'} again. If that is safe, use "
            f"`{command} more {hit.number} rerun`."
        )
    # Worded afresh, since some of it may have arrived by now.
    return Request(
        f"{OPENING}{_about(hit, finding, view)}{printable(rest(finding), LONGEST_REST)}", is_a_task=is_a_task
    )


def _about(hit: Hit, finding: Finding, view: View) -> str:
    """Which call is meant: it may be many turns old, or have gone in a compaction."""
    brought = (each for each in view if any(part.carrier == finding.call_id for part in each.parts))
    labels = {each.name.kind: each.name.label for each in [gap.source for gap in finding.gaps] or brought}
    if script := labels.get(Kind.SCRIPT):
        return f"This is about the script that begins {quoted(script[:SCRIPT_OPENING])}. "
    source = labels.get(Kind.SEARCH) or finding.source or labels.get(Kind.COMMAND)
    return f"This is about the call of {hit.tool}: {quoted(source)}. " if hit.tool and source else ""


def _for_images(view: View, number: int) -> Request:
    """The finding only counts them. Those that were loaded least often come first, since each load evicts another."""
    images = [each for each in view if each.name.kind is Kind.IMAGE and each.name.label and each.parts]
    gone = [each for each in images if all(part.gone for part in each.parts)]
    gone.sort(key=lambda each: (len(each.parts), each.name.label))
    if not gone:
        raise OffcutsError(f"hit {number} lacks no image that has a file or an address, so none can be loaded again.")
    asked = gone[:MOST_IMAGES]
    names = ", ".join(quoted(each.name.label) for each in asked)
    text = f"{OPENING}Load these images again with vision_analyze, and write down what each one shows: {names}."
    return Request(f"{text} {CLOSING}", is_all=all(len(each.parts) > 1 for each in gone[MOST_IMAGES:]), images=asked)


def _for_a_file(missing: MissingText, line: int, closing: str) -> Request:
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
    text = " ".join([f"{OPENING}You lack part of the file {quoted(missing.path)}.", *steps, closing])
    return Request(text, missing.path, spans, spans == missing.spans)


def _how_to_read(start: int, end: int, rows: list[str]) -> str:
    first, last = start // LINE + 1, -(-end // LINE)
    if all(len(row) <= LONGEST_LINE for row in rows[first - 1 : last]) and not (first == last and start % LINE):
        # 0.20 does not count a last line that has no ending, and refuses to begin there.
        first -= 1 < first == len(rows)
        arguments = f"offset={first}, limit={last - first + 1}"
        return f"Read lines {first} to {last} with read_file ({arguments}), in pages if it stops early."
    if first == last:
        columns = f"{max(start % LINE - OVERLAP, 0) + 1}-{end % LINE or len(rows[first - 1])}"
        return f"Print characters {columns} of line {first} with the terminal (sed and cut), 40000 at most in one call."
    return f"Print lines {first} to {last} with the terminal (sed), 40000 characters at most in one call."


def quoted(name: str) -> str:
    return json.dumps(printable(name, 600), ensure_ascii=False)
