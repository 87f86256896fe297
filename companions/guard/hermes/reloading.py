"""One guard watches a home and its profiles in this process, however often Hermes loads the plugin.

Hermes loads it for each profile that a gateway serves, and anew when a plugin is enabled or a provider seems to be
missing, even in the middle of a call. Only the guard that is running knows the turns, the calls and the earlier files.
"""

import sys
import time
from types import FrameType, ModuleType
from typing import Any

HOLDER = "offcuts_guard_running"  # a module that Hermes does not drop with the plugin's own
POLL_SECONDS, LONGEST_WAIT_SECONDS = 0.02, 5.0


def running() -> dict[str, Any]:
    """Each registration, by its home."""
    found: dict[str, Any] = vars(sys.modules.setdefault(HOLDER, ModuleType(HOLDER))).setdefault("all", {})
    return found


def is_under_way() -> bool:
    """On any thread. No hook says when Hermes has loaded its last plugin."""
    return any(map(_is_loading, sys._current_frames().values()))


def wait_for_its_end() -> bool:
    """Returns whether it had to. A plugin may ask a model or call a tool while it is being loaded."""
    deadline, has_waited = time.monotonic() + LONGEST_WAIT_SECONDS, False
    while is_under_way() and time.monotonic() < deadline and not _is_loading(sys._getframe()):
        has_waited = True
        time.sleep(POLL_SECONDS)
    return has_waited


def _is_loading(frame: FrameType | None) -> bool:
    while frame and frame.f_code.co_name != "discover_and_load":
        frame = frame.f_back
    return bool(frame)
