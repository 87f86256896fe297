"""Loads the rules with a switch in each site, and notes which sites a test could notice."""

import ast
import importlib
import importlib.machinery
import sys

from sites import add_switches, detecting_code

from offcuts.detectors.registry import ROOT

PACKAGE = "offcuts.detectors.rules"


class Switchboard:
    def __init__(self):
        self.sites, self.reached, self.damaged = [], set(), None
        self._trees = {
            path.stem: ast.parse(path.read_text(encoding="utf-8")) for path in sorted(ROOT.glob("rules/*.py"))
        }
        for (module, _), definition in detecting_code(self._trees).items():
            add_switches(module, definition, vars(importlib.import_module(f"{PACKAGE}.{module}")), self.sites)
        for name in [name for name in sys.modules if name.startswith(PACKAGE)]:
            del sys.modules[name]
        sys.meta_path.insert(0, self)

    def rules_using(self, module):
        importers = [
            name
            for name, tree in self._trees.items()
            if any(isinstance(node, ast.ImportFrom) and (node.level, node.module) == (1, module) for node in tree.body)
        ]
        return {module.replace("_", "-")}.union(*map(self.rules_using, importers))

    def switch(self, number, value):
        site = self.sites[number]
        if site.forced is None or bool(value) != site.forced:
            self.reached.add(number)
        return site.damaged(value) if number == self.damaged else value

    def find_spec(self, name, *_):
        return importlib.machinery.ModuleSpec(name, self) if name.startswith(f"{PACKAGE}.") else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        name = module.__name__.rpartition(".")[2]
        module.__switch__ = self.switch
        exec(compile(ast.fix_missing_locations(self._trees[name]), ROOT / f"rules/{name}.py", "exec"), vars(module))
