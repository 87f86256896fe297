"""Watches the script of a scheduled job, which Hermes runs without any tool call."""

import contextlib
import os
import threading
import time
from collections.abc import Callable
from typing import Any

from ..keeping.rounds import A_JOB, Call
from ..table import JOBS
from .keeper import Keeper

POLL_SECONDS, START_SECONDS = 0.1, 30.0


def watch_script(keeper_of: Callable[[], Keeper], words: list[str], process: Any) -> None:
    keeper, key = keeper_of(), (A_JOB, id(process))
    paths = (os.path.realpath(each) for each in map(str, words) if os.path.isabs(each))
    if not (script := next((each for each in paths if keeper.store.homes.row_of(each) is JOBS), "")):
        return

    def close_at_its_end() -> None:
        """Hermes waits for it, and so sets its status. One that could not be started gets no number."""
        deadline = time.monotonic() + START_SECONDS
        while process.returncode is None and (process.pid or time.monotonic() < deadline):
            time.sleep(POLL_SECONDS)
        with contextlib.suppress(RuntimeError):  # Hermes is ending, and its next start reports on the job
            keeper.do(lambda watch: watch.close([key]))

    keeper.do(lambda watch: watch.open(key, Call(A_JOB, A_JOB, script=script)))
    threading.Thread(target=close_at_its_end, name="offcuts-guard-job", daemon=True).start()
