"""`offcuts matrix`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from ..evidence.verdicts import BuildEvidence, Cell, Evidence, Verdict, load_evidence
from ..evidence.wording import MEANINGS, REPACKAGED, SIGNS, format_rows, shown_as
from .shared.output import Output, coloured, wrapped

HELP = "show each rule's verdict on each build"
COLOUR_OF: dict[str, str] = {Verdict.VERIFIED: "green", Verdict.FAILING: "red", Verdict.ABSENT: "dim"}
KIND_MARKS = {"repackaged": "r", "git": "g", "local": "l"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--html", type=Path, metavar="FILE", help="write a page on which each cell opens its evidence")


def run(options: argparse.Namespace) -> Output:
    evidence = load_evidence()
    failing = any(cell.verdict is Verdict.FAILING for build in evidence.builds for cell in build.cells.values())
    text = _table(evidence)
    if options.html:
        from .shared.matrix_page import matrix_page
        from .shared.pages import save_page

        text = save_page(options.html, matrix_page(evidence))
    return Output(text, {"builds": [build_as_json(build) for build in evidence.builds]}, int(failing))


def build_as_json(build: BuildEvidence) -> dict[str, object]:
    return {
        "version": build.version,
        "kind": build.kind,
        "fingerprint": build.fingerprint,
        "verdicts": {rule: cell.verdict.value for rule, cell in build.cells.items()},
        "reasons": {rule: cell.reason for rule, cell in build.cells.items()},
        "formats": {rule: formats_as_json(cell) for rule, cell in build.cells.items()},
        "partial": [rule for rule, cell in build.cells.items() if cell.partial],
    }


def formats_as_json(cell: Cell) -> dict[str, str]:
    return {name: outcome.verdict.value for name, outcome in cell.formats.items()}


def _table(evidence: Evidence) -> str:
    rules = sorted({rule for build in evidence.builds for rule in build.cells})
    width = max(map(len, rules), default=0)
    # A version is written downwards, so that fourteen builds fit in eighty columns.
    headings = [[*f"{build.version}..".split(".")[:3], KIND_MARKS.get(build.kind, "")] for build in evidence.builds]
    lines = [
        f"{title:>{width}}" + "".join(f"{heading[at][:3]:>3}" for heading in headings).rstrip()
        for at, title in enumerate(("major", "minor", "patch", ""))
    ]
    for rule in rules:
        lines.append(_row(rule, width, [shown_as(build.cells.get(rule)) for build in evidence.builds]))
        lines += [_row(f"  {name}", width, verdicts) for name, verdicts in format_rows(rule, evidence).items()]
    legend = [wrapped(meaning, f"{SIGNS[verdict]} {verdict:9}") for verdict, meaning in MEANINGS.items()]
    return "\n".join([*lines, "", *legend, wrapped(REPACKAGED, "r ")])


def _row(title: str, width: int, verdicts: Sequence[str]) -> str:
    signs = [coloured(SIGNS[verdict], COLOUR_OF.get(verdict, "yellow")) for verdict in verdicts]
    return f"{title[:width]:{width}}" + "".join(f"  {sign}" for sign in signs)
