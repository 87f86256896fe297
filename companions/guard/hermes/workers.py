"""In a gateway, passes on what kanban workers have found, and tells of a call in which another Hermes was killed."""

import contextlib
import threading
import time
from collections.abc import Callable

from ..keeping import markers
from ..keeping.journal import Journal
from ..keeping.store import UNTOLD, Store
from ..keeping.watch import Watch
from . import chat
from .keeper import Keeper
from .telling import Teller

PAUSE_SECONDS = 2.0


def follow(store: Store, keeper_of: Callable[[], Keeper], teller: Teller, has_stopped: Callable[[], bool]) -> None:
    def keep_collecting() -> None:
        time.sleep(PAUSE_SECONDS)
        while not has_stopped():
            with contextlib.suppress(Exception):  # the owner's next turn tells of it
                collect(store, keeper_of, teller)
            time.sleep(PAUSE_SECONDS)

    threading.Thread(target=keep_collecting, name="offcuts-guard-workers", daemon=True).start()


def collect(store: Store, keeper_of: Callable[[], Keeper], teller: Teller) -> None:
    journal, has_a_dead_one = Journal(store), any(markers.abandoned(store, with_own=False))
    if has_a_dead_one and not (teller.is_in_a_turn or keeper_of().watch.recorder.unsaved):
        earlier = set(journal.ids(UNTOLD))
        keeper_of().do(Watch.recover)  # also with nobody to tell, since the gateway's own database may have gone
        for number in set(journal.ids(UNTOLD)) - earlier if chat.home_channel() else ():
            journal.leave_for_the_gateway(journal.get(number))
    if journal.left_for_the_gateway() and chat.home_channel():
        teller.courier.send_home([(each, store) for each in journal.take_for_the_gateway()])
