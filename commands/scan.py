"""`offcuts scan`."""

import argparse
from pathlib import Path

from ..detectors.findings import Finding
from ..detectors.labels import label_of, printable
from ..detectors.registry import all_rules
from ..history.playback import Playback
from ..history.stored import Reading
from ..history.transcripts import read_transcript
from .output import Output, counted, wrapped

HELP = "list each cut in a transcript"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a JSON transcript of chat messages")


def run(options: argparse.Namespace) -> Output:
    reading, playback = Reading(), Playback(all_rules().values(), [Path.cwd(), options.path.parent])
    lines: list[str] = []
    findings = []
    for session in read_transcript(options.path, reading):
        for turn in playback.turns(session):
            lines += map(_line, turn.findings)
            findings += [finding.as_json() for finding in turn.findings]
    skipped = sum(reading.skipped.values())
    summary = f"{counted(len(findings), 'finding')} in {counted(reading.rows, 'message')}"
    summary += f"; {counted(skipped, 'row')} could not be read" if skipped else ""
    closing = wrapped(f"{summary}. Stored messages do not show what was cut from a request after they were stored.")
    return Output("\n".join([*lines, closing]), {"findings": findings, "rows": reading.rows, "skipped": skipped})


def _line(finding: Finding) -> str:
    place = [printable(finding.session_id, 40), printable(finding.call_id, 40), printable(finding.tool, 40)]
    heading = " · ".join(filter(None, [finding.rule, *place, label_of(finding.cut.subject)]))
    return f"{heading}\n{wrapped(all_rules()[finding.rule].tell(finding.cut), '  ')}"
