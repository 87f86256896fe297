"""What the plugin asks of the Hermes that it runs in. No other file names a module of Hermes's."""

import contextlib
import importlib
import importlib.util
import os
import sys
import time
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from ..base.values import mapping, string
from ..host.homes import current_home
from ..host.machine import Disk

OUR_PLUGINS = ("offcuts", "offcuts-probe")
# A process that has imported one of these is about to run turns, or to wait for them.
RUNS_TURNS = ("run_agent", "cli", "gateway.run", "tui_gateway.server")


def hermes_home() -> Path:
    """Asked on every use, because one process can serve several profiles."""
    constants = sys.modules.get("hermes_constants")
    return Path(constants.get_hermes_home()) if constants else current_home()


def hermes_version() -> str:
    return string(getattr(sys.modules.get("hermes_cli"), "__version__", ""))


def hermes_source() -> Path | None:
    spec = importlib.util.find_spec("hermes_cli")
    return Path(spec.origin).resolve().parents[1] if spec and spec.origin else None


def will_run_turns() -> bool:
    return is_isolated() or any(name in sys.modules for name in RUNS_TURNS)


def draws_a_box() -> bool:
    """Whether the interactive CLI is running, which takes over standard output for as long as it does."""
    return hasattr(sys.stdout, "original_stdout")  # prompt_toolkit's proxy, under whatever wrapper


def is_gateway() -> bool:
    return "gateway.run" in sys.modules


def is_isolated() -> bool:
    """Under `plugins.isolation: host`, plugins run in a process of their own."""
    return os.environ.get("HERMES_PLUGIN_HOST_PROCESS") == "1"


def known_hooks() -> Collection[str] | None:
    return getattr(sys.modules.get("hermes_cli.plugins"), "VALID_HOOKS", None)


def callbacks_of(hook: str) -> tuple[Callable[..., Any], ...]:
    """Every plugin's, in the order in which they run. Empty on a build that does not show them."""
    listing = getattr(sys.modules.get("hermes_cli.plugins"), "iter_hook_callbacks", None)
    return tuple(listing(hook)) if listing else ()


def _may_have(plugin: Mapping[str, Any], hooks: Collection[str]) -> bool:
    """True on a build that does not show its callbacks: the oldest leave a shared hook out of a plugin's count."""
    if not callbacks_of("pre_llm_call"):
        return True
    modules = (getattr(each, "func", each).__module__ for hook in hooks for each in callbacks_of(hook))
    return bool(plugin["hooks"]) and any(not module.startswith(__package__ or "") for module in modules)


def toolsets() -> list[str] | None:
    """Those that have a tool. None if that cannot be asked, as in a process of our own."""
    with contextlib.suppress(Exception):
        return None if is_isolated() else list(sys.modules["tools.registry"].registry.get_registered_toolset_names())
    return None


def plugin_with_command(name: str) -> str:
    """Empty if the slash command is free, or if that cannot be asked."""
    with contextlib.suppress(Exception):
        return str(sys.modules["hermes_cli.plugins"].get_plugin_commands()[name]["plugin"])
    return ""


class HostMachine(Disk):
    def __init__(self, ctx: Any) -> None:
        super().__init__()
        self._ctx = ctx
        self.is_measured = True

    def is_measured_build(self) -> bool:
        return self.is_measured

    def plugins_on(self, hooks: Collection[str]) -> list[str]:
        """Most builds say only how many hooks a plugin has. Hermes's bundled plugins take no text out."""
        with contextlib.suppress(Exception):
            listed = sys.modules["hermes_cli.plugins"].get_plugin_manager().list_plugins()
            others = [each for each in listed if each["enabled"] and each["source"] != "bundled"]
            return [
                each["name"]
                for each in others
                if each["name"] not in OUR_PLUGINS and (each.get("middleware") or _may_have(each, hooks))
            ]
        return []

    def config(self) -> Mapping[str, Any]:
        try:
            config = importlib.import_module("hermes_cli.config")
            return mapping(getattr(config, "load_config_readonly", config.load_config)())
        except Exception:
            return {}

    def home(self) -> str:
        return str(hermes_home())

    def now(self) -> float:
        return time.time()

    def folders(self) -> tuple[Path, ...]:
        # In a daemon the process's own folder is Hermes's checkout, and only `ctx` knows the session's.
        with contextlib.suppress(Exception):
            return (Path(self._ctx.session_cwd()),)
        return (Path(os.environ.get("TERMINAL_CWD") or "."),)
