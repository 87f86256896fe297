"""Adopts a new release: pin, record, judge, regenerate, and print the drift as a pull request's text."""

import argparse
import sys
from collections import Counter
from collections.abc import Mapping, Sequence

from packaging.version import Version

from ...base.files import write_whole
from ...evidence.verdicts import BuildEvidence, Verdict
from ...fixture_gen.builds.pinning import make_pin, render_pin
from ...fixture_gen.builds.pins import PINS_FILE, Pin, load_pins
from ...fixture_gen.builds.upstream import THIRD_PARTY
from ...fixture_gen.rig.smoke import SMOKE
from ...fixture_gen.scenarios import all_scenarios
from ...fixture_gen.storage.recordings import load_recordings
from ..changes.drift import drift
from ..changes.drift_text import as_markdown
from ..changes.plugin_api import Api
from ..changes.profiles import Side
from ..judging.matrix import Recordings, judge_matrix
from .regenerate import as_job, record_into, with_apis_of, write_generated


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nox -s repin --", description=__doc__)
    parser.add_argument("build", metavar="BUILD", help="a version on PyPI, NAME==VERSION or git:URL@REF")
    parser.add_argument("--keep-failing", action="store_true", help="write everything even so, to mend a rule against")
    options = parser.parse_args(arguments)
    return as_job("repin", lambda: repin(options.build, keep_failing=options.keep_failing))


def repin(name: str, *, keep_failing: bool) -> int:
    earlier = load_pins()
    pin = make_pin(name, earlier)
    pins = sorted([*earlier, pin], key=lambda each: Version(each.version))
    recordings = {rule_id: load_recordings(rule_id) for rule_id in (SMOKE.rule, *all_scenarios())}
    plan = {pin.version: list(all_scenarios().values())}
    untested = record_into(recordings, [pin], plan, isolated=False, tolerant=True)
    evidence = judge_matrix(pins, recordings, untested)
    build = next(each for each in evidence.builds if each.version == pin.version)
    apis = with_apis_of([pin])
    print(_pull_request(build, pins[pins.index(pin) - 1 if pins[0] is not pin else 1], recordings, apis))
    # Every rule needs a recording of each official build, so there one that did not run is as bad as one that failed.
    bad = (Verdict.FAILING,) if pin.kind == THIRD_PARTY else (Verdict.FAILING, Verdict.UNTESTED)
    broken = [rule_id for rule_id, cell in build.cells.items() if cell.verdict in bad]
    if broken and not keep_failing:
        advice = "Nothing was written; add --keep-failing to keep the recordings and mend it"
        print(f"\nrepin: stopped, as {broken[0]} broke: {build.cells[broken[0]].reason}. {advice}.", file=sys.stderr)
        return 1
    write_generated(pins, recordings, evidence, recordings, apis)
    write_whole(PINS_FILE, PINS_FILE.read_text(encoding="utf-8") + render_pin(pin))
    return int(bool(broken))


def _pull_request(build: BuildEvidence, previous: Pin, recordings: Recordings, apis: Mapping[str, Api]) -> str:
    def side(version: str) -> Side:
        return Side(version, lambda name: recordings[name].get(version), apis.get(version))

    counts = Counter(cell.verdict for cell in build.cells.values())
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    attention = [
        f"- `{rule_id}` is {cell.verdict}: {cell.reason}"
        for rule_id, cell in build.cells.items()
        if cell.verdict in (Verdict.FAILING, Verdict.UNTESTED)
    ]
    since = previous.version + (" (repackaged)" if previous.kind == THIRD_PARTY else "")
    changes = as_markdown(drift(side(previous.version), side(build.version)), f"Changes since {since}")
    summary = f"Fingerprint `{build.fingerprint}`: {tally}."
    return "\n\n".join(filter(None, [f"# Pin Hermes {build.label}", summary, "\n".join(attention), changes]))


if __name__ == "__main__":
    sys.exit(main())
