"""`/limits self-test`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...base.errors import OffcutsError
from ...base.labels import printable
from ...commands.shared.output import columns, counted, wrapped
from ...detectors.registry import all_rules
from ...evidence.standing import CARRIED, VERIFIED, build_with, release_of
from ...evidence.verdicts import Evidence, Verdict
from ...evidence.wording import IN_PART
from ...host.channels import HOOKS_AT_LOADING
from ..store.ledger import Ledger
from ..store.settings import load_settings
from .asking import ISOLATED, Asking


def self_test(asking: Asking, words: Sequence[str]) -> str:
    rows = [("Build", _build(asking)), *_hooks(asking), *_samples(asking), *_health(asking)]
    return "\n".join(["Offcuts · self-test", columns(rows), "", *_standings(asking)])


def _build(asking: Asking) -> str:
    build = asking.runtime.build
    version = f"Hermes {printable(build.version, 40)}" if release_of(build.version) else "Hermes, version unknown"
    shipped = build.shipped
    if build.fingerprint is None:
        return f"{version}. Its source could not be read, so it is not recognised."
    named = f"{version}, source fingerprint {build.fingerprint}"
    if build.local(asking.home):
        return f"{named}: checked on this machine by verify."
    if isinstance(shipped, str):
        return f"{named}: not recognised, as {shipped}."
    if recorded := build_with(shipped, build.fingerprint):
        return f"{named}: the same source as the recorded build {recorded.label}."
    return f"{named}: no recorded build has this source. To check it: {asking.command} verify"


def _hooks(asking: Asking) -> Iterator[tuple[str, str]]:
    connection = asking.runtime.connection
    fired = [f"{hook} ×{connection.fired[hook]}" for hook in connection.hooks if connection.fired[hook]]
    yield "Fired", ", ".join(fired) or "no hook yet, in this process"
    if fired and (quiet := [hook for hook in connection.hooks if not connection.fired[hook]]):
        yield "Not yet", ", ".join(quiet)
    if lacking := [hook for hook in HOOKS_AT_LOADING if hook not in connection.hooks]:
        yield "No hook", ", ".join(lacking)
    if connection.is_isolated:
        yield "Isolated", ISOLATED


def _samples(asking: Asking) -> Iterator[tuple[str, str]]:
    from ...conformance.judging.samples import NO_SAMPLE, fault_on_sample

    shipped = asking.runtime.build.shipped
    if isinstance(shipped, str):
        yield "Samples", "not run: without the evidence, none can be chosen"
        return
    fingerprint = asking.runtime.build.fingerprint
    faults = {
        rule.id: fault_on_sample(rule, _sample_build(shipped, rule.id, fingerprint)) for rule in all_rules().values()
    }
    failed = {rule_id: fault for rule_id, fault in faults.items() if fault}
    yield (
        "Samples",
        f"{len(faults) - len(failed)} of {len(faults)} detectors were right just now on a recorded hit and control",
    )
    for rule_id, fault in failed.items():
        yield "Not run" if fault == NO_SAMPLE else "Wrong", f"{rule_id}: {printable(fault)}"


def _sample_build(shipped: Evidence, rule_id: str, fingerprint: str | None) -> str:
    """This build if the rule is verified on it, or else the newest where it is."""
    builds = [
        each for each in shipped.builds if rule_id in each.cells and each.cells[rule_id].verdict is Verdict.VERIFIED
    ]
    return next(
        (each.version for each in builds if each.fingerprint == fingerprint), builds[-1].version if builds else ""
    )


def _health(asking: Asking) -> Iterator[tuple[str, str]]:
    errors = asking.runtime.observer.dispatcher.errors + asking.runtime.connection.faults
    yield "Errors", ", ".join(f"{name} ×{count}" for name, count in errors.most_common()) or "0 in every rule and hook"
    try:
        ledger = counted(Ledger(asking.home, patience=1).size(), "hit")
        yield (
            "Ledger",
            f"{ledger}; last fault: {fault}" if (fault := asking.runtime.ledger.fault(asking.home)) else ledger,
        )
    except OffcutsError as error:
        yield "Ledger", str(error)
    try:
        settings = load_settings(asking.home)
    except OffcutsError as error:
        yield "Settings", f"{error}. Until then, notes and the sheet are off."
        return
    switches = [f"{name} {'on' if getattr(settings, name) else 'off'}" for name in ("notes", "sheet", "strict")]
    yield "Settings", ", ".join([f"cards {settings.cards}", *switches, f"{len(settings.muted)} muted"])


def _standings(asking: Asking) -> list[str]:
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for rule_id, standing in asking.standings.items():
        groups[standing.in_words, standing.source].append(rule_id)
    lines = []
    for (name, source), rules in sorted(
        groups.items(), key=lambda group: (group[0][0] not in (VERIFIED, IN_PART, CARRIED), group[0])
    ):
        lines += [
            wrapped(f"{name} ({len(rules)}), {printable(source, 400)}:", rest="    "),
            wrapped(", ".join(rules), "  "),
        ]
    return lines
