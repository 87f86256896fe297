"""The report as a page. Each limit leads with its fix, and opens to its sessions and their calls."""

import time
from collections.abc import Iterator
from html import escape

from ...base.labels import label_of, printable
from ...detectors.registry import all_rules
from ...history.report import DAY, Report, RuleTotals
from .output import counted, percent

MOST_COLUMNS = 30
STYLE = """
section { border-top: 1px solid var(--line); padding: .6rem 0; } section h3 { margin: 0; font-size: 1rem; }
.bars { display: grid; grid-template-columns: 7.5rem 1fr 6rem; gap: .2rem .6rem; align-items: center; margin: .4rem 0; }
.bars > :nth-child(3n) { text-align: right; font-variant-numeric: tabular-nums; }
.track { background: var(--well); height: .7rem; border-radius: 3px; overflow: hidden; }
.track i { display: block; height: 100%; background: var(--bar); } td { overflow-wrap: anywhere; }
.trend { display: flex; align-items: end; gap: 2px; height: 2.2rem; border-bottom: 1px solid var(--line); }
.trend i { flex: 1; max-width: 2rem; background: var(--bar); }
summary { cursor: pointer; } details details { margin-left: 1rem; } section p { margin: .3rem 0; }
"""


def sections_of(report: Report) -> Iterator[str]:
    most = max((totals.hits for totals in report.rules.values()), default=1)
    days = [day for totals in report.rules.values() for day in totals.days]
    for rule_id, totals in report.rules.items():
        rule = all_rules()[rule_id]
        yield f"<section><h3>{escape(rule.title)} <small>{rule_id}</small></h3>"
        yield f"<p><strong>Fix:</strong> {escape(rule.fix)}</p>"
        yield f"<div class=bars>{_bars(totals, most)}</div>"
        if totals.possible:
            yield f"<small>{totals.possible:,} of these are only possible.</small>"
        if totals.days and min(days) < max(days):
            yield _trend(totals, min(days), max(days))
        yield "<details><summary>The sessions where it bit most</summary>"
        yield from _sessions(totals)
        yield "</details></section>"


def _trend(totals: RuleTotals, first: int, last: int) -> str:
    width = (last - first) // MOST_COLUMNS + 1
    columns = dict.fromkeys(range(first, last + 1, width), 0)
    for day, hits in totals.days.items():
        columns[day - (day - first) % width] += hits
    highest = max(columns.values())
    bars = (
        f'<i style="height:{100 * hits / highest:.0f}%" title="{_date(day)}: {hits:,}"></i>'
        for day, hits in columns.items()
    )
    legend = f"From {_date(first)} to {_date(last)}, {counted(width, 'day')} to a bar. The highest is {highest:,}."
    return f"<div class=trend>{''.join(bars)}</div><small>{legend}</small>"


def _date(day: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(min(max(day, 0), 100_000) * DAY))


def _sessions(totals: RuleTotals) -> Iterator[str]:
    for hits, session_id, calls in totals.worst_sessions:
        rows = "".join(f"<tr>{''.join(f'<td>{escape(printable(cell))}</td>' for cell in call)}</tr>" for call in calls)
        more = f"<small>And {hits - len(calls):,} more.</small>" * (hits > len(calls))
        yield f"<details><summary>{escape(label_of(session_id) or '(no id)')}: {counted(hits, 'hit')}</summary>"
        yield f"<table><tr><th>Call</th><th>Tool</th><th>The model got</th></tr>{rows}</table>{more}</details>"


def _bars(totals: RuleTotals, most: int) -> str:
    followed = totals.followed_up / totals.hits
    bars = [("Times it bit", totals.hits / most, f"{totals.hits:,}"), ("Followed up", followed, percent(followed))]
    if totals.median_share is not None:
        bars.insert(1, ("Median seen", totals.median_share, percent(totals.median_share)))
    return "".join(
        f'<span>{name}</span><span class=track><i style="width:{100 * share:.1f}%"></i></span>'
        f"<span>{escape(value)}</span>"
        for name, share, value in bars
    )
