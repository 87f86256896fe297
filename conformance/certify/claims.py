"""Runs a plugin's own claims on one build. A claim is a pytest test with the mark `hermes_claim`."""

import importlib.util
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ...base.errors import OffcutsError
from ...fixture_gen.rig.processes import end_tree
from ...host.builds import Build
from .certificate import BROKEN, UNTESTED, VERDICTS, WORKS, OnBuild
from .running import RUNNING
from .sources import NOT_COPIED

MARK, LOG_VARIABLE = "hermes_claim", "OFFCUTS_CLAIMS"
SECONDS = 1_800
OF_OUTCOME = {"passed": WORKS, "failed": BROKEN, "skipped": UNTESTED}


def claims_in(place: Path) -> list[Path]:
    """The test files that have the mark."""
    found = [place] if place.is_file() else []
    for folder, folders, names in os.walk(place):
        folders[:] = sorted(set(folders) - NOT_COPIED(folder, folders))
        tests = (name for name in sorted(names) if name.startswith("test_") or name.endswith("_test.py"))
        found += [Path(folder, name) for name in tests if name.endswith(".py") and Path(folder, name).is_file()]
    found = [path.resolve() for path in found if f"mark.{MARK}".encode() in path.read_bytes()]
    if found and not importlib.util.find_spec("pytest"):
        raise OffcutsError("this plugin has claims, and they need pytest beside Offcuts; or add --no-claims")
    return found


def add_claims(result: OnBuild, files: Sequence[Path], name: str | None, build: Build, scratch: Path) -> None:
    """`name` is how the user named the build."""
    log, output = scratch / "claims.jsonl", scratch / "pytest.log"
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "-m", MARK, *map(str, files)]
    command += [f"--hermes={name or build.python}", f"--basetemp={scratch / 'pytest'}"]
    environment = os.environ | {LOG_VARIABLE: str(log)}
    with (
        output.open("wb") as printed,
        subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=printed, stderr=printed) as pytest,
        RUNNING.until_done(lambda: end_tree(pytest)),
    ):
        try:
            pytest.wait(SECONDS)
        except subprocess.TimeoutExpired:
            end_tree(pytest)
    for each in map(json.loads, log.read_bytes().splitlines() if log.exists() else ()):
        claim, verdict = each["claim"], OF_OUTCOME[each["outcome"]]
        result.claims[claim] = min(verdict, result.claims.get(claim, WORKS), key=VERDICTS.index)
        if verdict == BROKEN:
            result.verdict = BROKEN
            result.reasons.append(f'the claim "{claim}" failed: {each["cause"]}')
    if pytest.returncode not in (0, 1) or not result.claims:
        said = [line for line in output.read_text("utf-8", "replace").splitlines() if line.startswith(("E ", "ERROR"))]
        result.verdict = min(result.verdict, UNTESTED, key=VERDICTS.index)
        result.reasons.append(f"pytest did not run its claims: {' '.join(said[:2]) or f'status {pytest.returncode}'}")
