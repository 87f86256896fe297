"""Looks at the protected files before and after each call that can write. One thread at a time may use it."""

import contextlib
import os
import time
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from ..errors import GuardError
from ..table import CONVERSATIONS, RENAME_A_PROFILE
from ..wording import shown
from . import advice, allowance, identity, letting_go, markers, newcomers, own_writes, processes
from .background import LOOKS_TO_FORGET, Background, Saved, Start, Work
from .caretaking import Caretaker
from .conversations import residents
from .conversations.losses import Tally
from .conversations.proofreading import Proofreader
from .damage import of_databases_in_use, put_back_what_cannot_wait
from .databases import DATABASES
from .difference import Difference
from .findings import Findings
from .journal import REPAIRED, Change, Event
from .looks import Look, Lookout
from .marking import Marking
from .moves import note_moves
from .notifications import Notifications
from .own_work import OwnWork
from .patrol import Patrol
from .recording import AFTER_A_KILL, Recorder
from .rounds import Call, Span, Waits
from .saves import Saves
from .sentences import of_a_wipe
from .side_files import database_of, of_newcomers
from .store import Store, remove
from .strangers import Strangers
from .visits import Visits

BY_A_COMMAND = "These changed while Hermes's own {} ran."
BY_HERMES = "Hermes itself, or one of its commands, made these changes."
BY_EITHER = "Hermes wrote to its database while a call was running, and either may have made these edits."
BY_A_PLUGIN = "Another plugin deleted these between two calls."
LONGEST_COMMAND_NS = 60 * 10**9  # for which a look between calls waits until a command of Hermes's has ended
LIFTED = "The guard was lifted while a call was running, so it is on again. If that was you, lift it once more."


