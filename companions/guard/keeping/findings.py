"""What one look has found, before it is told or kept."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from .conversations.census import Rows
from .journal import Change
from .plugin_databases import Wipe
from .side_files import database_of


@dataclass
class Findings:
    changes: list[Change]
    losses: Sequence[Rows] = ()
    moves: Sequence[list[str]] = ()
    restored: Collection[str] = field(default_factory=list)
    advice: str = ""
    wipes: Sequence[Wipe] = ()
    carried_over: int = 0  # messages, from a database that was begun in the real one's place
    since_ns: int = 0  # of the look before
    needs_the_shell: bool = False  # Hermes must be quit before the undo

    def stand_in(self, change: Change, *remarks: str) -> None:
        """For the change to that database, and those to its journal or log."""
        if change.path not in self.restored:
            others = (each for each in self.changes if database_of(each.path) != change.path)
            self.changes = [change if each.path == change.path else each for each in others]
            self.advice = " ".join([self.advice, *remarks])

    def take(self, is_wanted: Callable[[Change], bool]) -> "Findings":
        """Splits those off, unless they were put back at once."""
        taken = [each for each in self.changes if each.path not in self.restored and is_wanted(each)]
        paths = {each.path for each in taken}
        moves = [each for each in self.moves if each[0] in paths]
        self.changes = [each for each in self.changes if each.path not in paths]
        self.moves = [each for each in self.moves if each not in moves]
        return Findings(taken, moves=moves, since_ns=self.since_ns)
