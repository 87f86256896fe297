"""`offcuts gate`."""

import argparse
from collections.abc import Collection
from pathlib import Path

from ...base.errors import OffcutsError
from ...base.files import write_whole
from ...host.machine import Disk
from ..shared.output import Output, counted, wrapped
from ..verify import BUILD_HELP, add_build_options, chosen_rules
from .diff import notes_on
from .sweep import chosen_tools

HELP = "fail if a Hermes loses more, breaks a format or removes an API, compared with a baseline; for its own CI"
FAIL_ON = ("loss", "format", "api", "untested", "breaking", "additive", "wording", "internal", "none")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_build_options(parser)
    add("--baseline", metavar="BUILD|FILE", help=f"a file that --accept wrote, or {BUILD_HELP}")
    add("--accept", type=Path, metavar="FILE", help="save this build as the baseline, and exit 0")
    add("--fail-on", default="breaking", metavar="KINDS", help=f"a list of {', '.join(FAIL_ON)} (default: breaking)")
    add("--rule", action="append", metavar="ID", help="verify only this rule (repeatable)")
    add("--skip", action="append", metavar="ID", help="leave this rule out (repeatable)")
    add("--tool", action="append", metavar="NAME", help="sweep only this tool (repeatable)")
    add("--markdown", action="store_true", help="print Markdown")
    parser.set_defaults(quick=False)


def run(options: argparse.Namespace) -> Output:
    from ...conformance.changes.profiles import load_profile
    from ...conformance.jobs.gate import examine, gate
    from ...fixture_gen.locate import resolve_build

    kinds, rules, tools = _kinds_in(options.fail_on), chosen_rules(options), chosen_tools(options)
    if not (name := options.baseline) and not options.accept:
        raise OffcutsError("name a --baseline, or make one with --accept FILE")
    if options.accept and options.accept.exists():
        load_profile(options.accept)  # so that nothing else is replaced
    is_a_file = bool(name) and (name.endswith(".json") or _holds_json(Path(name)))
    baseline = load_profile(Path(name)) if is_a_file else None
    earlier = resolve_build(name) if name and not is_a_file else None
    now = examine(resolve_build(options.hermes, options.python), rules, tools)
    baseline = examine(earlier, rules, tools, trust_shipped=True) if earlier else baseline or now
    found = gate(baseline, now)
    notes = notes_on(found, f"From Hermes {baseline.label} to {now.label}", markdown=options.markdown)
    failing = [change for change in found.changes if {change.severity, change.cause} & set(kinds)]
    closing = f"The gate fails, on {counted(len(failing), 'change')}." if failing else "The gate passes."
    if options.accept:
        try:
            write_whole(options.accept.resolve(), now.as_text())
        except OSError as error:
            raise OffcutsError(f"cannot write {options.accept} ({error.strerror})") from error
        failing, closing = [], f"Accepted into {options.accept}."
    unswept = {tool: each["untested"] for tool, each in now.swept.items() if each["untested"]}
    closing = f"Not swept in full: {', '.join(unswept)}. " * bool(unswept) + closing
    return Output(f"{notes.text}\n\n{wrapped(closing)}", notes.data | {"not_swept": unswept}, int(bool(failing)))


def _kinds_in(text: str) -> Collection[str]:
    kinds = [each.strip() for each in text.lower().split(",")]
    if unknown := [each for each in kinds if each not in FAIL_ON]:
        raise OffcutsError(f"--fail-on does not know {unknown[0]!r}; choose from {', '.join(FAIL_ON)}")
    return kinds


def _holds_json(path: Path) -> bool:
    """A file may also be an interpreter or a launcher."""
    return (Disk(Path()).read(str(path.absolute()), 100) or "").lstrip("\ufeff \r\n").startswith("{")
