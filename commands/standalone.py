"""Run by path. Starts `offcuts` from a plugin's folder, which has any name and is on no `sys.path`."""

import importlib
import importlib.machinery
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    spec = importlib.machinery.ModuleSpec("offcuts", None, is_package=True)
    spec.submodule_search_locations = [str(Path(__file__).parents[1])]
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.exit(importlib.import_module("offcuts.commands.main").main())
