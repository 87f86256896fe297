"""Brings results, and what rules report of them, into the view."""

from collections.abc import Sequence

from ....host.machine import Machine
from ...events import Row, ToolResult
from ...parsing.results.reads import path_of
from ...parsing.results.searches import SHORTEST_CLIPPED, matches_in
from .lacks import Clipped, Lack, Masked, Missing, OnlyEnds, OutOfReach, StopsShort, Unfinished, Unplaced
from .pieces import CHARS, Piece, file_named, names_in, pieces_of, version_of
from .placing import lines_held, opening_in
from .printed import PrintedFiles, code_of
from .sources import LINES, Gap, Kind, Name, Part, Source
from .spans import LINE, Spans, end_of, lines, union, within, without
from .view import Carried, View

MOST_COPIES, MOST_MASKS, MOST_PATCHES = 3, 1_000, 100
PRINTERS = ("terminal", "execute_code")
UNITS = {Kind.FILE: LINES, Kind.IMAGE: "images", Kind.SEARCH: "matches", Kind.ACTION: "calls"}


class Filler:
    """One for each turn."""

    def __init__(self, view: View, machine: Machine) -> None:
        self._view = view
        self._printed = PrintedFiles(view, machine)

    def add_result(self, result: ToolResult, lacks: Sequence[Lack] = ()) -> Carried:
        """As its handler returned it. What a script's own calls return never reaches the model."""
        view, carrier = self._view, result.call_id
        carried = view.new_carrier(carrier) if carrier else Carried()
        pieces = pieces_of(result) if carrier else []
        if lacks:
            pieces = _amended(pieces, lacks)
        for piece in pieces:
            if result.tool == "read_file":
                self._look_back(piece)
            view.add(piece, carrier, carried)
        if carrier and result.tool in PRINTERS:
            self._printed.add_command(result, lacks, carried)
        elif carrier and view.has_files:
            self._reach_other_files(result, carried)
        for lack in lacks:
            self._note(lack, carrier, carried, code_of(result))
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
        if lack.source is None:
            brought = self._view.last_carrier(call_id).parts
            return [Gap(each, _parts_until(each, call_id)) for each, _ in brought]
        source = None if isinstance(lack, StopsShort | Masked) else self._view.find(lack.source)
        bounds = None
        if isinstance(lack, Clipped):
            bounds = _line_ends(lack)
        elif isinstance(lack, OutOfReach):
            bounds = []
        gaps: list[Gap] = []
        while source and len(gaps) < MOST_COPIES:
            gaps.append(Gap(source, _parts_until(source, call_id), bounds))
            source, bounds = source.copy, None
        if isinstance(lack, OnlyEnds) and lack.source.kind is Kind.RESULT and len(gaps) > 1:
            # The oldest build shows a preview only as the turn ends, after the model has read its copy.
            gaps[1] = Gap(gaps[1].source, 0, [(end_of(lack.head), LINE * LINE)])
        return gaps

    def _note(self, lack: Lack, carrier: str, carried: Carried, code: str = "") -> None:
        if isinstance(lack, Unplaced):
            self._view.doubt_call(lack.carrier)
            return
        if isinstance(lack, Masked):
            self._view.masks |= lack.masks if len(self._view.masks) < MOST_MASKS else set()
            if lack.lines and (read := self._view.find(lack.source)):
                read.masked = union([*read.masked, *(lines(number, 1) for number in lack.lines)])
            return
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
            for copy in [*copies, *self._printed.files_that_are(lack, code)]:
                if not any(each is copy for each, _ in carried.parts) or not copy.seen:
                    part = Part(carrier, [(0, end_of(lack.head))])
                    part.last_lines = lack.tail.strip("\n").count("\n")
                    self._view.add_part(copy, part, carried)
                    copy.place_last_lines()
                if not copy.leads_to(source):
                    source.copy, source = copy, copy

    def _look_back(self, piece: Piece) -> None:
        """Before its own part joins, so that what came earlier is not taken for a follow-up."""
        is_whole = piece.spans == [lines(1, piece.total or 0)]
        if piece.name.kind is Kind.FILE and piece.total and not is_whole and not self._view.find(piece.name):
            source = self._view.source(piece.name, piece.unit, piece.version)
            source.measure(piece.total)
            self._printed.catch_up(source)

    def _reach_other_files(self, result: ToolResult, carried: Carried) -> None:
        if result.tool == "search_files":
            self._place_matches(result, carried)
        elif result.tool in ("write_file", "patch") and not result.failed:
            self._note_edit(file_named(path_of(result)), is_a_patch=result.tool == "patch")

    def _note_edit(self, name: Name, *, is_a_patch: bool) -> None:
        if not (old := self._view.find(name)):
            return
        versions, old.before_patches = (*old.before_patches, old), ()
        self._view.start_again(name)
        if is_a_patch and old.newest and len(versions) <= MOST_PATCHES:
            old.newest[0].before_patches = versions
        elif not is_a_patch and not any(map(_may_be_whole, versions)):
            for each in versions:
                each.was_overwritten = True

    def _place_matches(self, result: ToolResult, carried: Carried) -> None:
        by_path: dict[str, list[int]] = {}
        for match in matches_in(result):
            if match.line > 0 and len(match.text) < SHORTEST_CLIPPED:
                by_path.setdefault(match.path, []).append(match.line)
        for path, numbers in by_path.items():
            source = self._view.find(file_named(path))
            if source and not source.whole:
                spans = union(lines(number, 1) for number in numbers)
                self._view.add_part(source, Part(result.call_id, spans), carried)


def _may_be_whole(source: Source) -> bool:
    is_read = source.total is not None and not without([lines(1, source.total)], source.seen_or_masked)
    return is_read or source.whole or not source.is_placed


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
