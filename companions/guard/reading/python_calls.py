"""What the functions and methods that Python code uses on paths would return and do."""

import fnmatch
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..homes import names_in
from .acts import MOST_CHARS, absolute, into
from .programs.invocation import Invocation, Value
from .programs.printers import where_is
from .shell.expansion import paths_like
from .sql import Connection

OF_A_PATH: dict[str, Callable[[str], bool]] = {
    "exists": os.path.exists, "isfile": os.path.isfile, "isdir": os.path.isdir, "is_file": os.path.isfile,
    "is_dir": os.path.isdir,
}  # fmt: skip
COPYING = ("shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.copytree")
IN_A_TRANSACTION = re.compile(r"(?i)\s*(?:DELETE|UPDATE|INSERT|REPLACE)\b")  # Python opens one for these
STARTING = ("os.system", "os.popen", "subprocess.")
SETTING = tuple(f"os.environ.{each}" for each in ("update", "setdefault", "pop", "clear"))
UNKNOWN_HOMES: Mapping[str, Value] = {"HOME": None, "HERMES_HOME": None}


@dataclass(frozen=True)
class Named:
    """A module, or something in one."""

    name: str


ENVIRON = Named("os.environ")


@dataclass(frozen=True)
class Database:
    connection: Connection
    commits_at_once: bool


@dataclass(frozen=True)
class OpenFile:
    """To read and write, so that only its use tells which."""

    path: Value


class PathValue(str):
    __slots__ = ()


def is_plain(value: Any) -> bool:
    return all(map(is_plain, value)) if isinstance(value, list) else isinstance(value, str | int)


