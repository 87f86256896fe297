"""`find`, played on the real folders. A test that it does not know matches nothing, and is left to the watch."""

import fnmatch
import operator
import os
import re
import stat
import time
from collections.abc import Callable, Iterator

from ...homes import names_in
from ..acts import UNSEEN, absolute, is_folder
from .invocation import Invocation, Value

Truth = bool | None
Test = Callable[[str, str], Truth]  # of a path as find spells it, and as it is
AMOUNT = re.compile(r"([+-]?)([0-9]{1,15})([ckMG]?)")
SIZES = {"": 512, "c": 1, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}
TYPES = {"f": stat.S_ISREG, "d": stat.S_ISDIR, "l": stat.S_ISLNK}
WITHOUT_VALUE = ("-depth", "-xdev", "-mount", "-noleaf", "-true", "-daystart", "-ls", "-readable", "-writable")
ACTIONS = ("-delete", "-exec", "-execdir", "-ok", "-print", "-print0", "-printf")


def find(run: Invocation) -> Value:
    words = [word for word in run.arguments if word not in ("-H", "-L", "-P")]
    first = next((at for at, word in enumerate(words) if word and word[0] in "-(!"), len(words))
    return _Search(run, [UNSEEN if word is None else word for word in words[first:]]).of(words[:first] or ["."])


class _Search:
    def __init__(self, run: Invocation, words: list[str]) -> None:
        self._run, self._words = run, words
        self._depths = {"-mindepth": 0, "-maxdepth": 100}
        self._output: list[str] = []
        self._pruned: set[str] = set()
        self._deleted: list[str] = []
        self._end = "\0" if "-print0" in words else "\n"
        self._prints_all = not set(words) & set(ACTIONS)
        self._test = self._either()

    def of(self, tops: list[Value]) -> Value:
        for top in tops:
            real = absolute(top, self._run.cwd, follow=False)
            for spelt, path in self._walk(top or "", real, 0):
                if (verdict := self._test(spelt, path)) is None:
                    self._output.append(UNSEEN)
                elif verdict and self._prints_all:
                    self._output.append(spelt)
        for path in self._deleted:
            self._run.reading.delete(path, None, recursive=False)  # it takes a folder only once that is empty
        return "".join(each + self._end for each in self._output)

    def _walk(self, spelt: str, path: Value, depth: int) -> Iterator[tuple[str, str]]:
        self._run.reading.tick()
        if not path:
            self._output.append(UNSEEN)
        if not path or not os.path.lexists(path):
            return
        if depth >= self._depths["-mindepth"]:
            yield spelt, path
        if is_folder(path) and depth < self._depths["-maxdepth"] and path not in self._pruned:
            if not self._run.reading.concerns(path):
                self._output.append(UNSEEN)
                return
            for name in names_in(path):
                yield from self._walk(os.path.join(spelt, name), os.path.join(path, name), depth + 1)

    def _take(self, *words: str) -> bool:
        return bool(self._words and self._words[0] in words and self._words.pop(0))

    def _either(self) -> Test:
        choices = [self._all()]
        while self._take("-o", "-or"):
            choices.append(self._all())
        return lambda *path: next((each for test in choices if (each := test(*path)) is not False), False)

    def _all(self) -> Test:
        tests = []
        while self._words and self._words[0] not in (")", "-o", "-or"):
            tests.append(self._one())
        return lambda *path: next((each for test in tests if (each := test(*path)) is not True), True)

    def _one(self) -> Test:
        word = self._words.pop(0) if self._words else "-true"
        if word == "(":
            test = self._either()
            self._take(")")
            return test
        if word in ("!", "-not"):
            test = self._one()
            return lambda *path: None if (each := test(*path)) is None else not each
        if word in ("-exec", "-execdir", "-ok"):
            command = list(iter(lambda: self._words.pop(0) if self._words else ";", ";"))
            if "+" in command:
                command, self._words = command[: command.index("+")], command[command.index("+") + 1 :]
            return lambda spelt, path: self._execute(word, command, spelt, path)
        if word in ("-delete", "-print", "-print0", "-prune", "-a", "-and", *WITHOUT_VALUE):
            return lambda spelt, path: self._act(word, spelt, path)
        value = "" if word == "-empty" or not self._words else self._words.pop(0)
        if word in self._depths and value.isdecimal():
            self._depths[word] = int(value[:6])
            return lambda *_: True
        return lambda spelt, path: _holds(word, value, spelt, path)

    def _act(self, word: str, spelt: str, path: str) -> bool:
        self._deleted += [path] * (word == "-delete")
        self._output += [spelt] * word.startswith("-print")
        self._pruned |= {path} if word == "-prune" else set()
        return True

    def _execute(self, word: str, command: list[str], spelt: str, path: str) -> Truth:
        folder, name = os.path.split(path) if word == "-execdir" else (self._run.cwd, spelt)
        if word != "-ok":  # which asks, and gets no answer
            self._run.start([each.replace("{}", name) for each in command], folder, "")
        return None


def _holds(test: str, value: str, spelt: str, path: str) -> Truth:
    if UNSEEN in value:
        return None
    if test in ("-name", "-iname", "-path", "-ipath", "-wholename"):
        subject = os.path.basename(spelt.rstrip("/")) if test in ("-name", "-iname") else spelt
        return fnmatch.fnmatchcase(*(each.lower() if test[1] == "i" else each for each in (subject, value)))
    facts = os.lstat(path)
    if test == "-type":
        return any(TYPES[kind](facts.st_mode) for kind in value.split(",") if kind in TYPES)
    if test == "-empty":
        return not names_in(path) if is_folder(path) else not facts.st_size
    if not (amount := AMOUNT.fullmatch(value)):
        return None
    compare = {"+": operator.gt, "-": operator.lt, "": operator.eq}[amount[1]]
    if test == "-size":
        return bool(compare(-(-facts.st_size // SIZES[amount[3]]), int(amount[2])))
    if re.fullmatch("-[acm](?:time|min)", test):
        age = time.time() - getattr(facts, f"st_{test[1]}time")
        return bool(compare(age // 86_400 if test.endswith("time") else -(-age // 60), int(amount[2])))
    return None
