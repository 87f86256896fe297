"""PowerShell and cmd: the commands that delete, move or write, with their variables and pipes."""

import fnmatch
import os
import re
from collections.abc import Iterator

from ..homes import names_in
from .acts import absolute, into
from .programs.invocation import Invocation, Value

TOKEN = re.compile(r"""#[^\n]*|>>?|[;&|\n{}]+|(?:'[^']*'|"[^"]*"|\$\{[^}]*\}|[^\s;&|>{},()'"])+|[{}()]""")
QUOTED_OR_NOT = re.compile(r"""'([^']*)'|"([^"]*)"|([^'"]+)""")
VARIABLE = re.compile(r"(?i)%(\w+)%|\$\{?(?:env:)?(\w+)\}?|^~(?=[\\/]|$)")
DELETING = {"remove-item", "ri", "rm", "rmdir", "rd", "del", "erase"}
MOVING, COPYING = {"move-item", "mi", "mv", "move"}, {"copy-item", "cpi", "cp", "copy", "xcopy"}
RENAMING, LISTING = {"rename-item", "rni", "ren", "rename"}, {"get-childitem", "gci", "ls", "dir"}
WRITING = {"set-content", "sc", "add-content", "ac", "clear-content", "clc", "out-file", "tee-object", "new-item", "ni"}
VALUED = ("-value", "-encoding", "-erroraction", "-itemtype", "-filter", "-include", "-exclude", "-inputobject")


def read_windows(text: str, run: Invocation) -> None:
    script, words = _Script(run), list[str]()
    for token in [*TOKEN.findall(text), ";"]:
        run.reading.tick()
        if token[0] in ";&|\n{}":
            script.statement(words, is_piped=token == "|")
            words = []
        elif token[0] not in "#()":
            words.append(token)


class _Script:
    def __init__(self, run: Invocation) -> None:
        self._run, self._cwd = run, run.cwd
        self._variables: dict[str, Value] = {"_": None}
        self._piped: list[Value] = []

    def statement(self, words: list[str], *, is_piped: bool) -> None:
        piped, self._piped = self._piped, []
        while redirect := next((at for at, word in enumerate(words[:-1]) if word[0] == ">"), 0):
            self._run.reading.write(self._value(words[redirect + 1]), self._cwd)
            del words[redirect : redirect + 2]
        if found := re.fullmatch(r"(?i)(?:\$|set )(\w+) ?= ?(.+)", " ".join(words)):
            self._variables[found[1].upper()] = self._value(found[2]) if len(words) <= 3 else None
        elif words and "-whatif" not in map(str.lower, words):
            listed = self._command(words[0].lower(), words[1:], piped)
            self._piped = listed * is_piped

    def _command(self, name: str, words: list[str], piped: list[Value]) -> list[Value]:
        reading, options, paths, rest = self._run.reading, dict[str, Value](), list(piped), iter(words)
        for word in rest:
            if re.fullmatch(r"-\w+(?::\S+)?|/[A-Za-z](?::\w+)?", word):
                options[word.lower()] = self._value(next(rest, "")) if word.lower() in VALUED else ""
            else:
                paths.append(self._value(word))
        recursive = "/s" in options or any("-recurse".startswith(each) for each in options)
        if name in ("cd", "chdir", "sl", "set-location", "pushd") and paths:
            self._cwd = absolute(paths[0], self._cwd, follow=True)
        elif name in LISTING:
            pattern = options.get("-filter", options.get("-include", "*"))
            found = (each for path in paths or ["."] for each in self._listed(path, pattern, recursive=recursive))
            return [] if "-exclude" in options else list(found)
        elif name in DELETING and not {"-include", "-exclude", "-filter"} & options.keys():
            for path in (each for pattern in paths for each in self._like(pattern)):
                reading.delete(path, self._cwd, recursive=recursive or name in ("del", "erase"))
        elif name in WRITING and paths and (name not in ("new-item", "ni") or "-force" in options):
            reading.write(paths[len(piped) :][0] if len(paths) > len(piped) else paths[0], self._cwd)
        elif name in MOVING | COPYING | RENAMING and len(paths) >= 2:
            for source in (each for pattern in paths[:-1] for each in self._like(pattern)):
                target = None if name in RENAMING else into(paths[-1], source, self._cwd)
                (reading.copy if name in COPYING else reading.move)(source, target, self._cwd)
        elif name not in ("echo", "write-host", "write-output", "rem"):
            self._run.start([name, *map(self._value, words)], self._cwd, "")
        return []

    def _like(self, path: Value) -> list[Value]:
        folder, name = os.path.split(path or "")
        return list(self._listed(folder or ".", name, recursive=False)) if re.search("[*?]", name) else [path]

    def _listed(self, path: Value, pattern: Value, *, recursive: bool) -> Iterator[Value]:
        if pattern and (folder := absolute(path, self._cwd, follow=True)) and self._run.reading.concerns(folder):
            inside = (
                self._run.reading.walk(folder) if recursive else (os.path.join(folder, n) for n in names_in(folder))
            )
            yield from (each for each in inside if fnmatch.fnmatch(os.path.basename(each).lower(), pattern.lower()))

    def _value(self, word: str) -> Value:
        def of(found: re.Match[str]) -> str:
            name = (found[1] or found[2] or "HOME").upper()
            return (self._variables[name] if name in self._variables else self._run.variable(name)) or "\0"

        pieces = (single or VARIABLE.sub(of, double or bare) for single, double, bare in QUOTED_OR_NOT.findall(word))
        return None if "\0" in (text := "".join(pieces)) else text.replace("\\", "/")
