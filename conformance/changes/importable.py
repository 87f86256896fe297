"""The names that a plugin can import from a Hermes, read from its source. Nothing is run."""

import ast
import warnings
from collections.abc import Iterator
from pathlib import Path

from ...host.builds import source_files
from ..certify.imports import is_hermes

BORROWED = "="  # marks a name that its module does not define, but takes from another of Hermes's


def importable_names(source: Path) -> dict[str, list[str]]:
    """By module. The insides of the bundled plugins are left out."""
    modules = {}
    for name in sorted(source_files(source)):
        parts = name.replace("\\", "/").removesuffix(".py").removesuffix("/__init__").split("/")
        if all(map(str.isidentifier, parts)) and (parts[0] != "plugins" or len(parts) <= 2):
            modules[".".join(parts)] = _names_in(source / name)
    return modules


def _names_in(path: Path) -> list[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # so it cannot be imported either, or is for a newer Python than ours
        return []
    names = {name for name in _bound_by(tree) if not name.lstrip(BORROWED).startswith("__")}
    if any(isinstance(node, ast.FunctionDef) and node.name == "__getattr__" for node in tree.body):
        names |= set(_lazy_names(tree))
    return sorted(name for name in names if not (name.startswith(BORROWED) and name[1:] in names))


def _bound_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.ImportFrom):
        if node.level or is_hermes(node.module or ""):
            yield from (BORROWED + (alias.asname or alias.name) for alias in node.names if alias.name != "*")
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target] * bool(node.value)
        found = (each for target in targets for each in ast.walk(target) if isinstance(each, ast.Name))
        yield from (each.id for each in found if isinstance(each.ctx, ast.Store))
    elif isinstance(node, ast.If) and any(word in ast.unparse(node.test) for word in ("TYPE_CHECKING", "__main__")):
        yield from (name for child in node.orelse for name in _bound_by(child))
    elif not isinstance(node, ast.expr):
        yield from (name for child in ast.iter_child_nodes(node) for name in _bound_by(child))


def _lazy_names(tree: ast.Module) -> Iterator[str]:
    """The keys of each table that the module's `__getattr__` looks into."""
    (getter, *_) = (node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == "__getattr__")
    used = {each.id for each in ast.walk(getter) if isinstance(each, ast.Name)}
    for node in tree.body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value and used & set(_bound_by(node)):
            table = node.value.args[0] if isinstance(node.value, ast.Call) and node.value.args else node.value
            keys = table.keys if isinstance(table, ast.Dict) else getattr(table, "elts", ())
            words = (key.value for key in keys if isinstance(key, ast.Constant))
            yield from (BORROWED + word for word in words if isinstance(word, str) and word.isidentifier())
