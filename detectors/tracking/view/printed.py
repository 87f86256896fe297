"""Finds what commands have printed of the files in the view. A command's words only say which file to compare with."""

import fnmatch
import os
import re
import time
from collections import deque
from collections.abc import Iterator, Sequence

from ....base.paths import WORD, file_name
from ....base.values import string
from ....host.machine import Machine
from ...events import ToolResult
from ...parsing.results.reads import MOST_SOURCE_BYTES
from .lacks import Lack, OnlyEnds
from .pieces import file_named
from .placing import Allowance, has_words_beyond, place
from .sources import LINES, Kind, Part, Source
from .spans import union
from .view import MOST_COMMANDS, Carried, View

CHARS_A_TURN = 24_000_000  # that are read and searched; some 20 ms
SECONDS_A_TURN = 0.015  # of the processor, where a user waits on a slow machine
PATH = re.compile(r"""(?<![^\s'"`|;&<>(),=])[^\s'"`|;&<>(),=]*[\w-]\.[A-Za-z]\w{0,7}\b""")
MATCH = re.compile(r"^([^:\n]{1,300}):[0-9]{1,9}:", re.MULTILINE)  # as a recursive search prints one
LONGEST_COMMAND, MOST_PATHS, MOST_PATTERNS, ENDS = 4_000, 3, 5, 200
MOST_COUNTED_BYTES = 1_000_000
SHORTEST_EXCERPT = 200  # a shorter output is taken for a count or a listing


class PrintedFiles:
    """One for each turn, because each turn has its own allowance."""

    def __init__(self, view: View, machine: Machine) -> None:
        self._view, self._machine = view, machine
        self._allowance = Allowance(CHARS_A_TURN)
        self._seconds_left = SECONDS_A_TURN
        self._texts: dict[Source, str | None] = {}
        self._commands: deque[tuple[str, ToolResult, Sequence[Lack], Carried]] = deque(maxlen=MOST_COMMANDS)

    def add_command(self, result: ToolResult, lacks: Sequence[Lack], carried: Carried) -> None:
        code, output = code_of(result), result.text("output")
        if "." in code:
            self._commands.append((code, result, lacks, carried))
            if len(output) >= SHORTEST_EXCERPT:
                self._view.commands.append((code, result.call_id, carried))
        if self._view.has_files:
            for source in dict.fromkeys(self._files_named_by(code, output)):
                if not source.whole:
                    self._compare(result, lacks, source, carried)

    def catch_up(self, source: Source) -> None:
        """A file is read for the first time, and commands may have printed some of it before."""
        name, compared = file_name(source.name.label), set()
        for code, result, lacks, carried in self._commands:
            if name in code:
                compared.add(carried)
                self._compare(result, lacks, source, carried)
        for code, call_id, carried in self._view.commands:
            if name in code and carried not in compared and not carried.is_lost:  # its text went with its turn
                self._view.add_part(source, Part(call_id, None), carried)

    def files_that_are(self, output: OnlyEnds, code: str) -> list[Source]:
        """A file that the command names, and that has the output's size, start and end, is that output."""
        for path in PATH.findall(code)[:MOST_PATHS] if output.total else ():
            if file := self._machine.open(path):
                with file:
                    size = file.seek(0, os.SEEK_END)
                    file.seek(max(size - 4 * ENDS, 0))
                    ending = file.read(4 * ENDS).decode(errors="replace").rstrip()
                    file.seek(0)
                    opening = file.read(4 * ENDS).decode(errors="replace")
                fits = output.total and 0.9 * output.total <= size <= 4 * output.total
                if fits and opening.startswith(output.head[:ENDS]) and ending.endswith(output.tail.rstrip()[-ENDS:]):
                    source = self._view.source(file_named(path), LINES, size)
                    if size <= MOST_COUNTED_BYTES:
                        self._text_of(source)  # which counts its lines
                    return [source]
        return []

    def _files_named_by(self, code: str, output: str) -> Iterator[Source]:
        words = dict.fromkeys(WORD.findall(code))
        for word in words:
            yield from (each for each in self._view.files_called(word) if file_name(each.name.label) in code)
        if patterns := [word for word in words if "*" in word and "." in word][:MOST_PATTERNS]:
            files = [source for source in self._view if source.name.kind is Kind.FILE]
            for pattern in patterns:
                yield from (each for each in files if fnmatch.fnmatchcase(file_name(each.name.label), pattern))
        if MATCH.match(output):
            for path in dict.fromkeys(MATCH.findall(output)):
                yield from filter(None, [self._view.find(file_named(path))])

    def _compare(self, result: ToolResult, lacks: Sequence[Lack], source: Source, carried: Carried) -> None:
        started = time.thread_time()
        self._allowance.until = started + self._seconds_left if self._machine.now() else None
        self._place(result, lacks, source, carried)
        self._seconds_left -= time.thread_time() - started

    def _place(self, result: ToolResult, lacks: Sequence[Lack], source: Source, carried: Carried) -> None:
        output, call_id = result.text("output"), result.call_id
        if not output.strip():
            return
        if source.out_of_reach:
            # No comparison can look into a packed file. A listing of it, though, gives itself away by its name.
            if not result.failed and file_name(source.name.label) not in output:
                self._view.add_part(source, Part(call_id, None, goes_further=True), carried)
            return
        if (text := self._text_of(source)) is None:
            self._view.add_part(source, Part(call_id, None), carried)
            return
        ends = next(((each.head, each.tail) for each in lacks if isinstance(each, OnlyEnds)), (output,))
        placed = [place(_rows_about(source, each), text, self._allowance) for each in ends]
        if spans := union(span for each in placed for span in each.spans):
            self._view.add_part(source, Part(call_id, spans), carried)
        # As `jq` prints it: in another layout, so that no range can be given.
        reworked = not spans and has_words_beyond("\n".join(ends), text, source.seen, self._allowance)
        if reworked or not all(each.is_all for each in placed):
            self._view.add_part(source, Part(call_id, None, goes_further=reworked), carried)

    def _text_of(self, source: Source) -> str | None:
        """None unless the file here can be the one that the view knows, and the allowance covers it."""
        if source not in self._texts and self._allowance.left > 0:
            self._texts[source] = None
            if file := self._machine.open(source.name.label):
                with file:
                    size = file.seek(0, os.SEEK_END)
                    if source.version in (None, size) and size <= min(MOST_SOURCE_BYTES, self._allowance.left):
                        file.seek(0)
                        self._texts[source] = text = file.read(size).decode(errors="replace")
                        self._allowance.left -= size
                        if source.total is None:
                            self._allowance.left -= size
                            source.version = size
                            source.measure(text.count("\n") + (not text.endswith("\n")))
        return self._texts.get(source)


def code_of(result: ToolResult) -> str:
    """Without the backslashes by which a shell keeps a name with spaces or brackets together."""
    code = string(result.arguments.get("command") or result.arguments.get("code"))[:LONGEST_COMMAND]
    return code.replace("\\ ", " ").replace("\\(", "(").replace("\\)", ")") if "\\" in code else code


def _rows_about(source: Source, output: str) -> str:
    """Of a search through several files, the matches in this one."""
    name = file_name(source.name.label)
    if not MATCH.match(output) or f"{name}:" not in output:
        return output
    rows = ((MATCH.match(row), row) for row in output.split("\n"))
    return "\n".join(row[match.end(1) + 1 :] for match, row in rows if match and file_name(match[1]) == name)
