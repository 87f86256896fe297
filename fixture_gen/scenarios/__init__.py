"""One file a scenario, named after its rule. They are grouped as the rules are."""

import functools
import importlib
from pathlib import Path

from ..scenario import Scenario

FOLDER = Path(__file__).parent


@functools.cache
def all_scenarios() -> dict[str, Scenario]:
    files = sorted(FOLDER.rglob("[!_]*.py"), key=lambda path: path.name)
    files = [path for path in files if path.parent.name != "shared"]
    names = [".".join((__name__, *path.relative_to(FOLDER).with_suffix("").parts)) for path in files]
    return {module.SCENARIO.rule: module.SCENARIO for module in map(importlib.import_module, names)}
