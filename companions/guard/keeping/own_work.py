"""What an agent has made in its present turn. It may go on to change or delete that, unasked."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ..homes import is_within, names_in
from ..table import ALWAYS_READ, CREDENTIALS, JOBS, LEFTOVER, MEMORIES, PLUGIN_DATA, PLUGINS, SKILLS
from . import own_writes
from .damage import State
from .rounds import Call, Span
from .store import CALLS, Store

ROWS = (SKILLS, JOBS, PLUGINS, MEMORIES)


class OwnWork:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._made: dict[str, set[str]] = {}  # by session
        self._lent: dict[str, set[str]] = {}  # by subagent, until it begins

    def of(self, session: str) -> Collection[str]:
        return self._made.get(session, ())

    def lend(self, parent: str, child: str) -> None:
        self._lent[child] = self._made.setdefault(parent, set())

    def begin(self, session: str) -> None:
        """After a fatal error, no hook has ended the last turn. A subagent shares the work of the turn that sent it."""
        self.forget(session)
        if session in self._lent:
            self._made[session] = self._lent.pop(session)

    def rename(self, earlier: str, session: str) -> None:
        self._made[session] = self._made.setdefault(earlier, set())

    def forget(self, session: str) -> None:
        for each in (session, ""):
            self._made.pop(each, None)

    def add(self, session: str, paths: Iterable[str]) -> None:
        homes = self._store.homes
        made = (each for each in paths if homes.row_of(each) in (*ROWS, CREDENTIALS))
        named = {os.path.basename(each) for each in ALWAYS_READ}  # which is much quicker to ask
        self._made.setdefault(session, set()).update(
            each for each in made if not (os.path.basename(each) in named and homes.is_always_read(each))
        )

    def foresee(self, call: Call) -> None:
        """Among a plugin's files, only the call's own words tell which new one is the agent's."""
        named = (each for each in call.its_own if self._store.homes.row_of(each) is PLUGIN_DATA)
        self._made.setdefault(call.waiting, set()).update(named)

    def saw(self, span: Span, before: State, after: State) -> None:
        """A new file is of the call that names it, or else of the likeliest, unless it is known as another's."""
        store, new = self._store, set(self._new_in(span, before, after))
        has_company = bool(new) and len(names_in(store.path(CALLS))) > 1  # another Hermes, whose call never saw them
        for call in (each for each in span.calls if each.its_own):
            named = {e for e in new if any(is_within(e, own) or is_within(own, e) for own in call.its_own)}
            self.add(call.waiting, named)
            new -= named
            for path in named if has_company else ():
                own_writes.mark_as_made(store, path)
        if new and own_writes.is_marked_as_made(store, store.homes.root, span.began_ns):
            made = [each for each in new if own_writes.is_marked_as_made(store, each, span.began_ns)]
            new.difference_update(made, (str(folder) for each in made for folder in Path(each).parents))
        self.add(span.calls[-1].waiting, new)
        for path in new if has_company else ():
            own_writes.mark(store, path + own_writes.BY_EITHER)
            own_writes.mark_as_made(store, path)

    def share(self, calls: Iterable[Call], paths: Iterable[str], since_ns: int) -> None:
        """Those that these calls may just as well have made, so that their loss gets a quiet snapshot and no alarm."""
        unsure = [e for e in paths if own_writes.is_marked(self._store, e + own_writes.BY_EITHER, since_ns, alone=True)]
        for call in (each for each in calls if each.is_opaque):
            self.add(call.waiting or call.session, unsure)

    def _new_in(self, span: Span, before: State, after: State) -> Iterator[str]:
        """Not what Hermes installed, an undo brought back, or a new link leads to."""
        homes, excused = self._store.homes, span.excused
        for top, new in after.items():
            if new is not (old := before.get(top, {})) and (row := homes.areas.get(top)) in ROWS and row not in excused:
                paths = new.keys() - old.keys() if old or top not in homes.targets else ()
                yield from (each for each in paths if not own_writes.is_marked(self._store, each, span.began_ns))

    def saw_profiles(self, session: str, homes: Collection[str], state: State) -> None:
        """One that was just made holds nothing of the user's yet, so the agent may set it up, keys and all."""
        tops = (top for top in state if any(is_within(top, each) for each in homes))
        self._made.setdefault(session, set()).update(path for top in tops for path in state[top])

    def holds(self, session: str, path: str) -> bool:
        """With all that is in it."""
        made = self.of(session)
        return path in made and all(
            each in made or any(map(LEFTOVER.fullmatch, each[len(path) :].split(os.sep))) for each in all_in(path)
        )


def all_in(path: str) -> list[str]:
    folders = () if os.path.islink(path) else os.walk(path)
    return [path, *(os.path.join(folder, name) for folder, inner, files in folders for name in inner + files)]
