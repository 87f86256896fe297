"""Where a Hermes profile keeps things, for code that runs outside Hermes."""

import os
from pathlib import Path


def default_root() -> Path:
    local = os.environ.get("LOCALAPPDATA") if os.name == "nt" else None
    return Path(local, "hermes") if local else Path.home() / ".hermes"


def current_home() -> Path:
    """`HERMES_HOME`, or else the profile that `hermes profile use` chose."""
    if chosen := os.environ.get("HERMES_HOME", "").strip():
        return Path(chosen).expanduser()
    root = default_root()
    try:
        profile = (root / "active_profile").read_text(encoding="utf-8").strip()
    except (OSError, ValueError):
        return root
    return root / "profiles" / profile if profile and (root / "profiles" / profile).is_dir() else root


def data_folder(home: Path) -> Path:
    return home / "plugin-data" / "offcuts"
