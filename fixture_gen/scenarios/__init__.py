"""One file a scenario, named after its rule. Files that start with `_` hold what several of them share."""

import functools
import importlib
from pathlib import Path

from ...detectors.digests import digest_files
from ..scenario import Scenario

FOLDER = Path(__file__).parent


@functools.cache
def all_scenarios() -> dict[str, Scenario]:
    modules = [importlib.import_module(f"{__name__}.{path.stem}") for path in sorted(FOLDER.glob("[!_]*.py"))]
    return {module.SCENARIO.rule: module.SCENARIO for module in modules}


def scenario_digest(scenario: Scenario) -> str:
    """Covers the file and the data that it builds, so an edit to shared code touches only the scenarios it changes."""
    files = FOLDER.glob(f"{scenario.rule.replace('-', '_')}.py")
    return digest_files(FOLDER, files, salt=repr(scenario.cases))
