"""`offcuts report`."""

import argparse
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from ..base.labels import label_of
from ..detectors.registry import all_rules
from ..history.report import Report, RuleTotals, make_report
from .shared.history_options import UNSEEN, Source, add_history_options, chosen_rule, source_of
from .shared.output import Output, columns, counted, percent, wrapped
from .shared.pages import check_page_path, page, save_page

HELP = "total what your past sessions lost, limit by limit"
ESTIMATE = "Cards are an estimate: the plugin's own policy, with nothing muted and every card delivered."
STYLE = """
section { border-top: 1px solid var(--line); padding: .6rem 0; } section h3 { margin: 0; font-size: 1rem; }
.bars { display: grid; grid-template-columns: 7.5rem 1fr 6rem; gap: .2rem .6rem; align-items: center; margin: .4rem 0; }
.bars > :nth-child(3n) { text-align: right; font-variant-numeric: tabular-nums; }
.track { background: var(--well); height: .7rem; border-radius: 3px; overflow: hidden; }
.track i { display: block; height: 100%; background: var(--bar); } td { overflow-wrap: anywhere; }
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_history_options(parser)
    parser.add_argument("--html", type=Path, metavar="FILE", help="write it as one self-contained page")


def run(options: argparse.Namespace) -> Output:
    return report_on(source_of(options), chosen_rule(options), options.html)


def report_on(source: Source, only_rule: str = "", html: Path | None = None) -> Output:
    title = f"What Hermes cut: {source.period}"
    if html:
        check_page_path(html, page(title, ""))  # before the reading, which may take a minute
    playback = source.playback()
    report = make_report(source.sessions(), playback, only_rule)
    limits = f"{source.coverage(playback)} {ESTIMATE} {UNSEEN}"
    if html:
        text = save_page(html, page(title, "\n".join(_html(report, limits)), STYLE))
    else:
        text = "\n\n".join([f"Offcuts · what was cut: {source.period}", *_paragraphs(report), wrapped(limits)])
    return Output(text, _as_json(report) | source.as_json())


def _overview(report: Report) -> str:
    hits = sum(totals.hits for totals in report.rules.values())
    return (
        f"{counted(hits, 'hit')} in {counted(report.results, 'tool result')} of {counted(report.sessions, 'session')}. "
        f"{report.carded_turns:,} of {counted(report.turns, 'turn')} with tool calls would have had a card."
    )


def _paragraphs(report: Report) -> Iterator[str]:
    yield wrapped(_overview(report))
    for rule_id, totals in report.rules.items():
        facts = [counted(totals.hits, "time") + (f" ({totals.possible:,} only possibly)" if totals.possible else "")]
        facts += [] if totals.median_share is None else [f"the model saw a median {percent(totals.median_share)}"]
        facts.append(f"a follow-up was seen for {percent(totals.followed_up / totals.hits)}")
        rule = all_rules()[rule_id]
        lines = [wrapped(f"{rule_id}: {rule.title}", rest="  "), wrapped(f"{'; '.join(facts)}.", "  ")]
        yield "\n".join([*lines, wrapped(f"Fix: {rule.fix}", "  ")])
    if rows := _session_rows(report):
        yield f"Most affected sessions\n{columns(rows, '  ')}"


def _session_rows(report: Report) -> list[tuple[str, str]]:
    return [
        (label_of(session_id) or "(no id)", f"{counted(hits, 'hit')}, {counted(cards, 'card')}")
        for hits, cards, session_id in report.worst_sessions
    ]


def _html(report: Report, limits: str) -> Iterator[str]:
    yield f"<p>{escape(_overview(report))}</p>"
    most = max((totals.hits for totals in report.rules.values()), default=1)
    for rule_id, totals in report.rules.items():
        rule = all_rules()[rule_id]
        yield f"<section><h3>{escape(rule.title)} <small>{rule_id}</small></h3>"
        yield f"<div class=bars>{_bars(totals, most)}</div>"
        doubt = f"{totals.possible:,} of these are only possible. " if totals.possible else ""
        yield f"<small>{doubt}Fix: {escape(rule.fix)}</small></section>"
    if rows := _session_rows(report):
        cells = "".join(f"<tr><td>{escape(name)}</td><td>{tally}</td></tr>" for name, tally in rows)
        yield f"<h2>Most affected sessions</h2><table>{cells}</table>"
    yield f"<h2>What this cannot show</h2><p>{escape(limits)}</p>"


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


def _as_json(report: Report) -> dict[str, Any]:
    rules = [
        {
            "rule": rule_id,
            "hits": totals.hits,
            "possible": totals.possible,
            "median_share_seen": totals.median_share,
            "followed_up": totals.followed_up,
            "fix": all_rules()[rule_id].fix,
        }
        for rule_id, totals in report.rules.items()
    ]
    worst = [{"session_id": name, "hits": hits, "cards": cards} for hits, cards, name in report.worst_sessions]
    counts = {"sessions": report.sessions, "turns": report.turns, "tool_results": report.results}
    return counts | {"turns_with_a_card": report.carded_turns, "rules": rules, "most_affected": worst}
