"""Finds the anchors and the checks in the detectors' source, and compiles a switch into each."""

import ast
import re
from dataclasses import dataclass
from importlib.util import resolve_name

DETECTING = re.compile(r"\.(rules|parsing|trackers|witnesses|view)\.|\.(changes|outline)$")
LOOKUPS = {"get", "text", "count", "asked", "setting", "startswith", "endswith", "find", "rfind", "partition"}
SEARCHES = {"match", "fullmatch", "search", "finditer", "findall"}
TESTS = {"startswith", "endswith"}
NO_CHECK = re.compile(r" (is None|is not None|MOST_\w+)$")  # a value that is missing, or a bound on our own work
NEVER = re.compile("(?!)")


@dataclass(frozen=True)
class Site:
    module: str
    function: str
    line: int
    source: str
    forced: bool | None  # what a check says once it is taken out; None for an anchor

    @property
    def name(self):
        return f"{self.module}.{self.function}: {'anchor' if self.forced is None else 'check'} {self.source}"

    def damaged(self, value):
        if self.forced is not None:
            return self.forced
        if isinstance(value, re.Pattern):
            return NEVER
        return f"\1{value}" if isinstance(value, str) else tuple(f"\1{each}" for each in value)


def short_name(module):
    """A rule by its own name, and any other module with its folder's."""
    parts = module.split(".")
    return parts[-1] if "rules" in parts and "shared" not in parts else ".".join(parts[-2:])


def origins_in(module, tree):
    """The module and the name behind each name that it imports."""
    return {
        alias.name: (resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0]), alias.name)
        for node in tree.body
        if isinstance(node, ast.ImportFrom) and node.level
        for alias in node.names
    }


def detecting_code(trees):
    """The functions and classes that a rule's `checks` can reach, or a tracker, a witness or the view."""
    definitions, origins, pending = {}, {}, []
    for module, tree in trees.items():
        origins |= {(module, name): origin for name, origin in origins_in(module, tree).items()}
        if DETECTING.search(module):
            named = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
            definitions |= {(module, node.name): node for node in named}
            # A table of functions, such as one for each tool, leads on to them.
            tables = [
                node for node in tree.body if isinstance(node, ast.AnnAssign) and isinstance(node.value, ast.Dict)
            ]
            definitions |= {(module, node.target.id): node for node in tables}
        pending += [(module, node) for node in ast.walk(tree) if isinstance(node, ast.keyword) and node.arg == "checks"]
        if module.endswith(("trackers.every", "engine.conversation", "engine.turn", "engine.unexplained")):
            pending.append((module, tree))
    reached = {}
    for module, node in pending:
        for name in (each.id for each in ast.walk(node) if isinstance(each, ast.Name)):
            key = origins.get((module, name), (module, name))
            if key in definitions and key not in reached:
                reached[key] = definitions[key]
                pending.append((key[0], definitions[key]))
    return {key: node for key, node in reached.items() if not isinstance(node, ast.AnnAssign)}


def add_switches(module, definition, constants, sites):
    """Rewrites each site in `definition` as `__switch__(number, value)`, and appends it to `sites`."""
    parents = {child: parent for parent in ast.walk(definition) for child in ast.iter_child_nodes(parent)}
    numbers = {}
    for node, parent in parents.items():
        if _is_anchor(node, parent, parents.get(parent), constants) or _is_check(node, parent):
            forced = _when_taken_out(node, parents) if isinstance(node, ast.Compare | ast.Call) else None
            numbers[node] = len(sites)
            sites.append(Site(module, definition.name, node.lineno, ast.unparse(node), forced))

    class Switches(ast.NodeTransformer):
        def visit(self, node):
            self.generic_visit(node)
            if node not in numbers:
                return node
            switch = ast.Call(ast.Name("__switch__", ast.Load()), [ast.Constant(numbers[node]), node], [])
            return ast.copy_location(switch, node)

    Switches().visit(definition)


def _is_anchor(node, parent, grandparent, constants):
    """A fixed text or pattern that is looked for in what Hermes gave."""
    value = node.value if isinstance(node, ast.Constant) else constants.get(getattr(node, "id", None))
    if isinstance(value, re.Pattern):
        return isinstance(parent, ast.Attribute) and parent.attr in SEARCHES
    texts = value if isinstance(value, tuple) else [value]
    if not all(isinstance(text, str) and len(text) > 2 for text in texts):
        return False
    if isinstance(parent, ast.Call) and getattr(parent.func, "attr", "") in LOOKUPS:
        return node is parent.args[0]
    return isinstance(parent, ast.Compare)


def _is_check(node, parent):
    """A comparison that decides whether there is a finding, or how sure it is."""
    if isinstance(parent, ast.IfExp):  # it chooses between two values, and rules nothing out
        return False
    if isinstance(node, ast.Compare):
        return not NO_CHECK.search(ast.unparse(node))
    return isinstance(node, ast.Call) and getattr(node.func, "attr", "") in TESTS


def _when_taken_out(node, parents):
    parent = parents[node]
    if isinstance(parent, ast.UnaryOp):
        return not _when_taken_out(parent, parents)
    if isinstance(parent, ast.BoolOp):
        return isinstance(parent.op, ast.And)
    return not (isinstance(parent, ast.If) and isinstance(parent.body[0], ast.Return | ast.Continue | ast.Break))
