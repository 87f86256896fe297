"""The main job: install, record, judge, and rewrite the fixtures, the evidence and FORMATS.md."""

import argparse
import signal
import sys
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ...base.errors import OffcutsError
from ...base.files import write_whole
from ...detectors.registry import all_rules
from ...evidence.verdicts import SHIPPED, Evidence, Verdict, render_evidence
from ...fixture_gen.builds.installs import install, install_folder
from ...fixture_gen.builds.pins import Pin, load_pins, select_pins
from ...fixture_gen.rig.causes import missing_program
from ...fixture_gen.rig.recorder import record
from ...fixture_gen.rig.smoke import SMOKE
from ...fixture_gen.scenario import Scenario
from ...fixture_gen.scenarios import all_scenarios
from ...fixture_gen.storage.carry_over import carry_over
from ...fixture_gen.storage.recordings import FIXTURES, Recording, load_recordings, recordings_file, render_recordings
from ...host.builds import Build
from ..changes.api_listing import render_api_page
from ..changes.plugin_api import SHIPPED_API, Api, packed, record_api, shipped_apis
from ..judging.matrix import Recordings, current_builds, judge_matrix
from ..reports.formats_page import GENERATED, TOPIC_PAGES, render_formats
from ..reports.manifests import render_manifests

Untested = dict[tuple[str, str], str]


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nox -s regen-fixtures --", description=__doc__)
    parser.add_argument("builds", nargs="*", metavar="BUILD", help="pinned versions (default: the official releases)")
    parser.add_argument("--all", action="store_true", help="add the repackaged builds, a third party's copies")
    parser.add_argument("--force", action="store_true", help="record again even what is up to date")
    parser.add_argument("--rule", action="append", metavar="ID", help="record only this rule's scenario (repeatable)")
    parser.add_argument("--isolated", action="store_true", help="one interpreter a case: slow, and must change nothing")
    options = parser.parse_args(arguments)
    return as_job("regen-fixtures", lambda: regenerate(options))


def as_job(name: str, job: Callable[[], int]) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return job()
    except OffcutsError as error:
        print(f"\n{name}: {error}. Nothing was overwritten.", file=sys.stderr)
    except KeyboardInterrupt:
        print(f"\n{name}: interrupted. Nothing was overwritten.", file=sys.stderr)
    return 2


def regenerate(options: argparse.Namespace) -> int:
    pins = load_pins()
    chosen, scenarios = select_pins(pins, options.builds, repackaged=options.all), _choose_scenarios(options.rule)
    recordings = {name: load_recordings(name) for name in (SMOKE.rule, *all_scenarios())}
    untested: Untested = {
        (each.rule, pin.version): reason for each in scenarios if (reason := missing_program(each)) for pin in chosen
    }
    current = {each.rule: current_builds(each, chosen, recordings[each.rule]) for each in scenarios}
    plan = {
        pin.version: [
            each
            for each in scenarios
            if (each.rule, pin.version) not in untested and (options.force or pin.version not in current[each.rule])
        ]
        for pin in chosen
    }
    to_run = [pin for pin in chosen if plan[pin.version]]
    untested |= record_into(recordings, to_run, plan, isolated=options.isolated, afresh=options.force)
    evidence = judge_matrix(pins, recordings, untested)
    recorded = {each.rule for scenarios in plan.values() for each in scenarios}
    apis = with_apis_of(
        [pin for pin in chosen if pin.version not in shipped_apis() or (options.force and not options.rule)]
    )
    changed = write_generated(pins, recordings, evidence, recorded | ({SMOKE.rule} if recorded else set()), apis)
    _report(scenarios, plan, untested, evidence, changed, options.rule or list(all_rules()))
    return int(any(cell.verdict is Verdict.FAILING for build in evidence.builds for cell in build.cells.values()))


def _choose_scenarios(rule_ids: Sequence[str] | None) -> list[Scenario]:
    scenarios = all_scenarios()
    if unknown := [rule_id for rule_id in rule_ids or () if rule_id not in scenarios]:
        raise OffcutsError(f"no scenario is named {unknown[0]!r}; choose from {', '.join(scenarios)}")
    if lonely := sorted(scenarios.keys() ^ all_rules().keys()):
        raise OffcutsError(f"{lonely[0]} needs both a file in detectors/rules and one in fixture_gen/scenarios")
    return [SMOKE, *(scenarios[rule_id] for rule_id in dict.fromkeys(rule_ids or scenarios))]


