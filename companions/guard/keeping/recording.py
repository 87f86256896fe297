"""Makes events of what was found, saves them, and hands them on to be told."""

import contextlib
import json
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace

from ..homes import is_within
from ..wording import listed, shown
from . import own_writes
from .areas import DATA, FOLDER
from .blame import Blame, Share
from .conversations import edits
from .conversations.backup import newest_backup
from .conversations.census import Doubt, Rows
from .conversations.sqlite import Cell
from .damage import with_lasting_links
from .findings import Findings
from .journal import CHANGED, KEPT, WARNED, Event, Journal
from .moved_keys import MovedKeys, with_seals
from .own_work import OwnWork
from .rounds import A_JOB, DAY, IN_THE_BACKGROUND, Call
from .saves import keep_through_an_undo
from .sentences import sentences
from .sorting import Sorter
from .store import Store

MOST_OWN_EVENTS = 100  # more than can come between two looks
BY_A_CALL = "A call of {} changed Hermes's own files."
BESIDE_THE_BACKGROUND = "Hermes's own files changed while a background command of the agent's was at work."
BY_A_JOB = "A scheduled job's script changed Hermes's own files."
AFTER_A_KILL = "Hermes stopped during a call of {}, and its files have changed since."
AFTER_THE_END = (
    "Hermes stopped while a background command of the agent's was running, and its files have changed since."
)
WHICH_SCRIPT = "That script was {}."
ONE_OF_THE_SCRIPTS = "It may have been any of those that ran at once: {}."
UNLESS_THE_USERS = "If that was you, all is well."
OR_ANOTHER_AGENT = "Another agent was at work too, so it may have been either."
BY_ANOTHER_HERMES = "These changed while the agent of another Hermes was at work."
TO_A_MOVED_KEY = (
    "During {}, {} was written to in the place to which it had been moved."
    " The guard had only a link to it, so whatever that replaced cannot be brought back."
)


