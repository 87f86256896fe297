"""The shell's `test`. None means that only running it would tell."""

import operator
import os
import re
from collections.abc import Callable, Sequence

from ..acts import Reading, absolute
from .expansion import Value, matches

Truth = bool | None
OF_A_FILE: dict[str, Callable[[str], bool]] = {
    "-e": os.path.exists, "-f": os.path.isfile, "-d": os.path.isdir, "-L": os.path.islink, "-h": os.path.islink,
}  # fmt: skip
OF_NUMBERS: dict[str, Callable[[int, int], bool]] = {
    "-gt": operator.gt, "-ge": operator.ge, "-lt": operator.lt, "-le": operator.le,
}  # fmt: skip
NUMBER = re.compile("0|[1-9][0-9]{0,9}")


def holds(words: Sequence[Value], cwd: Value, reading: Reading, *, with_patterns: bool = False) -> Truth:
    for sign, decisive in (("||", True), ("-o", True), ("&&", False), ("-a", False)):
        if sign in words[1:-1] and "(" not in words:
            at = words.index(sign, 1)
            sides = [holds(each, cwd, reading, with_patterns=with_patterns) for each in (words[:at], words[at + 1 :])]
            return decisive if decisive in sides else None if None in sides else not decisive
    match words:
        case ["!", *rest] if rest:
            return None if (truth := holds(rest, cwd, reading, with_patterns=with_patterns)) is None else not truth
        case [str(text)] | ["-n", str(text)]:
            return bool(text)
        case ["-z", str(text)]:
            return not text
        case [str(test), str(path)] if test in OF_A_FILE:
            found = absolute(path, cwd, follow=False)
            return None if not found or found in reading.written else OF_A_FILE[test](found)
        case [str(left), "=" | "==" | "!=" | "-eq" | "-ne" as sign, str(right)]:
            return (matches(left, right) if with_patterns else left == right) != (sign in ("!=", "-ne"))
        case [str(left), str(sign), str(right)] if sign in OF_NUMBERS and all(map(NUMBER.fullmatch, (left, right))):
            return OF_NUMBERS[sign](int(left), int(right))
    return None
