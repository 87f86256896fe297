"""`offcuts api`."""

import argparse
import itertools

from ..shared.output import Output, wrapped

HELP = "say since and until which build a hook, an argument, a ctx method or an importable name exists"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="such as post_tool_call, turn_id or tools.approval")


def run(options: argparse.Namespace) -> Output:
    from ...conformance.changes.api_listing import METHOD, TITLES, entries_in, look_up, rows_of
    from ...conformance.changes.plugin_api import FIRING, MODULE, NAME, shipped_apis

    apis = shipped_apis()
    entries = look_up(options.name, apis) if options.name else entries_in(apis)
    titles = TITLES | {FIRING: "Fired in an ordinary session", MODULE: "Modules", NAME: "Importable names"}
    lines = []
    for kind, alike in itertools.groupby(entries, lambda entry: entry.kind):
        lines.append(titles[kind])
        for owner, span, names in rows_of(list(alike), list(apis)):
            lines.append(wrapped(f"{', '.join(filter(None, [owner, span]))}: {', '.join(names)}", "  ", "      "))
    closing = wrapped(f"The builds run from {next(iter(apis))} to {next(reversed(apis))}. {METHOD}")
    return Output("\n".join([*lines, "", closing]), {"names": [entry._asdict() for entry in entries]})
