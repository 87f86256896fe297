"""What the plugin asks of the Hermes that it runs in."""

import contextlib
import importlib
import importlib.util
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..detectors.machine import Disk
from ..detectors.values import mapping, string
from ..history.homes import current_home


def hermes_home() -> Path:
    """Asked on every use, because one process can serve several profiles."""
    constants = sys.modules.get("hermes_constants")
    return Path(constants.get_hermes_home()) if constants else current_home()


def hermes_version() -> str:
    return string(getattr(sys.modules.get("hermes_cli"), "__version__", ""))


def hermes_source() -> Path | None:
    spec = importlib.util.find_spec("hermes_cli")
    return Path(spec.origin).resolve().parents[1] if spec and spec.origin else None


class HostMachine(Disk):
    def __init__(self, ctx: Any) -> None:
        super().__init__()
        self._ctx = ctx

    def config(self) -> Mapping[str, Any]:
        try:
            config = importlib.import_module("hermes_cli.config")
            return mapping(getattr(config, "load_config_readonly", config.load_config)())
        except Exception:
            return {}

    def home(self) -> str:
        return str(hermes_home())

    def folders(self) -> tuple[Path, ...]:
        # In a daemon the process's own folder is Hermes's checkout, and only `ctx` knows the session's.
        with contextlib.suppress(Exception):
            return (Path(self._ctx.session_cwd()),)
        return (Path(os.environ.get("TERMINAL_CWD") or "."),)