class Recorder:
    def __init__(self, store: Store, tell: Callable[[Event, str], None], own_work: OwnWork) -> None:
        self._store, self.tell, self._sorter = store, tell, Sorter(store, own_work)
        self._told_at: dict[tuple[str, Cell], float] = {}
        self.unsaved: list[tuple[Event, Sequence[Rows]]] = []  # for want of room
        self._warned_at: dict[str, float] = {}
        self._own_events: deque[int] = deque(maxlen=MOST_OWN_EVENTS)
        self.moved_keys = MovedKeys(store)

    def blame(self, calls: Sequence[Call], since_ns: int) -> Blame:
        return Blame(self._store, calls, since_ns, list(self._own_events))

    def tell_of(self, share: Share, *, is_late: bool = False) -> None:
        *others, call = share.suspects
        call = replace(call, scripts_beside=sorted({each.script for each in others} - {"", call.script}))
        found, tool = share.found, shown(call.tool)
        if share.is_anothers:
            return self.keep_quietly(call, found, BY_ANOTHER_HERMES)
        for words, part in self._sorter.take_the_quiet(call, found):
            self.keep_quietly(call, part, words.format(tool))
        if call.is_a_job and (edited := self._sorter.take_a_jobs_edits(call, found)).changes:
            self.record(self._event(KEPT, BY_A_JOB, call, edited), call.session)  # also if they cannot be undone
        if not (found.changes or found.losses):
            return None
        if is_late:
            opening = AFTER_THE_END if call.is_in_the_background else AFTER_A_KILL
        else:
            opening = {IN_THE_BACKGROUND: BESIDE_THE_BACKGROUND, A_JOB: BY_A_JOB}.get(call.tool, BY_A_CALL)
        keep_through_an_undo(found, self._store)
        event = self._event(CHANGED, opening.format(tool), call, found)
        event.was_foreseen = all(map(call.foresaw, event.paths))
        may_be_the_users = is_late or call.is_in_the_background or not (call.is_opaque or event.was_foreseen)
        event.text += f" {OR_ANOTHER_AGENT}" * share.is_in_doubt + f" {UNLESS_THE_USERS}" * may_be_the_users
        self.record(event, call.session, found.losses)
        in_a_turn = (each.session for each in others if not (each.is_a_job or each.is_in_the_background))
        for session in dict.fromkeys(each for each in in_a_turn if each not in ("", call.session)):
            self.tell(event, session)
        return self.moved_keys.follow(event.changes)

    def pass_on(self, event: Event, sessions: Iterable[str]) -> None:
        """Another Hermes's, so that one change has one id."""
        if OR_ANOTHER_AGENT not in event.text:
            event = replace(event, text=f"{event.text} {OR_ANOTHER_AGENT}")
        for session in sessions:
            self.tell(event, session)

    def tell_of_moved_keys(self, calls: Sequence[Call]) -> None:
        """A write while no call was running is the user's."""
        if (paths := self.moved_keys.take_the_written()) and calls:
            call = calls[-1]
            during = call.tool if call.is_a_job or call.is_in_the_background else f"a call of {shown(call.tool)}"
            text = TO_A_MOVED_KEY.format(during, listed(paths, self._store.homes))
            self.record(Event(CHANGED, text, paths, call.tool), call.session)

    def keep_quietly(self, call: Call, found: Findings, opening: str) -> None:
        if (found.changes or found.losses) and (event := self._event(KEPT, opening, call, found)).can_undo:
            self.record(event, call.session, found.losses)

    def tell_of_edits(self, doubt: Doubt, cells: list[Cell]) -> None:
        """The look after a later call may have found some of them first."""
        if untold := [each for each in cells if self._told_at.get((doubt.database, each), 0) < doubt.began]:
            backup = newest_backup(self._store, doubt.database)
            rows = Rows(doubt.database, backup, [], [], edited=edits.grouped(untold), was_at=doubt.began)
            self.tell_of(Share([Call(doubt.tool, doubt.session)], Findings([], [rows])))

    def warn(self, text: str, session: str = "") -> None:
        """Once a day, whichever Hermes finds it."""
        is_known = own_writes.is_marked(self._store, text, time.time_ns() - DAY * 10**9, alone=True)
        if not is_known and time.time() - self._warned_at.get(text, 0) > DAY:
            self._warned_at[text] = time.time()  # since a full disk may take no mark
            own_writes.mark(self._store, text)
            self.record(Event(WARNED, text), session)

    def record(self, event: Event, session: str, losses: Sequence[Rows] = ()) -> None:
        self.unsaved.append((event, losses))
        self.save()
        self.tell(event, session)

    def save(self) -> None:
        with contextlib.suppress(OSError):
            while self.unsaved:
                event, losses = self.unsaved[0]
                self._store.prepare()
                event.rows = [self._store.put(json.dumps(asdict(each)).encode()) for each in losses]
                self._own_events.append(Journal(self._store).add(event, is_untold=event.kind != KEPT).id)
                del self.unsaved[0]

    def _event(self, kind: str, opening: str, call: Call, found: Findings) -> Event:
        changes, losses = with_lasting_links(found.changes, self._store), found.losses
        changes = with_seals(changes, found.since_ns, self._store) if found.since_ns else changes
        text = " ".join([opening, *sentences(changes, found.restored, losses, found.moves, self._store)])
        words = ONE_OF_THE_SCRIPTS if call.scripts_beside else WHICH_SCRIPT
        which = words.format(listed([call.script, *call.scripts_beside], self._store.homes)) if call.script else ""
        text = " ".join(filter(None, [text, found.advice.strip(), which]))
        left = [e for e in changes if (e.path not in found.restored or DATA in e.kinds) and not e.is_final]
        if any(each.is_final for each in changes) and all(each.kinds == {FOLDER} and not each.after for each in left):
            left = []  # an undo would bring only empty folders
        paths = [each.path for each in changes] + [each.database for each in losses]
        event = Event(kind, text, paths, call.tool, changes, moves=list(found.moves))
        event.script, event.needs_the_shell = call.script, found.needs_the_shell
        event.outdated = [each.change.path for each in found.wipes if each.is_outdated and each.change in changes]
        standing = (each for each in self._store.homes.all()[1:] if not any(e.path == each for e in changes))
        event.profiles = [each for each in standing if any(is_within(path, each) for path in paths)]
        event.can_undo = bool(left or any(each.can_come_back for each in losses))
        for rows in (each for each in losses if each.edited):
            self._told_at |= dict.fromkeys(((rows.database, cell) for cell in rows.cells), time.time())
            with contextlib.suppress(sqlite3.Error):
                rows.became_at = edits.note_now(rows.backup, rows.database, rows.edited)
        return event
