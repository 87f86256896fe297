"""Brings results, and what rules report of them, into the view."""

import os
import re
from collections.abc import Sequence

from ....base.paths import file_name, same_file
from ....base.values import string
from ....host.machine import Machine
from ...events import Row, ToolResult
from ...parsing.results.reads import MOST_SOURCE_BYTES, path_of
from ...parsing.results.searches import SHORTEST_CLIPPED, matches_in
from .lacks import Clipped, Lack, Missing, OnlyEnds, OutOfReach, StopsShort, Unfinished
from .pieces import CHARS, Piece, file_named, names_in, pieces_of, version_of
from .placing import Allowance, lines_held, opening_in, place
from .sources import LINES, Gap, Kind, Name, Part, Source
from .spans import LINE, Spans, end_of, lines, union, within, without
from .view import Carried, View

CHARS_A_TURN = 24_000_000  # that are read and searched to place what commands print; some 20 ms
WORD = re.compile(r"""[^\s'"`|;&<>(),=/\\]+""")
PATH = re.compile(r"""(?<![^\s'"`|;&<>(),=])[^\s'"`|;&<>(),=]*[\w-]\.[A-Za-z]\w{0,7}\b""")
LONGEST_COMMAND, MOST_PATHS, ENDS = 4_000, 3, 200
MOST_COUNTED_BYTES = 1_000_000
PRINTERS = ("terminal", "execute_code")
UNITS = {Kind.FILE: LINES, Kind.IMAGE: "images", Kind.SEARCH: "matches", Kind.ACTION: "calls"}


class Filler:
    """One for each turn, because each turn has its own allowance."""

    def __init__(self, view: View, machine: Machine) -> None:
        self._view, self._machine = view, machine
        self._allowance = Allowance(CHARS_A_TURN)
        self._texts: dict[Source, str | None] = {}

    def add_result(self, result: ToolResult, lacks: Sequence[Lack] = ()) -> Carried:
        """As its handler returned it. What a script's own calls return never reaches the model."""
        view, carrier = self._view, result.call_id
        carried = view.new_carrier(carrier) if carrier else Carried()
        pieces = pieces_of(result) if carrier else []
        if lacks:
            pieces = _amended(pieces, lacks)
        for piece in pieces:
            view.add(piece, carrier, carried)
        if carrier and view.has_files:
            self._reach_other_files(result, lacks, carried)
        for lack in lacks:
            self._note(lack, carrier, carried, _code_of(result))
        return carried

    def add_report(self, lack: Lack, carrier: str) -> None:
        """For a loss that was found in a row or a request, and not in a handler's result."""
        carried = None
        if isinstance(lack, Clipped) and (source := self._view.find(lack.source)):
            for part in source.parts:
                if part.carrier == carrier and part.spans:
                    part.spans = without(part.spans, _line_ends(lack))
            source.recount()
        elif isinstance(lack, OnlyEnds):
            carried = self._view.last_carrier(carrier)
            self._view.add(_ends_of(lack), carrier, carried)
        self._note(lack, carrier, carried or Carried())

    def add_file(self, path: str, text: str, held: set[int], carrier: str) -> None:
        """A file that Hermes itself put before the model. `held` has the hash of each line that arrived."""
        rows = [row.strip() for row in text.removeprefix("\ufeff").removesuffix("\n").split("\n")]
        piece = Piece(file_named(path), LINES, len(rows), lines_held(rows, held), len(text.encode(errors="replace")))
        self._view.add(piece, carrier, self._view.last_carrier(carrier))

    def settle(self, row: Row, carried: Carried, preview: OnlyEnds | None, *, replaced: bool) -> None:
        """Corrects what the result was taken to bring, now that its row is known."""
        result, view = row.result, self._view
        brought = list(carried.parts)
        if preview:
            self.add_report(preview, result.call_id)
            if preview.copy and preview.total:
                view.previews[file_named(preview.copy).label] = preview.total
        whole = view.find(preview.source) if preview else None
        if not row.hooked:
            for name in names_in(result) if preview else ():
                if preview and name != preview.source:
                    view.add_part(view.source(name, UNITS.get(name.kind, CHARS)), Part(result.call_id, None), carried)
            return
        texts = {view.find(piece.name): piece.text for piece in pieces_of(result)}
        for source, part in brought:
            if whole:
                part.if_copy_is_read = whole, part.spans
            if replaced:
                opening = opening_in(texts.get(source, ""), preview.head if preview else "")
                part.spans, part.last_lines = _opening_of(part.spans, opening, source.unit), 0
            else:
                part.spans = None  # somebody changed it, and no rule says how
            part.new, part.goes_further = within(part.new, part.spans or ()), False
            source.recount()

    def gaps_for(self, lack: Lack, call_id: str) -> list[Gap]:
        source = None if isinstance(lack, StopsShort) else self._view.find(lack.source)
        bounds = None
        if isinstance(lack, Clipped):
            bounds = _line_ends(lack)
        elif isinstance(lack, OutOfReach):
            bounds = []
        gaps: list[Gap] = []
        while source and len(gaps) < MOST_PATHS:
            gaps.append(Gap(source, _parts_until(source, call_id), bounds))
            source, bounds = source.copy, None
        if isinstance(lack, OnlyEnds) and lack.source.kind is Kind.RESULT and len(gaps) > 1:
            # The oldest build shows a preview only as the turn ends, after the model has read its copy.
            gaps[1] = Gap(gaps[1].source, 0, [(end_of(lack.head), LINE * LINE)])
        return gaps

    def _note(self, lack: Lack, carrier: str, carried: Carried, code: str = "") -> None:
        source = self._view.source(lack.source, UNITS.get(lack.source.kind, CHARS))
        if isinstance(lack, Unfinished):
            source.total = None
        elif isinstance(lack, Clipped) and carrier and not source.parts:  # a search showed bits of it
            self._view.add_part(source, Part(carrier, None), carried)
        elif isinstance(lack, StopsShort):
            source.stops_short = True
        elif isinstance(lack, OutOfReach):
            source.out_of_reach = True
        elif isinstance(lack, Missing) and lack.total is not None:
            source.measure(lack.total)
        elif isinstance(lack, Missing) and source.name.kind is Kind.ACTION and source.whole:
            self._view.start_again(source.name)  # an earlier write is not the one that failed
        elif isinstance(lack, OnlyEnds) and carrier:
            copies = [self._view.source(file_named(lack.copy), LINES)] if lack.copy else []
            for copy in [*copies, *self._files_that_are(lack, code)]:
                if not any(each is copy for each, _ in carried.parts) or not copy.seen:
                    part = Part(carrier, [(0, end_of(lack.head))])
                    part.last_lines = lack.tail.strip("\n").count("\n")
                    self._view.add_part(copy, part, carried)
                    copy.place_last_lines()
                if not copy.leads_to(source):
                    source.copy, source = copy, copy

    def _files_that_are(self, output: OnlyEnds, code: str) -> list[Source]:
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

    def _reach_other_files(self, result: ToolResult, lacks: Sequence[Lack], carried: Carried) -> None:
        if result.tool in PRINTERS:
            code = _code_of(result)
            for word in dict.fromkeys(WORD.findall(code)):
                for source in self._view.files_called(word):
                    if not source.whole and file_name(source.name.label) in code:
                        self._place_output(result, lacks, source, carried)
        elif result.tool == "search_files":
            self._place_matches(result, carried)
        elif result.tool in ("write_file", "patch") and not result.failed:
            self._view.start_again(file_named(path_of(result)))

    def _place_output(self, result: ToolResult, lacks: Sequence[Lack], source: Source, carried: Carried) -> None:
        """The command's text only says which file to compare with. What counts is the content."""
        output = result.text("output")
        if source.out_of_reach:
            # No comparison can look into a packed file. A listing of it, though, gives itself away by its name.
            if output.strip() and not result.failed and file_name(source.name.label) not in output:
                self._view.add_part(source, Part(result.call_id, None, goes_further=True), carried)
            return
        ends = next(((each.head, each.tail) for each in lacks if isinstance(each, OnlyEnds)), (output,))
        text = self._text_of(source) if output.strip() else ""
        placed = [None if text is None else place(each, text, self._allowance) for each in ends]
        if any(placed) or None in placed:
            spans = union(span for each in placed for span in each or ()) if any(placed) else None
            self._view.add_part(source, Part(result.call_id, spans), carried)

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

    def _place_matches(self, result: ToolResult, carried: Carried) -> None:
        by_path: dict[str, list[int]] = {}
        for match in matches_in(result):
            if match.line > 0 and len(match.text) < SHORTEST_CLIPPED:
                by_path.setdefault(match.path, []).append(match.line)
        for path, numbers in by_path.items():
            source = self._view.find(file_named(path))
            if source and not source.whole and same_file(source.name.label, path):
                spans = union(lines(number, 1) for number in numbers)
                self._view.add_part(source, Part(result.call_id, spans), carried)


