"""Every rule, found by its file. Files in `rules/` that start with `_` hold what several rules share."""

import functools
import importlib
import re
from pathlib import Path

from .digests import digest_files
from .rule import Rule

ROOT = Path(__file__).parent
SIBLING_IMPORT = re.compile(r"\nfrom \.([a-z]\w*) import")


def _rule_files() -> list[Path]:
    return sorted((ROOT / "rules").glob("[!_]*.py"), key=str)


@functools.cache
def all_rules() -> dict[str, Rule]:
    modules = [importlib.import_module(f"{__package__}.rules.{path.stem}") for path in _rule_files()]
    return {module.RULE.id: module.RULE for module in modules}


@functools.cache
def rule_digests() -> dict[str, str]:
    """A rule's digest covers its own file, any rule that it builds on, and the shared detector code."""
    own = _rule_files()
    shared = digest_files(ROOT, set(ROOT.rglob("*.py")) - set(own))
    return {path.stem.replace("_", "-"): digest_files(ROOT, _with_imported_rules(path), salt=shared) for path in own}


def _with_imported_rules(path: Path) -> set[Path]:
    imported = SIBLING_IMPORT.findall(path.read_text(encoding="utf-8"))
    return {path}.union(*(_with_imported_rules(path.with_stem(name)) for name in imported))
