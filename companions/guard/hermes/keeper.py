"""The watch and the upkeep of one home, each on a thread of its own, so that no hook can overrun."""

import contextlib
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from ..keeping import auditing, defaults, letting_go, precedence, standalone, upkeep
from ..keeping.conversations import residents
from ..keeping.conversations.census import Doubt
from ..keeping.conversations.proofreading import Proofreader
from ..keeping.conversations.sqlite import Cell
from ..keeping.journal import Event, Journal
from ..keeping.store import Store
from ..keeping.watch import Watch
from ..wording import megabytes
from . import host

WAIT_SECONDS = 6.0  # a hook waits at most four times, and Hermes gives it 30 seconds
TIDY_SECONDS = 600
PAUSE_SECONDS = 0.02  # in which Hermes starts its command or sends its request, with Python to itself
TICK_SECONDS = 1.0  # between two looks while a background command runs
SHARE_OF_THE_TIME, SHARE_OF_THE_CAP = 100, 4  # that those looks may take, and their copies within two hours
WALKING_TICK_SECONDS, LONGEST_TICK_SECONDS = 10.0, 600.0
READING_SECONDS, IDLE_READING_SECONDS = (
    0.01,
    0.1,
)  # between two checks for a commit, in a call's first minute and after it
NOTING_SECONDS = 0.25  # between two checks for a call's new processes, and for what Hermes has saved
SHARE_UNTIL_TIDYING = 8  # of the cap, that new copies may take
COULD_NOT_WATCH = "The guard could not watch a call ({}), so damage may pass unnoticed. Hermes's `errors.log` has more."
SHARE_OF_A_CALL = 4  # that the readings may take
Value = TypeVar("Value")
logger = logging.getLogger(__name__)