class Calls:
    def __init__(self, run: Invocation) -> None:
        self._run, self._reading, self._cwd = run, run.reading, run.cwd

    def set_variables(self, values: Mapping[str, Value]) -> None:
        self._run = self._run.with_variables(values)

    def attribute(self, owner: Any, name: str) -> Any:
        if (owner, name) == (Named("sys"), "executable"):
            return where_is("python3")
        if isinstance(owner, Named):
            return Named(f"{owner.name}.{name}")
        if not isinstance(owner, PathValue):
            return None
        folder, last = os.path.split(owner)
        stem, suffix = os.path.splitext(last)
        return {"parent": PathValue(folder), "name": last, "stem": stem, "suffix": suffix}.get(name)

    def function(self, name: str, arguments: list[Any], named: Mapping[str, Any]) -> Any:
        texts = [each if isinstance(each, str) else None for each in [*arguments, *named.values(), None, None]]
        first, second, last = texts[0], texts[1], name.rpartition(".")[2]
        for each in [*arguments, *named.values()]:
            if isinstance(each, OpenFile) and last in (
                "dump",
                "safe_dump",
                "print",
                "writer",
                "DictWriter",
                "copyfileobj",
            ):
                self._reading.write(each.path, None)
        if name in ("pathlib.Path", "os.path.join"):
            parts = list(filter(None, texts[: len(arguments)]))
            is_known = len(parts) == len(arguments) and sum(map(len, parts)) < MOST_CHARS
            return (PathValue if last == "Path" else str)(os.path.join("", *parts)) if is_known else None
        if name in ("os.getenv", "os.environ.get"):
            value = self._run.variable(first) if first else None
            return None if value is None else value or second or ""
        if name in SETTING or (name.endswith("patch.dict") and arguments[:1] in ([ENVIRON], [ENVIRON.name])):
            return self._set(name, first, second)
        if name == "shutil.which":
            return where_is(first)
        if folder := {"pathlib.Path.home": "~", "pathlib.Path.cwd": ".", "os.getcwd": "."}.get(name):
            return self.method(PathValue(self._with_home(folder) or "\0"), "resolve", [], {})
        if name == "hermes_constants.get_hermes_home":
            home = self._run.variable("HERMES_HOME")
            return PathValue((self._with_home("~/.hermes") if home == "" else home) or "\0")
        if name in ("str", "list", "sorted", "os.fspath"):
            return str(first) if first else arguments[0] if arguments and isinstance(arguments[0], list) else None
        if name.startswith(STARTING) and arguments:
            cwd = absolute(named["cwd"], self._cwd, follow=True) if isinstance(named.get("cwd"), str) else self._cwd
            words = (
                [each if isinstance(each, str) else None for each in arguments[0]]
                if isinstance(arguments[0], list)
                else []
            )
            run = self._run if named.get("env", ENVIRON) == ENVIRON else self._run.with_variables(UNKNOWN_HOMES)
            stdin = None if "input" in named or "stdin" in named else ""
            run.start(words, cwd, stdin) if words else run.shell(first, [], cwd)
            return None
        if name == "sqlite3.connect":
            return Database(
                Connection(first, self._cwd, self._reading), "isolation_level" in named or "autocommit" in named
            )
        return self._on_a_path(name, first, second, named) if first else None

    def _set(self, function: str, name: Value, value: Value) -> None:
        if not name or function.endswith(("update", "clear", "dict")):
            self.set_variables(UNKNOWN_HOMES)
        elif not (function.endswith("setdefault") and self._run.variable(name) != ""):
            self.set_variables({name: "" if function.endswith("pop") else value})

    def _on_a_path(self, name: str, path: str, other: Value, named: Mapping[str, Any]) -> Any:
        reading, cwd, real = self._reading, self._cwd, absolute(path, self._cwd, follow=True)
        if name in ("os.remove", "os.unlink", "shutil.rmtree"):
            reading.delete(path, cwd, recursive=name == "shutil.rmtree")
        elif name in ("os.rename", "os.replace", "shutil.move"):
            reading.move(path, into(other, path, cwd) if name == "shutil.move" else other, cwd)
        elif name in COPYING:
            reading.copy(path, other if name.endswith("tree") else into(other, path, cwd), cwd)
        elif name in ("open", "io.open") and _only_may_write(named.get("mode", other)):
            return OpenFile(real)
        elif name == "os.truncate" or (name in ("open", "io.open") and _writes(named.get("mode", other))):
            reading.write(path, cwd)
        elif name == "os.chdir":
            self._cwd = real
        elif name == "os.listdir":
            return names_in(real) if real else None
        elif name == "glob.glob" and (cwd or os.path.isabs(path)):
            return paths_like(path, cwd or "", reading, {"globstar"} if named.get("recursive") else set())
        elif name == "os.walk" and real and reading.concerns(real):
            folders = [real, *filter(os.path.isdir, reading.walk(real))]
            return [
                [each, None, [n for n in names_in(each) if os.path.isfile(os.path.join(each, n))]] for each in folders
            ]
        elif name.startswith("os.path."):
            found = self.method(PathValue(path), name[8:], [], {})
            return str(found) if isinstance(found, str) else found
        return None

    def method(self, owner: Any, name: str, arguments: list[Any], named: Mapping[str, Any]) -> Any:
        first = arguments[0] if arguments and isinstance(arguments[0], str) else None
        if isinstance(owner, Database):
            return _on_a_database(owner, name, first)
        if isinstance(owner, OpenFile) and name in ("write", "writelines", "truncate"):
            self._reading.write(owner.path, None)
        if isinstance(owner, str) and name in ("startswith", "endswith") and arguments and is_plain(arguments[0]):
            return getattr(owner, name)(first if first is not None else tuple(map(str, _as_list(arguments[0]))))
        if not isinstance(owner, PathValue):
            return None
        real = absolute(owner, self._cwd, follow=True)
        if name in OF_A_PATH:
            return OF_A_PATH[name](real) if real else None
        if name in ("glob", "rglob", "iterdir") and real and self._reading.concerns(real):
            return list(map(PathValue, self._listed(real, name, first or "*")))
        if name in ("unlink", "rename", "replace", "open"):
            mode = first or named.get("mode")
            return self._on_a_path(name if name == "open" else f"os.{name}", owner, mode, {})
        if name in ("write_text", "write_bytes"):
            self._reading.write(owner, self._cwd)
        if name == "joinpath":
            return self.function("pathlib.Path", [owner, *arguments], {})
        results = {
            "expanduser": self._with_home(owner),
            "dirname": os.path.dirname(owner),
            "basename": os.path.basename(owner),
        }
        found = real if name in ("resolve", "absolute", "abspath", "realpath") else results.get(name)
        return PathValue(found) if found else None

    def _listed(self, folder: str, name: str, pattern: str) -> list[str]:
        if name == "rglob" or pattern.startswith("**/"):
            last = pattern.removeprefix("**/")
            return [each for each in self._reading.walk(folder) if fnmatch.fnmatchcase(os.path.basename(each), last)]
        return [os.path.join(folder, each) for each in paths_like(pattern, folder, self._reading, {"dotglob"})]

    def _with_home(self, path: str) -> Value:
        if path != "~" and not path.startswith("~/"):
            return path
        return (home := self._run.variable("HOME")) and home + path[1:]


def _on_a_database(database: Database, name: str, sql: Value) -> Database | None:
    """Hands the SQL reader what Python would hand SQLite."""
    if name in ("commit", "rollback"):
        database.connection.read(name)
    elif name == "executescript":
        database.connection.read(f"COMMIT; {sql or ''}")
    elif name.startswith("execute") and sql:
        database.connection.read("BEGIN; " * bool(IN_A_TRANSACTION.match(sql) and not database.commits_at_once) + sql)
    return database if name == "cursor" else None


def _writes(mode: Any) -> bool:
    return isinstance(mode, str) and set(mode) <= set("rwab+t") and bool(set(mode) & set("wa+"))


def _only_may_write(mode: Any) -> bool:
    return _writes(mode) and "+" in mode and "w" not in mode


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
