"""Verifies and sweeps a build, and compares it with a baseline."""

import itertools
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...base.labels import printable
from ...base.scratch import scratch_folder
from ...detectors.registry import all_rules
from ...evidence.local import local_folder
from ...evidence.standing import build_with
from ...evidence.verdicts import Verdict, load_evidence
from ...fixture_gen.rig.sandbox import temp_folder
from ...fixture_gen.storage.recordings import load_recordings
from ...host.builds import Build
from ..changes.change import BROKEN_FORMAT, LOSS, UNTESTED, Change, ranked
from ..changes.drift import Drift, compared
from ..changes.plugin_api import record_api, shipped_apis
from ..changes.profiles import Profile, Side, profile_of
from .sweep import swept
from .verify import local_recording, verify

LACKS_AN_EXTRA = "lacks the package"  # which is a matter of the install, and not of the tree
LEAST_LOSS = 250  # characters; less comes of a marker that grew or shrank


def examine(build: Build, rules: Sequence[str], tools: Sequence[str], *, trust_shipped: bool = False) -> Profile:
    """It leaves nothing in the user's profile."""
    print(f"Checking Hermes {printable(build.version)} at {printable(str(build.source))}", file=sys.stderr, flush=True)
    if trust_shipped and (pinned := build_with(load_evidence(), build.fingerprint)):
        version = pinned.version
        side = Side(pinned.label, lambda name: load_recordings(name, only=version).get(version), None, pinned)
        profile = profile_of(side)
        profile.api = shipped_apis()[version]
    else:
        with scratch_folder(temp_folder(), "offcuts-gate-") as home:
            profile = _verified(build, rules, home)
    profile.swept = swept(build, tools)
    return profile


def _verified(build: Build, rules: Sequence[str], home: Path) -> Profile:
    evidence, folder = verify(build, rules, home), local_folder(home, build.fingerprint)
    label = f"{build.version} {build.fingerprint[:8]}"
    return profile_of(Side(label, lambda name: local_recording(folder, name), record_api(build), evidence))


def gate(baseline: Profile, now: Profile) -> Drift:
    found = compared(baseline, now, *_verdict_changes(baseline, now), *_sweep_changes(baseline.swept, now.swept))
    return Drift(found.changes, [rule for rule in found.not_compared if rule in now.verdicts])


def _verdict_changes(baseline: Profile, now: Profile) -> Iterator[Change]:
    for rule_id in (rule_id for rule_id in all_rules() if rule_id in now.verdicts):
        told = set()
        for name, (verdict, reason) in now.verdicts[rule_id].items():
            before = baseline.verdicts.get(rule_id, {}).get(name, [Verdict.UNTESTED])[0]
            if verdict == before or verdict in told or LACKS_AN_EXTRA in reason:
                continue
            told.add(verdict)
            if verdict == Verdict.UNTESTED:
                yield Change(rule_id, "rule became untested", before, reason, name, **ranked(UNTESTED))
            elif verdict == Verdict.FAILING or (verdict, before) == (Verdict.BLIND, Verdict.VERIFIED):
                yield Change(rule_id, "format broke", before, f"{verdict}: {reason}", name, **ranked(BROKEN_FORMAT))


def _sweep_changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[Change]:
    """One for each tool. A cut that hides behind a known one still shortens what arrives, or moves its end."""
    for tool, now in after.items():
        earlier = before.get(tool, {"untested": "", "cases": {}})
        if now["untested"] and len(now["cases"]) < len(earlier["cases"]):
            yield Change(None, "tool became untested", "swept", now["untested"], tool, **ranked(UNTESTED))
        worse = (
            (name, earlier["cases"].get(name), case)
            for name, case in now["cases"].items()
            if _is_worse(earlier["cases"].get(name), case)
        )
        for name, old, new in itertools.islice(sorted(worse, key=lambda each: bool(each[2]["explained_by"])), 1):
            kind = "a known limit takes more" if new["explained_by"] else "new silent loss"
            yield Change(None, kind, _got(name, old) if old else "not swept", _got(name, new), tool, **ranked(LOSS))


def _is_worse(old: Mapping[str, Any] | None, new: Mapping[str, Any]) -> bool:
    if not old:
        return bool(new["seen"] < new["size"] and not new["explained_by"])
    least = 1 if old["seen"] == old["size"] else LEAST_LOSS
    return bool(old["seen"] - new["seen"] >= least or old["reach"] - new["reach"] >= LEAST_LOSS)


def _got(name: str, case: Mapping[str, Any]) -> str:
    return f"of {name}, the model got {case['seen']:,}, up to char {case['reach']:,}"
