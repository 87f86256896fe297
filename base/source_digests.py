"""Digests of a module's code and of all that it imports, without the words that are only for people.

The plugin computes these at every start, so patterns stand in for a parser, which would take twenty times as long and
whose output differs between Pythons. A test holds them to what the parser finds in every file.
"""

import functools
import hashlib
import os
import re
from collections.abc import Iterable, Set

_LONG_STRING = r'"""(?:[^"\\]++|\\.|"(?!""))*+"""' + r"|'''(?:[^'\\]++|\\.|'(?!''))*+'''"
_STRING = _LONG_STRING + r'|"(?:[^"\\\n]++|\\.)*+"' + r"|'(?:[^'\\\n]++|\\.)*+'"
_DOCSTRING = rf"(?:\A|(?<=:\n)) *+(?:{_LONG_STRING})\n"
_RULE_PROSE = rf"    (?:title|happens|fix|gaps|emitter)=(?:\s*+(?:{_STRING}))++,\n"
# Each match is a line, or several where a string spans them. The group holds its code, if it has any.
LINE = re.compile(rf"""{_DOCSTRING}|{_RULE_PROSE}|((?:[^"'#\n]++|{_STRING}|["'])*+)[^\n]*+\n?""", re.DOTALL)
RELATIVE_IMPORT = re.compile(r"from (\.[\w.]*) import (\([^)]*|.*)")


def code_of(source: str) -> str:
    """Without comments, docstrings, blank lines, or the prose with which a rule explains itself."""
    return "\n".join(filter(None, map(str.rstrip, LINE.findall(source))))


class Sources:
    """Reads each file once. Paths are strings, because `pathlib` would double the time."""

    def __init__(self) -> None:
        self._digests: dict[str, bytes] = {}
        self._imports: dict[str, set[str]] = {}
        self._module_file = functools.cache(_module_file)

    def reached_from(self, paths: Iterable[str], beyond: Set[str] = frozenset()) -> set[str]:
        """These files and all that they import, without those of an earlier result."""
        reached: set[str] = set()
        waiting = set(paths) - beyond
        while waiting:
            reached.add(path := waiting.pop())
            if path not in self._imports:
                self._read(path)
            waiting |= self._imports[path] - beyond - reached
        return reached

    def digest(self, reached: Iterable[str], salt: str = "") -> str:
        digests = sorted(map(self._digests.__getitem__, reached))
        return hashlib.sha256(b"".join([salt.encode(), *digests])).hexdigest()[:16]

    def _read(self, path: str) -> None:
        with open(path, "rb", buffering=0) as file:
            code = code_of(file.read().decode().replace("\r\n", "\n"))
        folder, imported = path.rpartition(os.sep)[0], set()
        for module, names in RELATIVE_IMPORT.findall(code):
            if file_name := self._module_file(folder, module):
                imported.add(file_name)
            else:  # a package, whose names may be its modules
                package = module if module.endswith(".") else f"{module}."
                inside = ("__init__", *re.findall(r"\w+", names))
                imported.update(filter(None, (self._module_file(folder, package + name) for name in inside)))
        self._digests[path], self._imports[path] = hashlib.sha256(code.encode()).digest(), imported


def _module_file(folder: str, module: str) -> str:
    """The file that `from MODULE import` reads, in that folder. Empty if there is none."""
    name = module.lstrip(".")
    package = folder.rsplit(os.sep, len(module) - len(name) - 1)[0]
    path = f"{package}{os.sep}{name.replace('.', os.sep)}.py"
    return path if os.path.isfile(path) else ""
