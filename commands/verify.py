"""`offcuts verify`."""

import argparse
import itertools
import sys
import tempfile
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..base.errors import OffcutsError
from ..base.labels import printable
from ..detectors.catalogue import find_limit
from ..detectors.registry import all_rules
from ..detectors.rule import Rule
from ..evidence.local import local_folder
from ..evidence.standing import nearest_build
from ..evidence.verdicts import BuildEvidence, Verdict, load_evidence
from ..host.homes import current_home
from .matrix import build_as_json
from .shared.output import Output, counted, wrapped

HELP = "prove the rules on one Hermes, by default your own; it runs in a sandbox and spends no tokens"
BUILD_HELP = "a pinned version, NAME==VERSION, git:URL@REF, or the path of a checkout, an environment or an interpreter"
COLUMN, MOST_LINES = 37, 14


def add_build_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hermes", metavar="BUILD", help=f"{BUILD_HELP} (default: your own)")
    parser.add_argument(
        "--python", type=Path, metavar="PATH", help="the interpreter for a checkout whose venv is elsewhere"
    )


def configure(parser: argparse.ArgumentParser) -> None:
    add_build_options(parser)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--quick", action="store_true", help="only the rules that read tool results")
    choice.add_argument("--rule", action="append", metavar="ID", help="only this rule (repeatable)")
    parser.add_argument("--skip", action="append", metavar="ID", help="leave this rule out (repeatable)")
    parser.add_argument("--verbose", action="store_true", help="show each case, and what Hermes printed if it broke")
    parser.add_argument("--keep-sandbox", action="store_true", help="keep a copy of the sandbox after each case")


def run(options: argparse.Namespace) -> Output:
    from ..conformance.jobs.verify import verify
    from ..fixture_gen.locate import resolve_build
    from ..fixture_gen.rig.sandbox import temp_folder

    rule_ids, home = chosen_rules(options), current_home()
    build = resolve_build(options.hermes, options.python)
    print(f"Checking Hermes {printable(build.version)} at {printable(str(build.source))}", file=sys.stderr, flush=True)
    kept = Path(tempfile.mkdtemp(prefix="offcuts-kept-", dir=temp_folder())) if options.keep_sandbox else None
    if kept:
        print(f"The sandboxes are kept in {printable(str(kept))}; delete it when you are done", file=sys.stderr)
    evidence = verify(build, rule_ids, home, verbose=options.verbose, keep_in=kept)
    folder = local_folder(home, build.fingerprint)
    verdicts = {cell.verdict for cell in evidence.cells.values()}
    status = 2 if verdicts == {Verdict.UNTESTED} else int(Verdict.FAILING in verdicts)
    more = {"folder": str(folder), "untested": _untested(evidence), "sandbox": kept and str(kept)}
    return Output("\n".join(_report(evidence, folder)), build_as_json(evidence) | more, status)


def chosen_rules(options: argparse.Namespace) -> list[str]:
    rules = all_rules().values()
    quick = [rule for rule in rules if rule.reads_results_only]
    wanted = _rule_ids(options.rule or ()) or [rule.id for rule in (quick if options.quick else rules)]
    skipped = _rule_ids(options.skip or ())
    if chosen := [rule_id for rule_id in wanted if rule_id not in skipped]:
        return chosen
    raise OffcutsError("--skip leaves no rule to verify")


def _rule_ids(names: Iterable[str]) -> list[str]:
    limits = [find_limit(name) for name in names]
    if undetected := [limit.id for limit in limits if not isinstance(limit, Rule)]:
        raise OffcutsError(f"{undetected[0]} has no detector; `offcuts explain {undetected[0]}` says why")
    return list(dict.fromkeys(limit.id for limit in limits))


def _untested(build: BuildEvidence) -> dict[str, dict[str, str]]:
    """By rule, each format that is untested, with its cause."""
    causes = {
        rule_id: {name: reason for name, (verdict, reason) in cell.formats.items() if verdict is Verdict.UNTESTED}
        for rule_id, cell in build.cells.items()
    }
    return {rule_id: formats for rule_id, formats in causes.items() if formats}


