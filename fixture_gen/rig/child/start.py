"""Run by path with the Hermes's own Python. Loads this folder as a package without putting it on `sys.path`."""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    spec = importlib.util.spec_from_file_location("offcuts_child", Path(__file__).with_name("__init__.py"))
    assert spec is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    importlib.import_module(f"offcuts_child.{sys.argv[1]}").main(sys.argv[2:])
