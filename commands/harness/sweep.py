"""`offcuts sweep`."""

import argparse
import itertools
from dataclasses import asdict

from ...base.errors import OffcutsError
from ...base.labels import printable
from ..shared.output import Output, counted, wrapped
from ..verify import add_build_options

HELP = "drive each text-returning tool over growing inputs, and report losses that nothing accounts for"


def configure(parser: argparse.ArgumentParser) -> None:
    add_build_options(parser)
    parser.add_argument("--tool", action="append", metavar="NAME", help="only this tool (repeatable)")


def chosen_tools(options: argparse.Namespace) -> list[str]:
    from ...conformance.changes.swept_tools import TOOLS

    if unknown := [tool for tool in options.tool or () if tool not in TOOLS]:
        raise OffcutsError(f"the sweep cannot drive {unknown[0]!r}; choose from {', '.join(TOOLS)}")
    return list(dict.fromkeys(options.tool or TOOLS))


def run(options: argparse.Namespace) -> Output:
    from ...conformance.jobs.sweep import sweep
    from ...fixture_gen.locate import resolve_build

    tools = chosen_tools(options)
    losses, untested, cases = sweep(resolve_build(options.hermes, options.python), tools)
    unexplained = [loss for loss in losses if not loss.explained_by]
    lines = []
    for (tool, shape), group in itertools.groupby(unexplained, lambda loss: (loss.tool, loss.shape)):
        sizes = ", ".join(f"{loss.seen:,} of {loss.size:,}" for loss in group)
        lines.append(wrapped(f"{tool}, {shape}: the model got {sizes} chars, and nothing accounts for it.", "• "))
    lines += [wrapped(f"{tool} was not swept in full: {printable(cause, 600)}") for tool, cause in untested.items()]
    lines.append(f"{counted(cases, 'case')}, {len(losses)} with a loss, {len(unexplained)} unaccounted for.")
    data = {"cases": cases, "losses": list(map(asdict, losses)), "untested": list(untested), "reasons": untested}
    swept_nothing = len(untested) == len(tools) and not losses
    return Output("\n".join(lines), data, 2 if swept_nothing else int(bool(unexplained)))