def _report(build: BuildEvidence, folder: Path) -> Iterator[str]:
    counts = Counter(cell.verdict for cell in build.cells.values())
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    yield wrapped(f"Hermes {printable(build.label)}, fingerprint {build.fingerprint}: {tally}.")
    for verdict in (Verdict.VERIFIED, Verdict.ABSENT):
        if rules := [rule_id for rule_id, cell in build.cells.items() if cell.verdict is verdict]:
            yield wrapped(", ".join(rules), f"{verdict}: ", "  ")
    if partial := [rule_id for rule_id, cell in build.cells.items() if cell.partial]:
        yield wrapped(", ".join(partial), "of the verified, only in some formats: ", "  ")
    for rule_id, cell in build.cells.items():
        if cell.verdict in (Verdict.BLIND, Verdict.FAILING):
            yield wrapped(f"{rule_id}: {printable(cell.reason, 600)}", f"{cell.verdict}: ", "  ")
        if cell.verdict is Verdict.FAILING:
            yield from _side_by_side(rule_id, build, folder)
            yield f"  The recording holds nothing of yours, and can be shared:\n  {folder / rule_id}.json"
    yield from _untested_lines(build)
    if counts[Verdict.UNTESTED] == len(build.cells):
        yield wrapped("No rule was judged. Run it again with --verbose or --keep-sandbox to see more.")
    else:
        yield wrapped("The evidence is saved; /limits self-test shows it on this build.")


def _untested_lines(build: BuildEvidence) -> Iterator[str]:
    untested = _untested(build)
    by_cause: dict[str, list[str]] = {}
    for rule_id, formats in untested.items():
        for cause in dict.fromkeys(formats.values()):
            names = [name for name, each in formats.items() if each == cause]
            is_whole = len(names) == len(build.cells[rule_id].formats)
            by_cause.setdefault(cause, []).append(rule_id if is_whole else f"{rule_id} ({', '.join(names)})")
    for cause, rules in by_cause.items():
        yield wrapped(f"{', '.join(rules)}: {printable(cause, 600)}", "untested: ", "  ")
    if untested:
        wholly = sum(len(formats) == len(build.cells[rule_id].formats) for rule_id, formats in untested.items())
        formats_in_all = counted(sum(len(cell.formats) for cell in build.cells.values()), "format")
        shares = {"all": wholly, "a part": len(untested) - wholly}
        rules_hit = " and ".join(f"{share} of {counted(count, 'rule')}" for share, count in shares.items() if count)
        yield wrapped(f"Untested: {sum(map(len, untested.values()))} of {formats_in_all}, which is {rules_hit}.")


def _side_by_side(rule_id: str, build: BuildEvidence, folder: Path) -> Iterator[str]:
    from ..conformance.jobs.verify import local_recording
    from ..conformance.judging.shapes import example_of
    from ..fixture_gen.scenarios import all_scenarios
    from ..fixture_gen.storage.recordings import load_recordings

    shipped, formats = load_evidence(), all_scenarios()[rule_id].formats
    proved = [
        each for each in shipped.builds if rule_id in each.cells and each.cells[rule_id].verdict is Verdict.VERIFIED
    ]
    known, actual = nearest_build(shipped._replace(builds=proved), build.version), local_recording(folder, rule_id)
    if not known or not actual:
        return
    form = next((form for form in formats if build.cells[rule_id].reason.startswith(f"{form.name}:")), formats[0])
    if not (expected := load_recordings(rule_id, only=known.version).get(known.version)):
        return
    left, right = (_column(example_of(form, recording) or "(nothing was lost)") for recording in (expected, actual))
    rows = [(f"expected, as on {known.label}"[:COLUMN], "actual"), ("─" * COLUMN,) * 2]
    for one, other in [*rows, *itertools.zip_longest(left, right, fillvalue="")]:
        yield f"  {one:{COLUMN}} │ {other}".rstrip()


def _column(example: str) -> list[str]:
    lines = textwrap.wrap(printable(example.replace("\n", "\\n"), 4_000), COLUMN)
    return lines if len(lines) <= MOST_LINES else [*lines[: MOST_LINES - 4], "…", *lines[-3:]]
