"""Drift in words, as Markdown. Without its markup, the same lines serve a terminal."""

import itertools
from collections.abc import Callable, Iterator

from ...base.labels import printable
from ..judging.drift import Change, Drift


def as_code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def drift_lines(drift: Drift, quote: Callable[[str], str]) -> Iterator[tuple[int, str]]:
    """Each line with its depth: 0 for a heading, 1 for a change, 2 for its detail."""
    for rule, changes in itertools.groupby(drift.changes, lambda change: change.rule):
        yield 0, rule or "Plugin API"
        for (kind, where), alike in itertools.groupby(changes, lambda change: (change.kind, change.where)):
            yield from _lines_for(kind + (f" ({where})" if where else ""), list(alike), quote)


def _lines_for(lead: str, changes: list[Change], quote: Callable[[str], str]) -> Iterator[tuple[int, str]]:
    def shown(value: object) -> str:
        return quote(printable(str(value).replace("\n", "\\n"), 400)) if value else "nothing"

    kind = changes[0].kind
    if kind.startswith("limit"):
        yield 1, lead
    elif kind == "threshold moved":
        yield from ((1, f"{lead}: from {each.before or 'unknown'} to {each.after or 'unknown'}") for each in changes)
    elif kind == "marker reworded":
        for change in changes:
            yield from [(1, lead), (2, f"before: {shown(change.before)}"), (2, f"after: {shown(change.after)}")]
    else:
        yield 1, f"{lead}: {', '.join(shown(change.before or change.after) for change in changes)}"


def closing_of(drift: Drift) -> str:
    words = [] if drift.changes else ["No limit, threshold, marker, key or plugin API that was recorded has changed."]
    if drift.not_compared:
        words.append(f"Not compared, as one side has no usable recording: {', '.join(drift.not_compared)}.")
    return " ".join(words)


def as_markdown(drift: Drift, title: str) -> str:
    leads = ("\n### ", "- ", "  - ")
    lines = [leads[depth] + text + ("" if depth else "\n") for depth, text in drift_lines(drift, as_code)]
    return "\n".join([f"## {title}", *lines, "", closing_of(drift)]).strip()
