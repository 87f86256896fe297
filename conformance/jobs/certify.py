"""Checks one plugin on several builds, side by side."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from ...base.errors import OffcutsError
from ...base.labels import printable
from ...base.scratch import scratch_folder
from ...fixture_gen.locate import resolve_build
from ...fixture_gen.rig.sandbox import temp_folder
from ..certify.certificate import UNTESTED, Certificate, OnBuild
from ..certify.checks import Conditions, check_on
from ..certify.claims import add_claims, claims_in
from ..certify.running import RUNNING
from ..certify.sources import Source, find_source


def certify(plugin: str, builds: Sequence[str | None], conditions: Conditions, claims: Path | bool) -> Certificate:
    """`claims` is where they are, or else whether to look for them in the plugin's own tree."""
    workers = int(os.environ.get("OFFCUTS_WORKERS") or min((os.cpu_count() or 1) + 1, 8))
    with scratch_folder(temp_folder(), "offcuts-plugin-") as scratch, ThreadPoolExecutor(workers) as pool:
        source = find_source(plugin, scratch)
        place = claims if isinstance(claims, Path) else source.tree if claims else None
        files = claims_in(place) if place else []
        if isinstance(claims, Path) and not files:
            raise OffcutsError(f"no test in {claims} has the mark hermes_claim")
        jobs = [
            pool.submit(_on_one, name, source, conditions, files, scratch / str(number))
            for number, name in enumerate(builds)
        ]
        try:
            results = [job.result() for job in jobs]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            while wait([job for job in jobs if not job.cancelled()], 0.2).not_done:
                RUNNING.stop_all()
    return Certificate(next((label for label, _ in results if label), plugin), [each for _, each in results])


def _on_one(
    name: str | None, source: Source, conditions: Conditions, claims: Sequence[Path], scratch: Path
) -> tuple[str, OnBuild]:
    try:
        build = resolve_build(name)
    except OffcutsError as error:
        return "", OnBuild(name or "your own", "unknown", UNTESTED, [str(error)])
    scratch.mkdir()
    label, result = check_on(build, source, conditions, scratch)
    if claims and label:
        add_claims(result, claims, name, build, scratch)
    print(f"Hermes {printable(build.version)}: {result.verdict}", file=sys.stderr, flush=True)
    return label, result
