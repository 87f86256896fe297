"""The sources of one conversation, and the messages that carry parts of them."""

from collections import deque
from collections.abc import Callable, Collection, Iterator

from ....base.paths import WORD, file_name, is_one_path, same_file
from ....host.machine import Machine
from .pieces import Piece
from .sources import Kind, Name, Part, Source

PROMPT = "the system prompt"  # as a carrier; any other is the id of a call
A_MESSAGE = "a message"
MOST_SOURCES = 1_000
MOST_PARTS = 1_000  # of one source
MOST_COMMANDS = 50


class Carried:
    """The parts that one result brought."""

    __slots__ = ("chars", "is_lost", "parts")

    def __init__(self) -> None:
        self.chars: int | None = None  # of its row, once a hook has shown that
        self.is_lost = False
        self.parts: list[tuple[Source, Part]] = []


class View:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.complete = True  # False once it is known to lack sources that stored history may have
        self.skills: dict[str, Source] = {}
        self.masks: set[int] = set()  # the hash of each mask that the model was shown in place of a value
        self.previews: dict[str, int] = {}  # the size of each result that became a preview, by its copy's path
        self.commands: deque[tuple[str, str, Carried]] = deque(maxlen=MOST_COMMANDS)  # the newest, with their calls
        self._sources: dict[Name, Source] = {}
        self._files: dict[str, list[Name]] = {}  # by the last word of the file's own name
        self._carried: dict[str, list[Carried]] = {}  # some providers use one id for every call

    def __iter__(self) -> Iterator[Source]:
        return iter(list(self._sources.values()))

    def find(self, name: Name, version: object = None) -> Source | None:
        """A file is found by another path to it too, unless it then has another size."""
        source = self._sources.get(name)
        if source or name.kind is not Kind.FILE:
            return source
        others = [self._sources[each] for each in self._files.get(_word_of(name.label), ())]
        alike = (each for each in others[::-1] if self._are_one_file(each.name.label, name.label))
        return next((each for each in alike if version is None or each.version in (None, version)), None)

    def _are_one_file(self, one: str, other: str) -> bool:
        if not same_file(one, other):
            return False
        places = self._machine.locate(one), self._machine.locate(other)
        return places[0] == places[1] if all(places) else is_one_path(one, other)

    def files_called(self, word: str) -> list[Source]:
        return [self._sources[name] for name in self._files.get(word, ())]

    @property
    def has_files(self) -> bool:
        return bool(self._files)

    def source(self, name: Name, unit: str, version: object = None) -> Source:
        """The source of that name, begun afresh if it is new or has changed."""
        known = self.find(name, version)
        if known and (version is None or known.version in (None, version)):
            if version is not None:
                known.version, known.unit = version, unit
            return known
        return self._succeed(known, unit, version) if known else self._enter(Source(name, unit, version))

    def start_again(self, name: Name) -> None:
        if old := self.find(name):
            self._succeed(old, old.unit, None)

    def _succeed(self, old: Source, unit: str, version: object) -> Source:
        new = Source(old.name, unit, version)
        old.newest = new.newest = old.newest or [new]
        new.newest[0] = new
        new.earlier, old.earlier = old if old.parts else old.earlier, None
        return self._enter(new)

    def add(self, piece: Piece, carrier: str, carried: Carried | None = None) -> Source:
        source = self.source(piece.name, piece.unit, piece.version)
        if piece.total is not None:
            source.measure(piece.total)
        self.add_part(source, Part(carrier, piece.spans, goes_further=piece.goes_further), carried)
        return source

    def add_part(self, source: Source, part: Part, carried: Carried | None = None) -> None:
        if len(source.parts) >= MOST_PARTS:
            source.parts[-1].spans, source.parts[-1].gone, self.complete = None, False, False
            return
        source.add(part)
        (carried or self.new_carrier(part.carrier)).parts.append((source, part))

    def new_carrier(self, carrier: str) -> Carried:
        carried = Carried()
        alike = self._carried.setdefault(carrier, [])
        alike.append(carried)
        if len(self._carried) > 2 * MOST_SOURCES:
            self._let_go(self._carried.pop(next(each for each in self._carried if each != PROMPT)))
        elif len(alike) > MOST_PARTS:
            self._let_go([alike.pop(0)])
        return carried

    def last_carrier(self, carrier: str) -> Carried:
        return self._carried[carrier][-1] if carrier in self._carried else self.new_carrier(carrier)

    def keep_only(self, is_kept: Callable[[str, int | None], bool]) -> list[tuple[str, Source]]:
        """Takes away what the conversation no longer carries. `is_kept` gets a call's id and the size of its row."""
        taken = []
        for carrier, alike in list(self._carried.items()):
            if carrier == A_MESSAGE:  # a message has no id by which to follow it
                self._let_go(self._carried.pop(carrier))
            elif carrier != PROMPT:
                for carried in [each for each in alike if not is_kept(carrier, each.chars)]:
                    taken += [(carrier, source) for source, _ in carried.parts]
                    self.lose(carried)
                    alike.remove(carried)
                if not alike:
                    del self._carried[carrier]
        return taken

    def lose(self, carried: Carried) -> None:
        carried.is_lost = True
        for source, part in carried.parts:
            part.gone = True
            source.recount()

    def take_away(self, carrier: str) -> None:
        for carried in self._carried.pop(carrier, ()):
            for source, part in carried.parts:
                source.parts.remove(part)
                source.recount()

    def doubt(self) -> None:
        """Something took an unknown part of the conversation, and left no trace in it."""
        for carrier in [each for each in self._carried if each != PROMPT]:
            self._let_go(self._carried.pop(carrier))

    def doubt_call(self, call_id: str) -> None:
        self._let_go(self._carried.get(call_id, [])[-1:])

    def keep_images(self, calls: Collection[str], *, sure: bool) -> None:
        """A request can leave out an image that the conversation keeps, and a later one can have it again.

        So it is not `sure` on a build that shows only the conversation.
        """
        for source in self._sources.values():
            if source.name.kind is Kind.IMAGE:
                for part in source.parts:
                    if part.spans != [] or part.goes_further:
                        part.gone, part.spans = part.carrier not in calls, part.spans if sure else None
                source.recount()

    def forget(self, source: Source) -> None:
        name = source.name
        del self._sources[name]
        if name.kind is Kind.SKILL:
            del self.skills[name.label]
        elif name.kind is Kind.FILE:
            self.previews.pop(name.label, None)
            self._files[_word_of(name.label)].remove(name)
            if not self._files[_word_of(name.label)]:
                del self._files[_word_of(name.label)]

    def _enter(self, source: Source) -> Source:
        name, source.since = source.name, self._machine.now()
        if name.kind is Kind.SKILL:
            self.skills[name.label] = source
        elif name.kind is Kind.FILE and name not in self._sources:
            self._files.setdefault(_word_of(name.label), []).append(name)
        self._sources.pop(name, None)
        self._sources[name] = source
        if len(self._sources) > MOST_SOURCES:
            self.complete = False
            oldest = iter(self._sources.values())
            self.forget(next((each for each in oldest if each.name.kind is not Kind.SKILL), source))
        return source

    def _let_go(self, carriers: list[Carried]) -> None:
        """What is no longer followed is no longer claimed."""
        for carried in carriers:
            for source, part in carried.parts:
                part.spans = None
                source.recount()


def _word_of(path: str) -> str:
    return str((WORD.findall(file_name(path)) or [""])[-1])