def record_into(
    recordings: dict[str, dict[str, Recording]],
    pins: Sequence[Pin],
    plan: Mapping[str, Sequence[Scenario]],
    *,
    isolated: bool,
    tolerant: bool = False,
    afresh: bool = True,
) -> Untested:
    """Only whole recordings are shipped. Unless `tolerant`, a case that does not run as scripted is an error."""
    builds: dict[Build, Pin] = {}
    for number, pin in enumerate(pins, 1):
        if not install_folder(pin).exists():
            print(f"Installing Hermes {pin.version} ({pin.kind}), {number} of {len(pins)}", file=sys.stderr)
        builds[install(pin)] = pin
    untested: Untested = {}
    kept = {} if afresh else {build: _still_good(recordings, pin, plan[pin.version]) for build, pin in builds.items()}
    for build, recorded in record({build: plan[build.version] for build in builds}, kept, isolated=isolated).items():
        if recorded.faults and not tolerant:
            more = f" ({len(recorded.faults) - 1} more went wrong)" if recorded.faults[1:] else ""
            raise OffcutsError(recorded.faults[0] + more)
        for name, recording in recorded.recordings.items():
            if not recording.unrun:
                recordings[name][build.version] = replace(recording, pin=builds[build].digest)
        untested |= {(name, build.version): reason for name, reason in recorded.untested.items()}
    return untested


def with_apis_of(pins: Sequence[Pin]) -> dict[str, Api]:
    with ThreadPoolExecutor(2) as pool:
        recorded = pool.map(record_api, [install(pin) for pin in pins])
        return shipped_apis() | dict(zip((pin.version for pin in pins), recorded, strict=True))


def _still_good(recordings: Recordings, pin: Pin, scenarios: Sequence[Scenario]) -> dict[str, Recording]:
    """Of each scenario, the cases that were recorded on this pin and have not changed since."""
    return {
        each.rule: carry_over(each, recording, in_full=True)
        for each in scenarios
        if each is not SMOKE and (recording := recordings[each.rule].get(pin.version)) and recording.pin == pin.digest
    }


def write_generated(
    pins: Sequence[Pin], recordings: Recordings, evidence: Evidence, recorded: Collection[str], apis: Mapping[str, Api]
) -> list[Path]:
    """Everything is rendered first, so that the files change together or not at all."""
    pinned = {
        name: {pin.version: each[pin.version] for pin in pins if pin.version in each}
        for name, each in recordings.items()
    }
    texts = {
        recordings_file(name): render_recordings(each)
        for name, each in pinned.items()
        if each and (name in recorded or each.keys() != recordings[name].keys())
    }
    texts |= {SHIPPED: render_evidence(evidence), **render_formats(evidence, recordings), **render_manifests()}
    apis = {pin.version: apis[pin.version] for pin in pins if pin.version in apis}
    texts |= render_api_page(apis, GENERATED)
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, signal.SIG_IGN)
    unused = [path for path in FIXTURES.glob("*.json") if not pinned.get(path.stem)]
    unused += [path for path in TOPIC_PAGES.glob("*.md") if path not in texts]
    for path in unused:
        path.unlink()
    if apis != shipped_apis():  # two versions of zlib need not give the same bytes
        write_whole(SHIPPED_API, packed(apis))
        unused.append(SHIPPED_API)
    return unused + [path for path, text in texts.items() if write_whole(path, text)]


def _report(
    scenarios: Sequence[Scenario],
    plan: Mapping[str, Sequence[Scenario]],
    untested: Untested,
    evidence: Evidence,
    changed: Sequence[Path],
    rule_ids: Sequence[str],
) -> None:
    for scenario in scenarios:
        skipped = {reason for (name, _), reason in untested.items() if name == scenario.rule}
        ran = [build for build in plan if scenario in plan[build] and (scenario.rule, build) not in untested]
        line = f"recorded on {len(ran)} of {len(plan)} builds" if ran else "kept"
        print(f"{scenario.rule}: {line}" + "".join(f"; untested here, as {reason}" for reason in skipped))
    for build in evidence.builds:
        for rule_id, cell in build.cells.items():
            worth_a_line = cell.verdict is Verdict.UNTESTED and build.version in plan and rule_id in rule_ids
            if cell.verdict is Verdict.FAILING or worth_a_line:
                print(f"{cell.verdict}: {rule_id} on {build.label}: {cell.reason}")
    counts = Counter(cell.verdict for build in evidence.builds for cell in build.cells.values())
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()), f"({len(changed)} files changed)")


if __name__ == "__main__":
    sys.exit(main())
