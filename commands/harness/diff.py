"""`offcuts diff`."""

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING

from ..shared.output import Output, wrapped
from ..verify import BUILD_HELP

if TYPE_CHECKING:
    from ...conformance.changes.drift import Drift

HELP = "say how limits, markers and the plugin API changed between two builds that were recorded or verified"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="BUILD", help=f"{BUILD_HELP}; or a fingerprint")
    parser.add_argument("after", metavar="BUILD", nargs="?", help="the same (default: your own Hermes)")
    parser.add_argument("--markdown", action="store_true", help="print Markdown")


def run(options: argparse.Namespace) -> Output:
    from ...conformance.changes.drift import drift
    from ..shared.recorded_builds import find_recorded

    before, after = (find_recorded(name)[0].as_side(name) for name in (options.before, options.after))
    return notes_on(drift(before, after), f"From Hermes {before.label} to {after.label}", markdown=options.markdown)


def notes_on(found: "Drift", title: str, *, markdown: bool) -> Output:
    from ...conformance.changes.drift_text import as_markdown, drift_lines, summary_of

    leads, lines = ("", "• ", "    "), drift_lines(found, '"{}"'.format)
    notes = ("\n" * (not depth) + wrapped(text, leads[depth], "  " * (2 * depth - 1)) for depth, text in lines)
    text = as_markdown(found, title) if markdown else "\n".join([title, "", wrapped(summary_of(found)), *notes])
    return Output(text.strip(), {"changes": list(map(asdict, found.changes)), "not_compared": found.not_compared})
