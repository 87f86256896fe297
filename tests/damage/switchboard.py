"""Loads the rules with a switch in each site, and notes which sites a test could notice."""

import ast
import importlib
import importlib.machinery
import sys

from sites import add_switches, detecting_code, origins_in, short_name

from offcuts.detectors.registry import ROOT

PACKAGE = "offcuts.detectors"


def module_name(path):
    return ".".join([PACKAGE, *path.relative_to(ROOT).with_suffix("").parts])


class Switchboard:
    def __init__(self):
        self.sites, self.reached, self.damaged = [], set(), None
        self._paths = {module_name(path): path for path in sorted(ROOT.rglob("[!_]*.py"))}
        self._trees = {name: ast.parse(path.read_text(encoding="utf-8")) for name, path in self._paths.items()}
        for (module, _), definition in detecting_code(self._trees).items():
            add_switches(short_name(module), definition, vars(importlib.import_module(module)), self.sites)
        for name in [name for name in sys.modules if name.startswith(PACKAGE)]:
            del sys.modules[name]
        sys.meta_path.insert(0, self)

    def rules_using(self, module):
        importers = [
            short_name(name)
            for name, tree in self._trees.items()
            if any(short_name(origin) == module for origin, _ in origins_in(name, tree).values())
        ]
        return {module.replace("_", "-")}.union(*map(self.rules_using, importers))

    def switch(self, number, value):
        site = self.sites[number]
        if site.forced is None or bool(value) != site.forced:
            self.reached.add(number)
        return site.damaged(value) if number == self.damaged else value

    def find_spec(self, name, *_):
        return importlib.machinery.ModuleSpec(name, self) if name in self._trees else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        name = module.__name__
        module.__switch__, module.__file__ = self.switch, str(self._paths[name])
        exec(compile(ast.fix_missing_locations(self._trees[name]), module.__file__, "exec"), vars(module))
