"""Hermes loads all plugins anew when one is enabled, or a provider seems to be missing, even in the middle of a call.

The guard that is running then goes on, since only it knows the turns, the calls and the files as they were.
"""

import os
import sys
from types import ModuleType
from typing import Any

HOLDER = "offcuts_guard_running"  # a module that Hermes does not drop with the plugin's own


def running() -> dict[tuple[str, str], Any]:
    """Each registration, by its code's folder and its home."""
    found: dict[tuple[str, str], Any] = vars(sys.modules.setdefault(HOLDER, ModuleType(HOLDER))).setdefault("all", {})
    return found


def key_for(home: str) -> tuple[str, str]:
    return os.path.dirname(__file__), home
