"""What the curator asks of the Hermes that it runs in."""

import contextlib
import importlib
import os
from collections.abc import Callable, Mapping
from functools import partial, reduce
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..errors import CuratorError
from ..judging.endpoint import PRESETS, Route, host_of
from ..settings import NAME, Settings, settings_from


def function(module: str, name: str) -> Any:
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise CuratorError(f"this Hermes has no {module}.{name}") from error


def home() -> Path:
    return Path(function("hermes_constants", "get_hermes_home")())


def version() -> str:
    return str(function("hermes_cli", "__version__"))


def _config(*keys: str) -> Any:
    config = function("hermes_cli.config", "load_config")()
    return reduce(lambda section, key: section.get(key) if isinstance(section, Mapping) else None, keys, config)


def settings() -> Settings:
    given = _config("plugins", "entries", NAME, "settings")
    return settings_from(given if isinstance(given, Mapping) else {})


def model() -> str:
    return str(_config("model", "default") or "")


def disabled_skills() -> list[str]:
    given = _config("skills", "disabled") or []
    return [given] if isinstance(given, str) else list(map(str, given))


def skill_writes_need_approval() -> bool:
    return str(_config("skills", "write_approval")).strip().lower() in ("true", "on", "yes", "1", "approve", "enabled")


def redactor() -> Callable[[str], str]:
    return partial(function("agent.redact", "redact_sensitive_text"), force=True)


def key_for(route: Route) -> str:
    """The active profile's. One that Hermes holds for another host is never used."""
    if route.url == PRESETS["openrouter"].url and route.key_name == PRESETS["openrouter"].key_name:
        with contextlib.suppress(Exception):
            found = function("hermes_cli.runtime_provider", "resolve_runtime_provider")(requested="openrouter")
            if found["api_key"] and urlsplit(found["base_url"]).hostname == host_of(route.url):
                return str(found["api_key"])
    if not route.key_name:
        return ""
    try:
        scoped = function("agent.secret_scope", "get_secret")
    except CuratorError:
        scoped = os.environ.get
    return str(function("hermes_cli.config", "load_env")().get(route.key_name) or scoped(route.key_name) or "").strip()


def archives_on_delete() -> bool:
    """Asked inside the curator's call. Older builds erase a skill that it deletes."""
    with contextlib.suppress(CuratorError, OSError):
        source = Path(function("tools.skill_manager_tool", "__file__")).read_text(encoding="utf-8")
        return "archive_skill" in source and bool(function("tools.skill_provenance", "is_background_review")())
    return False


def has_hook(name: str) -> bool:
    return name in function("hermes_cli.plugins", "VALID_HOOKS")