class Watch:
    def __init__(
        self,
        store: Store,
        tell: Callable[[Event, str], None] = lambda *_: None,
        proofreader: Proofreader | None = None,
    ) -> None:
        self.store, self.own_work = store, OwnWork(store)
        self.recorder = Recorder(store, tell, self.own_work)
        self._notifications = Notifications()
        self.lookout = Lookout(store, self._notifications)
        self._saves = Saves(store, self.lookout, self.own_work)
        self.background = Background(store.homes.root)
        self.caretaker = Caretaker(store)
        self._starts: dict[Hashable, Start] = {}
        self._marking = Marking(store, self.lookout, self.background)
        self.strangers = Strangers(store, self.background, self.lookout.doorkeeper)
        self._tally = Tally(store, proofreader or Proofreader(store), self.strangers)
        self._last, self.has_let_go = Look(), False
        self.calls: dict[Hashable, Call] = {}
        self.patrol = Patrol(store, self.lookout, self.recorder, self.calls.values(), lambda: self._last)

    def open(self, key: Hashable, call: Call, start: Start | None = None) -> None:
        """Whatever has changed while no call was running is the user's own doing."""
        self.settle(patience=residents.COMMIT_SECONDS, about_to_run=[call])
        if call.names_the_checkout or call.asked_about:
            self.patrol.tell_of(self.patrol.walk_the_checkout())
        expected = {top: area.expect_edits(call.asked_about) for top, area in self.lookout.areas.items()}
        self._last.state = {**self._last.state, **expected}
        self.calls[key] = call
        self._starts |= {key: start} if start else {}
        self._leave_marker()
        self.patrol.start_if_needed()

    def reopen(self, key: Hashable) -> None:
        """Of a call that has only waited for the user so far, and so has done nothing."""
        if call := self.calls.pop(key, None):
            try:
                self.open(key, call := replace(call, waits=Waits.NO))
            finally:
                self.calls[key] = call

    def close(self, keys: Collection[Hashable]) -> None:
        is_plain = all(key in keys and not call.asked_about for key, call in self.calls.items())
        self.calls |= {key: replace(self.calls[key], waits=Waits.NO) for key in keys if key in self.calls}
        try:
            for key in self._starts.keys() & keys:
                self.background.follow(self.calls[key], self._starts.pop(key))
            self.settle(in_haste=bool(self.calls) and is_plain)
        finally:
            for key in keys:
                self.calls.pop(key, None)
            if not self.calls:
                self._marking.forget_processes()
        if self.patrol.spans:
            self.patrol.start_over()
        self._leave_marker() if self.calls else self.rest()

    @property
    def is_watching(self) -> bool:
        return bool(self.calls or self.background)

    @property
    def has_a_recent_call(self) -> bool:
        return bool(self.calls) and time.time_ns() - self._last.began_ns < LONGEST_COMMAND_NS

    def keep_up_in_a_call(self) -> None:
        """So that neither a kill nor an undo goes back further than it must."""
        letting_go.note_work(self.store)  # since a full disk may have taken no marker
        for database in (each for each in list(self._last.censuses) if not os.path.lexists(each)):
            if own_writes.is_marked(self.store, database + own_writes.WANTED, self._last.began_ns, alone=True):
                self.bring_back_in_a_call(database)
        self.lookout.doorkeeper.keep_up()
        has_started_one = self._marking.note_processes(
            [each for key, each in self._starts.items() if key in self.calls]
        )
        if self._take_in_saves() or has_started_one:
            self._leave_marker()
        markers.touch(self.store)

    def bring_back_in_a_call(self, database: str) -> None:
        """Only where another file would come there anyway, since the call may be about to build one in its place."""
        is_known = database in self._last.censuses and not any(CONVERSATIONS in e.excused for e in self.calls.values())
        if self.is_watching and is_known and not self.lookout.doorkeeper.may_be_at_work_on(database):
            self.close([])

    def _take_in_saves(self) -> bool:
        state, calls = self._last.state, list(self.calls.values())
        if by_commands := self._saves.take_into(self._last, calls):
            self.recorder.keep_quietly(calls[-1], Findings(by_commands), BY_HERMES)
        return self._last.state is not state

    def set_waiting(self, key: Hashable, waits: Waits) -> None:
        if key in self.calls:
            self.calls[key] = replace(self.calls[key], waits=waits)
            self._leave_marker()

    def read_along(self) -> bool:
        """Between two looks, and from any thread. Returns whether there are new messages."""
        if any(each.needs_no_readers for each in list(self.calls.values())):
            return False
        return bool(sum(trail.keep_up() for trail in self._tally.trails.values()))

    def keep_from_a_plugin(self, paths: Collection[str]) -> None:
        """One that tidies after a turn may take more than the agent's scraps. In a call, the call's end tells of it."""
        if not self.calls:
            tops = tuple(each + os.sep for each in paths)
            entries = (each for area in self.lookout.areas.values() for each in area.entries.items())
            gone = [Change(path, entry, None) for path, entry in entries if (path + os.sep).startswith(tops)]
            self.recorder.keep_quietly(Call(""), Findings(gone), BY_A_PLUGIN)

    def tick(self) -> None:
        """Between calls, for as long as one has left something running."""
        is_recent = time.time_ns() - self._last.began_ns < LONGEST_COMMAND_NS
        if self.background and not self.calls and not (is_recent and self.lookout.doorkeeper.has_a_visitor()):
            spans = list(self.patrol.spans)
            self.settle()
            self.patrol.start_if_needed()
            if not self.lookout.left_to_rounds:
                self.patrol.spans = spans  # a round after each tick would cost far more than the tick
            self.rest()

    def wind_up(self) -> None:
        """So that what has ended by now blames nobody later, and the rest is known as it is now."""
        if jobs := [key for key, call in self.calls.items() if call.is_a_job]:
            self.close(jobs)
        for _ in range(LOOKS_TO_FORGET):
            self._marking.expire()
            self.tick()
        self.save_what_waits()
        self.let_go()

    def seconds_idle(self) -> float:
        return 0.0 if self.is_watching else (time.time_ns() - self._last.began_ns) / 1e9

    def let_go(self, needed: set[str] | None = None) -> None:
        """Of the links, which the next look makes again."""
        if not (self.is_watching or self.patrol.spans or self.recorder.unsaved):
            self.lookout.distrust_the_store()
            self.has_let_go |= letting_go.let_go(self.store, needed)

    def take_hold_again(self) -> None:
        """As a turn begins, so that its first call need not wait for that."""
        if self.has_let_go:
            self.close([])

    def rest(self) -> None:
        if not self.calls and self.background.running():
            self._leave_marker()
        elif not self.calls:
            if self.patrol.spans and (unchecked := self.lookout.left_to_rounds):
                self._marking.leave_for_a_round(self.patrol.spans, unchecked)
            else:
                markers.drop_own(self.store)
            if not self.background:
                self.lookout.release()

    def stop(self) -> None:
        self._notifications.close()
        markers.abandon(self.store)
        residents.move_out(self.store)

    def references(self) -> set[str]:
        return self.lookout.references().union(*(each.references() for each, _ in self.recorder.unsaved))

    def settle(self, *, in_haste: bool = False, patience: float = 0.0, about_to_run: Sequence[Call] = ()) -> None:
        letting_go.note_work(self.store)
        self.has_let_go = False
        self.store.reopen()
        self.store.make_room_if_full()
        self.patrol.see_the_rest()
        before = self._last
        calls = sorted(self.calls.values(), key=lambda each: (not each.is_a_job, each.is_opaque))  # the last is named
        self._mend_store(calls)
        self._last = self.lookout.look(_databases_of([*calls, *about_to_run]), in_haste=in_haste, patience=patience)
        self._saves.late.finish(self._last.visits if self.is_watching else Visits())
        if calls := [*self.background.at_work(), *calls]:
            self.patrol.spans.append(span := Span(before.began_ns, time.time_ns(), calls))
            self._report(before, span)
            markers.set_aside(self.store) if self.recorder.unsaved else None
        else:
            self._tally.excuse(before, self._last)
            self._last.glances = self.lookout.glance()
        self.recorder.tell_of_moved_keys(calls)
        if about_to_run and self.calls:
            self._tally.excuse_so_far(self._last)
        self._tally.follow(self._last)

    def recover(self) -> None:
        """Takes over from earlier processes, and reports on each call that one of them died in."""
        with contextlib.suppress(GuardError):
            self.recorder.moved_keys.catch_up()
        for path in markers.abandoned(self.store, with_own=not self._last.began_ns):
            with contextlib.suppress(GuardError, FileNotFoundError, ValueError):
                before, calls, left_running = markers.read(self.store, path)
                self.settle()
                work = self._take_over(left_running, path) if left_running else Work.WROTE
                calls = [self.background.after(work, e) if e.is_in_the_background else e for e in calls]
                if calls := [each for each in calls if work or not each.is_in_the_background]:
                    self._last.visits = Visits()  # nothing was heard of the time in between
                    self._report(before, Span(before.began_ns, time.time_ns(), calls), is_late=True)
            if not self.recorder.unsaved:
                markers.clear(self.store, path)
        self.rest()

    def _take_over(self, left_running: Saved, marker: str) -> Work:
        if markers.is_of_this_container(marker):
            return self.background.take_over(left_running)
        if os.path.getmtime(marker) > identity.LOADED_AT:  # or else that container has likely made way for this one
            self.background.watch_out_for_the_unseen()
        return Work.WROTE

    def _report(self, before: Look, span: Span, *, is_late: bool = False) -> None:
        calls, call = span.calls, span.calls[-1]
        difference = Difference(self.store, before, self._last, span)
        found, quiet = difference.by_whom()
        found.since_ns = before.began_ns
        blame = self.recorder.blame(calls, before.began_ns)
        shared = blame.take_what_is_recorded(found, whoever_did_it=is_late or call.is_in_the_background)
        if is_late and not any(each.is_opaque for each in calls):
            unforeseen = found.take(lambda change: not any(each.foresaw(change.path) for each in calls))
            self.recorder.keep_quietly(call, unforeseen, AFTER_A_KILL.format(shown(call.tool)))
        self._put_back_and_count(before, span, found, quiet, is_late=is_late)
        anybodys = self._tally.anybodys(span, found.losses)  # before those go that another Hermes has told of
        for event in {each.id: each for each in [*shared, *blame.take_recorded_rows(found)]}.values():
            self.recorder.pass_on(event, blame.sessions)
        if found.changes or found.losses or any(each.names_the_checkout or each.asked_about for each in calls):
            walked = self.patrol.walk_the_checkout()  # now, so that one undo takes back all of it
            self.patrol.tell_of([each for each in walked if each[0].calls != calls])
            found.changes += [change for each, more in walked if each.calls == calls for change in more]
        for each in (quiet, found):
            note_moves(each, difference.was, difference.now, self.store)
        if (names := sorted({name for each in calls for name in each.commands})) != [RENAME_A_PROFILE]:
            commands = ", ".join(shown(f"hermes {name}") for name in names)
            self.recorder.keep_quietly(call, quiet, BY_A_COMMAND.format(commands) if names else BY_HERMES)
        self.recorder.keep_quietly(call, Findings([], anybodys), BY_EITHER)
        made = [self.own_work.of(each.waiting) for each in calls]
        may_be_moved = any(not (change.after or any(change.path in each for each in made)) for change in found.changes)
        for share in blame.shares(found):
            self.recorder.tell_of(share, is_late=is_late and not call.is_a_job)
        if not (may_be_moved or call.is_in_the_background):
            self.own_work.saw(span, difference.was, difference.now)
        if "profile" in names and before.homes.keys() < self._last.homes.keys():
            self.own_work.saw_profiles(call.waiting, self._last.homes.keys() - before.homes.keys(), difference.now)
        is_lifted = self._last.allowance not in ("", before.allowance)
        if is_lifted and not (is_late or allowance.is_the_users(self.store, self._last.allowance)):
            remove(self.store.path(allowance.FILE))
            self.recorder.record(Event(REPAIRED, LIFTED, tool=call.tool), call.session)

    def _put_back_and_count(self, before: Look, span: Span, found: Findings, quiet: Findings, *, is_late: bool) -> None:
        """Also while the guard is lifted: no permission lets a running Hermes do without its database."""
        in_the_way = of_newcomers(found.changes, before.state)
        if urgent := of_databases_in_use(found.changes, self.store) if is_late else found.changes:
            with_the_guard = not (is_late or span.calls[-1].outlasts_its_turn)
            with newcomers.carried_over(found, in_the_way, self.store):
                found.restored = put_back_what_cannot_wait(
                    urgent, in_the_way, self.store, with_the_guard=with_the_guard
                )
        if found.restored:
            put_back = {each.path: each.before for each in found.changes if each.path in found.restored}
            removed = dict.fromkeys(each for each in in_the_way if database_of(each) in put_back)
            self._last = self.lookout.look_again(self._last, removed | put_back, _databases_of(self.calls.values()))
        # Only now, since to open a database whose journal is missing would start a second one.
        replaced = {e.path for e in (*found.changes, *quiet.changes) if not e.is_only_of_the_mode} - set(found.restored)
        unkept = {database_of(e.path) or e.path for e in found.changes if e.is_final} & before.censuses.keys()
        found.losses, quiet.losses = self._tally.losses(before, self._last, span, replaced | unkept)
        found.take(lambda each: (database_of(each.path) or each.path) in unkept)  # there is still the backup
        found.losses = [*found.losses, *self._tally.all_in(unkept, before, span)]
        self._last.glances = self.lookout.glance()
        writer_of = partial(self.strangers.writer_of, self._last, span, found.restored, is_late=is_late)
        swap_of = partial(self.strangers.swap_of, before, self._last, span)
        fresh, theirs = before.state.get(DATABASES, {}), self.lookout.plugin_databases
        glances = theirs.glance_since(before.glances) if is_late else self._last.glances
        found.wipes = list(theirs.wipes(before.glances, glances, fresh, writer_of, swap_of))
        found.needs_the_shell = any(not is_late or processes.holds_a_nameless(os.getpid(), e) for e in unkept)
        unlinked = (before.glances[e.path] for e in found.changes if e.is_final and e.path in before.glances)
        found.needs_the_shell |= any(processes.has_open_anywhere(each.inode) for each in unlinked)
        is_beyond_use = any(e.can_come_back and self._tally.is_beyond_use(e.database, self._last) for e in found.losses)
        found.advice = advice.most_urgent(
            found,
            in_the_way,
            has_moved=os.path.islink(root := self.store.homes.root) and root in before.homes,
            is_beyond_use=is_beyond_use,
            may_be_open_elsewhere=is_late and bool(self._last.pulse.others and replaced & before.censuses.keys()),
            is_in_doubt=any(map(self._tally.may_include_hermess, found.losses)),
        )
        for wipe in list(theirs.stand_ins(before.glances, found.changes, span.began_ns)):
            found.stand_in(wipe.change, *of_a_wipe(wipe, self.store))

    def _mend_store(self, calls: list[Call]) -> None:
        text = self.caretaker.bring_the_records_back(in_a_call=bool(calls), is_watching=self.is_watching)
        if text and calls:
            self.recorder.record(Event(REPAIRED, text, tool=calls[-1].tool), calls[-1].session)
        self.lookout.forget_what_the_store_has_lost()
        self.caretaker.move_in()
        self.save_what_waits()

    def save_what_waits(self) -> None:
        if self.recorder.unsaved:
            self.recorder.save()
            markers.drop_the_one_aside(self.store) if not self.recorder.unsaved else None

    def _leave_marker(self) -> None:
        self._marking.leave(self._last, self.calls.values())

    def step(self) -> None:
        if self.patrol.step():
            self.rest()

    def end_round(self) -> None:
        """At the end of a turn, which may not wait for a quiet moment."""
        while self.patrol.round:
            self.step()
        if self.patrol.spans:
            self.settle()
            self.patrol.make_the_last_round()
            self._leave_marker() if self.calls else self.rest()


def _databases_of(calls: Iterable[Call]) -> set[str]:
    return {name for each in calls for name in each.databases}
