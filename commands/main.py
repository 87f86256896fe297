"""The parser behind `offcuts` and `hermes limits`. Exit 0 is success, 1 a failed check, 2 "could not run"."""

import argparse
import importlib
import io
import json
import os
import signal
import sys
import threading
from collections.abc import Iterable, Sequence

from ..base.errors import OffcutsError
from ..base.labels import printable

OWN = ("check", "verify", "tune", "saw", "scan", "report", "audit", "explain", "matrix", "show")
OF_THE_HARNESS = ("certify", "api", "diff", "sweep", "gate")
SUBCOMMANDS = {name: f".{name}" for name in OWN} | {name: f".harness.{name}" for name in OF_THE_HARNESS}


def add_subcommands(
    parser: argparse.ArgumentParser, names: Iterable[str] = SUBCOMMANDS
) -> "argparse._SubParsersAction[argparse.ArgumentParser]":
    subparsers = parser.add_subparsers(metavar="COMMAND")
    for name in names:
        module = importlib.import_module(SUBCOMMANDS[name], __package__)
        subparser = subparsers.add_parser(name, help=module.HELP, description=module.HELP)
        subparser.add_argument("--json", action="store_true", help="print JSON")
        subparser.set_defaults(offcuts_command=module.run)
        module.configure(subparser)
    return subparsers


def execute(options: argparse.Namespace) -> int:
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it, too, ends what we started
    try:
        output = options.offcuts_command(options)
    except OffcutsError as error:
        print(f"offcuts: {printable(str(error), 1000)}", file=sys.stderr)
        return 2
    except MemoryError:
        print("offcuts: there is not enough memory for this input; give a smaller part of it", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\noffcuts: interrupted; nothing was changed", file=sys.stderr)
        return 2
    text = json.dumps(output.data, indent=2) if options.json else output.text
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        print(text, flush=True)
    except BrokenPipeError:
        # Or Python reports the same pipe again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return int(output.status)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="offcuts", description="What Hermes Agent cuts from what its model sees.")
    words = sys.argv[1:] if arguments is None else arguments
    # The other subcommands would only take time to load.
    add_subcommands(parser, words[:1] if words and words[0] in SUBCOMMANDS else SUBCOMMANDS)
    options = parser.parse_args(words)
    if not hasattr(options, "offcuts_command"):
        parser.print_help(sys.stderr)
        return 2
    return execute(options)
