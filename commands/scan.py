"""`offcuts scan`."""

import argparse

from ..base.labels import command_label, label_of, printable
from ..detectors.findings import Finding
from ..detectors.registry import all_rules
from .shared.history_options import UNSEEN, add_history_options, chosen_rule, source_of
from .shared.output import Output, counted, wrapped

HELP = "list each cut in a state.db or a transcript"


def configure(parser: argparse.ArgumentParser) -> None:
    add_history_options(parser)


def run(options: argparse.Namespace) -> Output:
    source, only_rule = source_of(options), chosen_rule(options)
    playback, findings = source.playback(), []
    lines: list[str] = []
    for session in source.sessions():
        for turn in playback.turns(session):
            chosen = [finding for finding in turn.findings if only_rule in ("", finding.rule)]
            lines += () if options.json else map(_line, chosen)
            findings += [finding.as_json() for finding in chosen]
    closing = wrapped(f"{counted(len(findings), 'finding')}. {source.coverage(playback)} {UNSEEN}")
    return Output("\n".join([*lines, closing]), {"findings": findings, **source.as_json()})


def _line(finding: Finding) -> str:
    place = [printable(finding.session_id, 40), printable(finding.call_id, 40), printable(finding.tool, 40)]
    source = label_of(finding.cut.subject) or command_label(finding.source)
    heading = " · ".join(filter(None, [finding.rule, *place, source]))
    return f"{heading}\n{wrapped(all_rules()[finding.rule].tell(finding.cut), '  ')}"