def _code_of(result: ToolResult) -> str:
    return string(result.arguments.get("command") or result.arguments.get("code"))[:LONGEST_COMMAND]


def _amended(pieces: list[Piece], lacks: Sequence[Lack]) -> list[Piece]:
    by_name: dict[Name, Piece] = {piece.name: piece for piece in pieces}
    for lack in lacks if pieces else ():
        if isinstance(lack, OnlyEnds):
            by_name[lack.source] = _ends_of(lack)
        elif isinstance(lack, Clipped) and (piece := by_name.get(lack.source)):
            piece.spans = without(piece.spans or (), _line_ends(lack))
    return list(by_name.values())


def _ends_of(lack: OnlyEnds) -> Piece:
    head, tail, total = len(lack.head), len(lack.tail), lack.total
    spans = union([(0, head), *([(max(total - tail, 0), total)] if total else [])])
    return Piece(lack.source, CHARS, total, spans, version_of(total, lack.head, lack.tail))


def _line_ends(lack: Clipped) -> Spans:
    return union(((number - 1) * LINE + lack.column, number * LINE) for number in lack.lines)


def _opening_of(spans: Spans | None, opening: str, unit: str) -> Spans:
    """Of a page of a file, `opening` is the numbered text."""
    if not spans or not opening:
        return []
    if unit != LINES:
        return within(spans, [(0, len(opening))])
    start, last = spans[0][0], opening.rpartition("\n")[2].partition("|")[2]
    return within(spans, [(start, start + opening.count("\n") * LINE + len(last))])


def _parts_until(source: Source, call_id: str) -> int:
    """The oldest builds show some losses only at the end of a turn, after the calls that may have mended them."""
    for at in range(len(source.parts), max(len(source.parts) - 100, 0), -1):
        if source.parts[at - 1].carrier == call_id and not source.parts[at - 1].gone:
            return at
    return len(source.parts)
