"""`offcuts diff`."""

import argparse
from dataclasses import asdict

from ..shared.output import Output, wrapped
from ..verify import BUILD_HELP

HELP = "say how limits, markers and the plugin API changed between two builds that were recorded or verified"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="BUILD", help=f"{BUILD_HELP}; or a fingerprint")
    parser.add_argument("after", metavar="BUILD", nargs="?", help="the same (default: your own Hermes)")
    parser.add_argument("--markdown", action="store_true", help="print Markdown")


def run(options: argparse.Namespace) -> Output:
    from ...conformance.judging.drift import Side, drift
    from ...conformance.reports.drift_text import as_markdown, closing_of, drift_lines
    from ..shared.recorded_builds import find_recorded

    before, after = find_recorded(options.before)[0], find_recorded(options.after)[0]
    found = drift(Side(before.label, before.recording_of), Side(after.label, after.recording_of))
    title = f"From Hermes {before.label} to {after.label}"
    lines = [wrapped(text, "  " * depth, "  " * (depth + 1)) for depth, text in drift_lines(found, '"{}"'.format)]
    text = as_markdown(found, title) if options.markdown else "\n".join([title, *lines, wrapped(closing_of(found))])
    return Output(text.strip(), {"changes": list(map(asdict, found.changes)), "not_compared": found.not_compared})