class Keeper:
    def __init__(self, store: Store, tell: Callable[[Event, str, Store], None]) -> None:
        self.store = store
        self.proofreader = Proofreader(self.store, self._found)
        self.watch = Watch(self.store, lambda event, session: tell(event, session, self.store), self.proofreader)
        self._watching = ThreadPoolExecutor(1, "offcuts-guard")
        self._wanted, self._backed_up = threading.Event(), threading.Event()
        self._asking = threading.Lock()  # or a backup that began before a request could pass for its answer
        self._upkeep = threading.Thread(target=self._keep_up, name="offcuts-guard-upkeep", daemon=True)
        self._has_a_round, self._has_a_command = threading.Event(), threading.Event()
        self._is_watching = threading.Event()
        self._deleted_by_plugins: deque[str] = deque()
        self._at_rest: object = None
        self._may_rest = False
        self._tidied, self._put_by_then, self._is_stopped = 0.0, 0, False
        self._listener = auditing.Listener(
            self._after_git,
            self.watch.strangers.before_a_process,
            self.watch.strangers.before_an_opening,
            self._before_a_new_database,
            self._before_a_plugin_deletes,
            lambda: self.do(Watch.let_go),
        )

    def start(self) -> None:
        """At the first turn, so that the first look at the files is taken while the model thinks."""
        auditing.listen(self.store)
        auditing.listeners[self.store.homes.root] = self._listener
        self._watching.submit(self._warm_up).add_done_callback(_log_fault)
        self._upkeep.start()
        threading.Thread(target=self._make_rounds, name="offcuts-guard-rounds", daemon=True).start()
        threading.Thread(target=self._follow_commands, name="offcuts-guard-background", daemon=True).start()
        threading.Thread(target=self._read_along, name="offcuts-guard-commits", daemon=True).start()

    def stop(self) -> None:
        self._is_stopped = True
        if auditing.listeners.get(self.store.homes.root) is self._listener:  # and not a later load's
            del auditing.listeners[self.store.homes.root]
        self._wanted.set()
        self._has_a_round.set()
        self._has_a_command.set()
        self._is_watching.set()
        self._upkeep.join(WAIT_SECONDS)
        self.proofreader.stop()
        self._watching.shutdown()
        self.watch.stop()

    def _found(self, doubt: Doubt, cells: list[Cell]) -> None:
        self.do(lambda watch: watch.recorder.tell_of_edits(doubt, cells))

    def _after_git(self) -> None:
        """So that the checkpoint excuses nothing that the command does next, and is kept from it."""
        if self.watch.calls:
            self.do(lambda watch: watch.close([]))

    def _before_a_new_database(self, path: str) -> None:
        if self.watch.is_watching:
            self.do(lambda watch: watch.bring_back_in_a_call(path))

    def _before_a_plugin_deletes(self, path: str) -> None:
        """It does not wait, since the last look has kept the file."""
        self._deleted_by_plugins.append(path)
        self.begin(self._keep_from_plugins)

    def _keep_from_plugins(self, watch: Watch) -> None:
        if paths := [self._deleted_by_plugins.popleft() for _ in range(len(self._deleted_by_plugins))]:
            watch.keep_from_a_plugin(paths)

    def _warm_up(self) -> None:
        with contextlib.suppress(OSError):  # on a full disk; each look tries again
            self.store.prepare()
            standalone.leave_program(self.store)
        residents.find_earlier_writers()
        self.watch.recover()
        self.watch.close([])
        defaults.note_personality(self.store, host.default_personality())

    def do(self, job: Callable[[Watch], Value]) -> Value | None:
        """None if it failed, or is not done in time. It then still runs to its end."""
        future = self.begin(precedence.taken()(job))
        with contextlib.suppress(Exception):
            return future.result(WAIT_SECONDS)
        return None

    def begin(self, job: Callable[[Watch], Value]) -> Future[Value]:
        future = self._watching.submit(job, self.watch)
        future.add_done_callback(_log_fault)
        future.add_done_callback(lambda _: self._has_a_round.set() if self.watch.patrol.round else None)
        future.add_done_callback(lambda _: self._has_a_command.set() if self._needs_ticks() else None)
        future.add_done_callback(lambda _: self._is_watching.set() if self.watch.is_watching else None)
        return future

    def _needs_ticks(self) -> bool:
        return bool(self.watch.background or self.watch.recorder.unsaved)

    def watch_a_call(self, job: Callable[[Watch], Value], session: str) -> Value | None:
        """A failure must not look like a call that did no harm."""

        def told_if_it_fails(watch: Watch) -> Value:
            try:
                return job(watch)
            except Exception as error:
                cause = (isinstance(error, OSError) and error.strerror) or type(error).__name__
                watch.recorder.warn(COULD_NOT_WATCH.format(cause), session)
                raise

        return self.do(told_if_it_fails)

    def _read_along(self) -> None:
        while not self._is_stopped and self._is_watching.wait():
            self._is_watching.clear()
            pause, noted_at = PAUSE_SECONDS, time.monotonic()
            while self.watch.is_watching and not self._is_stopped:
                time.sleep(pause)
                precedence.give_way()
                began = time.thread_time()
                with contextlib.suppress(Exception):  # the edits are then known by their form alone
                    if self.watch.is_watching and self.watch.read_along():
                        self.back_up()
                if self.watch.calls and time.monotonic() - noted_at > NOTING_SECONDS:
                    noted_at = time.monotonic()
                    with contextlib.suppress(RuntimeError):  # Hermes is ending
                        self.begin(Watch.keep_up_in_a_call)
                least = READING_SECONDS if self.watch.has_a_recent_call else IDLE_READING_SECONDS
                pause = max(least, (time.thread_time() - began) * SHARE_OF_A_CALL)

    def _follow_commands(self) -> None:
        pause = TICK_SECONDS
        while not self._is_stopped and self._has_a_command.wait():
            time.sleep(pause)
            self._has_a_command.clear()
            with contextlib.suppress(Exception):  # which is logged, or says that Hermes is ending
                pause = self.begin(self._tick).result()

    def _tick(self, watch: Watch) -> float:
        """Returns the pause before the next."""
        began, put = time.thread_time(), self.store.bytes_put
        watch.save_what_waits()
        watch.tick()
        least = WALKING_TICK_SECONDS if watch.lookout.left_to_rounds else TICK_SECONDS
        for_room = 7_200 * SHARE_OF_THE_CAP * (self.store.bytes_put - put) / self.store.cap
        pause = max(least, (time.thread_time() - began) * SHARE_OF_THE_TIME, for_room)
        return min(pause, LONGEST_TICK_SECONDS) if watch.background else TICK_SECONDS

    def _make_rounds(self) -> None:
        """One short step at a time, so that a hook's job never waits for more than that."""
        while not self._is_stopped and self._has_a_round.wait():
            time.sleep(PAUSE_SECONDS)
            self._has_a_round.clear()
            with contextlib.suppress(Exception):  # which is logged, or says that Hermes is ending
                while self.watch.patrol.round:
                    self.begin(Watch.step).result()

    def back_up(self, seconds: float = 0.0) -> None:
        self._may_rest = False
        with self._asking:
            self._backed_up.clear()
            self._wanted.set()
        self._backed_up.wait(seconds)

    def rest_soon(self) -> None:
        """When no turn is running."""
        self._may_rest = True
        self._wanted.set()

    def _keep_up(self) -> None:
        while True:
            patience = letting_go.AFTER_A_TURN_SECONDS if self._may_rest else letting_go.IDLE_SECONDS
            while not self._wanted.wait(patience):
                with contextlib.suppress(Exception):  # which is logged, or says that Hermes is ending
                    self._let_go(patience / 2)
                patience = letting_go.IDLE_SECONDS
            precedence.give_way()
            self._wanted.clear()
            if self._is_stopped:  # asked only now, or the clearing could swallow the signal to stop
                return
            try:
                upkeep.back_up(self.store)
                self.watch.lookout.plugin_databases.back_up()
                with self._asking:
                    if not self._wanted.is_set():
                        self._backed_up.set()
                upkeep.pack_backups(self.store)
                if why := upkeep.why_there_is_no_room(self.store):
                    self._warn(why)
                has_grown = self.store.bytes_put - self._put_by_then > self.store.cap / SHARE_UNTIL_TIDYING
                if (has_grown or time.time() - self._tidied > TIDY_SECONDS) and (in_use := self.do(Watch.references)):
                    self._tidy(in_use)
            except (FileNotFoundError, FileExistsError):
                self._tidied = 0.0  # a call is deleting the store, which is mended afterwards
            except Exception:
                logger.warning("The guard's upkeep failed.", exc_info=True)

    def _let_go(self, least: float) -> None:
        """Also of what an undo or another Hermes has linked since. The events are read where no call waits."""

        def if_still_idle(watch: Watch) -> None:
            if watch.seconds_idle() > least and Journal(self.store).ids() == events:
                watch.let_go(needed)

        events = Journal(self.store).ids()
        if self.watch.seconds_idle() > least and (events, self.store.links()) != self._at_rest:
            needed = letting_go.needed_by_events(self.store)
            self.begin(if_still_idle).result()
            self._at_rest = events, self.store.links() & needed

    def _warn(self, text: str) -> None:
        self.do(lambda watch: watch.recorder.warn(text))

    def _tidy(self, in_use: set[str]) -> None:
        self._tidied, self._put_by_then = time.time(), self.store.bytes_put
        standalone.leave_program(self.store)
        precious = self.do(lambda watch: watch.lookout.most_precious()) or ()
        self.store.remember([*precious, *self.watch.caretaker.witness.copies()])
        tidied = upkeep.tidy(self.store, in_use, time.time())
        if tidied.has_dropped_a_change:
            self._warn(upkeep.DROPPED.format(megabytes(self.store.cap)))
        if tidied.surplus:
            self.do(lambda watch: upkeep.drop_the_surplus(self.store, tidied, watch.references()))


def _log_fault(future: Future[Value]) -> None:
    if error := future.exception():
        logger.warning("The guard could not watch a call.", exc_info=error)
