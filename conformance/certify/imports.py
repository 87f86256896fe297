"""Finds what a plugin imports from Hermes, in every file that its entry can reach. It runs nothing."""

import ast
import fnmatch
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...host.builds import PACKAGES, ROOT_MODULES

CATCHES = re.compile(r"ImportError|ModuleNotFoundError|Exception")
ASKS_FIRST = re.compile(r"TYPE_CHECKING|hasattr|find_spec|sys\.modules|(?i:version)|__main__")


class Import(NamedTuple):
    module: str
    name: str  # empty for the module itself
    where: str
    is_guarded: bool  # so that the plugin can do without it

    def __str__(self) -> str:
        return f"{self.module}.{self.name}" if self.name else self.module


def is_hermes(module: str) -> bool:
    top = module.partition(".")[0]
    return top in PACKAGES or any(fnmatch.fnmatchcase(f"{top}.py", pattern) for pattern in ROOT_MODULES)


def imports_of_hermes(root: Path, entries: Sequence[Path]) -> list[Import]:
    found: list[Import] = []
    waiting, seen = [(entry, False) for entry in entries], set()
    while waiting:
        path, is_optional = waiting.pop()
        if (path, is_optional) in seen or not (tree := _parsed(path)):
            continue
        seen.add((path, is_optional))
        for node, is_guarded in _imports_in(tree, is_guarded=is_optional):
            for level, module, name in _named_by(node):
                base = path.parents[min(level, len(path.parents)) - 1] if level else root
                own = [each for each in _files_of(base, f"{module}.{name}") if each.is_relative_to(root)]
                waiting += [(each, is_guarded) for each in own]
                if not level and not own and is_hermes(module) and not module.startswith("hermes_plugins"):
                    found.append(Import(module, name, f"{path.relative_to(root).as_posix()}:{node.lineno}", is_guarded))
    return sorted(set(found))


def _parsed(path: Path) -> ast.AST | None:
    """A file that cannot be read fails as it is imported, if it ever is."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return None


def _imports_in(node: ast.AST, *, is_guarded: bool) -> Iterator[tuple[ast.Import | ast.ImportFrom, bool]]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node, is_guarded
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _imports_in(child, is_guarded=is_guarded or _guards(node))


def _guards(node: ast.AST) -> bool:
    """A handler counts too: what it imports is meant for other builds."""
    if isinstance(node, ast.Try):
        return any(not each.type or CATCHES.search(ast.unparse(each.type)) for each in node.handlers)
    if isinstance(node, ast.With):
        return any("suppress" in (text := ast.unparse(each)) and CATCHES.search(text) for each in node.items)
    return isinstance(node, ast.If) and bool(ASKS_FIRST.search(ast.unparse(node.test)))


def _named_by(node: ast.Import | ast.ImportFrom) -> list[tuple[int, str, str]]:
    if isinstance(node, ast.Import):
        return [(0, alias.name, "") for alias in node.names]
    return [(node.level, node.module or "", alias.name.strip("*")) for alias in node.names]


def _files_of(base: Path, dotted: str) -> Iterator[Path]:
    for part in filter(None, dotted.split(".")):
        base /= part
        yield from (path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file())
