"""`offcuts show`."""

import argparse

from ..base.errors import OffcutsError
from ..detectors.catalogue import find_limit
from ..detectors.rule import Rule
from .shared.output import Output
from .verify import BUILD_HELP

HELP = "show the recording behind a verdict: the inputs, what the model got, the truth and the findings"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", metavar="RULE", help="a rule's id or alias")
    parser.add_argument("build", metavar="BUILD", help=f"{BUILD_HELP}; a fingerprint; or `local` for your own Hermes")
    parser.add_argument(
        "case", metavar="CASE", nargs="*", default=[], help="a case's name, or part of it, to see at length"
    )


def run(options: argparse.Namespace) -> Output:
    from .shared.recorded_builds import find_recorded
    from .shared.shown_cases import shown_cases

    rule = find_limit(options.rule)
    if not isinstance(rule, Rule):
        raise OffcutsError(f"{rule.id} has no detector, and so no recording; `offcuts explain {rule.id}` says why")
    for recorded in reversed(find_recorded(options.build)):  # the user's own run first
        if recording := recorded.recording_of(rule.id):
            return shown_cases(rule, recorded, recording, " ".join(options.case))
    how = "" if options.build == "local" else f" --hermes {options.build}"
    raise OffcutsError(f"{rule.id} has no recording on {options.build}; run `offcuts verify{how} --rule {rule.id}`")
