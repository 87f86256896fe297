"""Every known limit, with or without a detector, by its id or an alias."""

import difflib
import functools
import importlib
from pathlib import Path

from ..base.errors import OffcutsError
from .registry import all_rules
from .rule import Limit


@functools.cache
def all_limits() -> dict[str, Limit]:
    files = sorted(Path(__file__).with_name("reference").glob("[!_]*.py"))
    modules = [importlib.import_module(f"{__package__}.reference.{path.stem}") for path in files]
    limits = [*all_rules().values(), *(limit for module in modules for limit in module.LIMITS)]
    return {limit.id: limit for limit in sorted(limits, key=lambda limit: (limit.topic, limit.id))}


def distinct_limits() -> list[Limit]:
    """What any count of limits goes by."""
    return [limit for limit in all_limits().values() if not limit.no_distinct_limit]


def find_limit(name: str, listed_by: str = "offcuts explain") -> Limit:
    names = {alias: limit for limit in all_limits().values() for alias in (limit.id, *limit.aliases)}
    wanted = name.strip().lower()
    if wanted in names:
        return names[wanted]
    near = difflib.get_close_matches(wanted, names, n=1) or [alias for alias in names if wanted and wanted in alias]
    hint = f"did you mean {names[near[0]].id}?" if near else f"`{listed_by}` lists them all"
    raise OffcutsError(f"no limit is named {name[:60]!r}; {hint}")
