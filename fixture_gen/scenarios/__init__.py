"""One file a scenario, named after its rule. Files that start with `_` hold what several of them share."""

import functools
import importlib
from pathlib import Path

from ..scenario import Scenario

FOLDER = Path(__file__).parent


@functools.cache
def all_scenarios() -> dict[str, Scenario]:
    files = sorted(FOLDER.rglob("[!_]*.py"), key=lambda path: path.name)
    names = [".".join((__name__, *path.relative_to(FOLDER).with_suffix("").parts)) for path in files]
    return {module.SCENARIO.rule: module.SCENARIO for module in map(importlib.import_module, names)}
