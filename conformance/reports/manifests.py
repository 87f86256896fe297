"""Writes the lists of hooks in the plugin's manifest and in its catalog entry, from the table of channels."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...host.channels import HOOKS_AT_LOADING, LATE_HOOKS

ROOT = Path(__file__).parents[2]
HOOK_LIST = re.compile(r"^( *)provides_hooks:\n(?:\1  .*\n)*", re.MULTILINE)
LATE_NOTE = "# Registered at the first turn, and only on a Hermes that knows them, so plugin.yaml does not list them."


def render_manifests() -> dict[Path, str]:
    at_loading, late = ([f"- {hook}" for hook in hooks] for hooks in (HOOKS_AT_LOADING, LATE_HOOKS))
    lists = {ROOT / "plugin.yaml": at_loading, ROOT / "docs" / "catalog-entry.yaml": [*at_loading, LATE_NOTE, *late]}
    return {path: _with_hooks(path.read_text(encoding="utf-8"), lines) for path, lines in lists.items()}


def _with_hooks(manifest: str, lines: Sequence[str]) -> str:
    return HOOK_LIST.sub(
        lambda found: "".join([f"{found[1]}provides_hooks:\n", *(f"{found[1]}  {line}\n" for line in lines)]), manifest
    )
