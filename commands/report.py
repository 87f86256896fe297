"""`offcuts report`."""

import argparse
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from ..base.labels import label_of
from ..detectors.registry import all_rules
from ..history.report import Report, make_report
from ..history.tallies import tally_of
from .shared import second_reader
from .shared.history_options import UNSEEN, Source, add_history_options, chosen_rule, source_of
from .shared.output import Output, columns, counted, percent, wrapped
from .shared.pages import check_page_path, page, save_page
from .shared.report_page import STYLE, sections_of

HELP = "total what your past sessions lost, limit by limit"
ESTIMATE = "Cards are an estimate: the plugin's own policy, leaving out what each turn was about."


def configure(parser: argparse.ArgumentParser) -> None:
    add_history_options(parser)
    parser.add_argument("--html", type=Path, metavar="FILE", help="write it as one self-contained page")
    parser.add_argument(second_reader.FLAG, action="store_true", help=argparse.SUPPRESS)


def run(options: argparse.Namespace) -> Output:
    source, only_rule = source_of(options), chosen_rule(options)
    if options.from_the_end:
        second_reader.print_from_the_end(source, only_rule)
        return Output("", {})
    return report_on(source, only_rule, options.html, from_both_ends=second_reader.is_worth_it(source))


def report_on(source: Source, only_rule: str = "", html: Path | None = None, *, from_both_ends: bool = False) -> Output:
    title = f"What Hermes cut: {source.period}"
    if html:
        check_page_path(html, page(title, ""))  # before the reading, which may take a minute
    if from_both_ends:
        with second_reader.SecondReader(source, only_rule) as both:  # it starts while this process loads the rules
            report = make_report(both.tallies(playback := source.playback()))
    else:
        playback = source.playback()
        report = make_report(tally_of(session, playback, only_rule) for session in source.sessions())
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
    yield from sections_of(report)
    if rows := _session_rows(report):
        cells = "".join(f"<tr><td>{escape(name)}</td><td>{tally}</td></tr>" for name, tally in rows)
        yield f"<h2>Most affected sessions</h2><table>{cells}</table>"
    yield f"<h2>What this cannot show</h2><p>{escape(limits)}</p>"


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
