"""Every rule, found by its file. `rules/shared/` holds what several rules have in common."""

import functools
import importlib
from pathlib import Path
from types import ModuleType

from ..base.source_digests import Sources
from .engine import observer
from .rule import Rule

ROOT = Path(__file__).parent
ENGINE = observer  # it runs the rules, and whatever takes part in that is reached through its imports


@functools.cache
def _rule_modules() -> dict[str, ModuleType]:
    files = sorted((ROOT / "rules").rglob("[!_]*.py"), key=lambda path: path.name)
    files = [path for path in files if path.parent.name != "shared"]
    names = ["." + ".".join(path.parts[len(ROOT.parts) :]).removesuffix(".py") for path in files]
    return {module.RULE.id: module for module in (importlib.import_module(name, __package__) for name in names)}


@functools.cache
def all_rules() -> dict[str, Rule]:
    return {rule_id: module.RULE for rule_id, module in _rule_modules().items()}


@functools.cache
def rule_digests() -> dict[str, str]:
    """A rule's digest covers its code, the engine's, that of the rules that can overrule it, and what those import."""
    sources, rules = Sources(), all_rules().values()
    files = {rule_id: str(module.__file__) for rule_id, module in _rule_modules().items()}
    replacing = [files[rule.id] for rule in rules if rule.replaces_result]  # they withdraw any rule's finding
    shared = sources.reached_from([str(ENGINE.__file__), *replacing])
    salt = sources.digest(shared)
    return {
        rule_id: sources.digest(sources.reached_from([file], beyond=shared), salt) for rule_id, file in files.items()
    }
