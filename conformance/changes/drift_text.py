"""Drift as release notes, in Markdown. Without its markup, the same lines serve a terminal."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...base.labels import printable
from ...detectors.registry import all_rules
from .change import INTERNAL, SEVERITIES, Change
from .drift import Drift

HEADINGS = {each: each.capitalize() for each in SEVERITIES} | {INTERNAL: "Private names that went or moved"}
NAMES_HEADING = "Importable names that went or moved"
Quote = Callable[[str], str]
Line = tuple[int, str]  # with its depth: 0 for a heading, 1 for a change, 2 for its detail


def as_code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def summary_of(drift: Drift) -> str:
    counts = Counter(first.severity for first, *_ in _told_together(drift.changes) if not _is_a_name(first))
    names = Counter(change.severity == INTERNAL for change in drift.changes if _is_a_name(change))
    tally = ", ".join(f"{counts[each]} {each}" for each in SEVERITIES if each != INTERNAL)
    words = [f"Changes: {tally}."]
    if not drift.changes:
        words = ["No limit, threshold, marker, key or plugin API that was recorded has changed."]
    if names:
        words.append(f"Importable names that went or moved: {names[False]:,} public and {names[True]:,} private.")
    if drift.not_compared:
        words.append(f"Not compared, as one side has no usable recording: {', '.join(drift.not_compared)}.")
    return " ".join(words)


def drift_lines(drift: Drift, quote: Quote) -> Iterator[Line]:
    def shown(value: Any) -> str:
        return quote(printable(str(value), 400)) if value else "nothing"

    groups, sections = _told_together(drift.changes), defaultdict[str, list[Line]](list)
    for group in sorted(groups, key=lambda group: _is_a_name(group[0])):
        if _is_a_name(first := group[0]):
            sections[HEADINGS[INTERNAL] if first.severity == INTERNAL else NAMES_HEADING] += _of_a_module(group, shown)
        else:
            sections[HEADINGS[first.severity]] += _lines_for(group, shown)
    for heading, lines in sections.items():
        yield from [(0, heading), *lines]


def as_markdown(drift: Drift, title: str) -> str:
    leads, lines = ("\n### ", "- ", "  - "), drift_lines(drift, as_code)
    notes = (leads[depth] + text + ("" if depth else "\n") for depth, text in lines)
    return "\n".join([f"## {title}", "", summary_of(drift), *notes]).strip()


def _is_a_name(change: Change) -> bool:
    return change.kind in ("name went", "name moved")


def _told_together(changes: Sequence[Change]) -> list[list[Change]]:
    """Several rules can meet one change, and one result can gain several keys."""
    rules_of = defaultdict(list)
    for change in changes:
        rules_of[change.kind, change.before, change.after].append(change.rule)
    groups = defaultdict[object, list[Change]](list)
    for change in changes:
        if _is_a_name(change):
            key: object = change.where
        elif change.kind.startswith("key"):
            key = change.kind, *rules_of[change.kind, change.before, change.after]
        elif change.kind == "marker reworded":
            key = change.before, change.after
        else:
            key = change if change.rule or (change.before and change.after) else (change.kind, change.where)
        groups[change.severity, key].append(change)
    return list(groups.values())


def _lines_for(group: Sequence[Change], shown: Quote) -> Iterator[Line]:
    first, rules = group[0], list(dict.fromkeys(filter(None, (each.rule for each in group))))
    what = first.kind + f" ({printable(first.where)})" * bool(first.where)
    if first.kind == "threshold moved":
        what += f": from {first.before or 'unknown'} to {first.after or 'unknown'}"
    elif not (first.before and first.after) and not first.kind.startswith(("limit", "format", "marker")):
        what += f": {', '.join(dict.fromkeys(shown(each.before or each.after) for each in group))}"
    if not rules:
        yield 1, what
    else:
        whole = f"; whole up to {first.threshold}" * bool(first.threshold and first.kind != "threshold moved")
        yield 1, what
        yield 2, f"{all_rules()[rules[0]].title} ({', '.join(rules)}{whole})."
    if first.kind == "marker reworded" or (first.before and first.after and first.kind != "threshold moved"):
        yield from [(2, f"before: {shown(first.before)}"), (2, f"after: {shown(first.after)}")]


def _of_a_module(group: Sequence[Change], shown: Quote) -> Iterator[Line]:
    by_fate = defaultdict(list)
    for change in group:
        fate = f"now in {shown(change.after.rpartition('.')[0])}" if change.after else "gone"
        by_fate[fate].append(shown(change.before.rpartition(".")[2]))
    yield 1, f"{shown(group[0].where)}: " + "; ".join(f"{', '.join(names)} {fate}" for fate, names in by_fate.items())
