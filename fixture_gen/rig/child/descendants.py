"""Finds and ends the processes below one that we started, including those that left its process group."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """On Linux, keep daemons below this process when their parent exits, so that they can still be found."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_descendants(ancestor: int) -> None:
    # A process can fork between being listed and being ended, so look again.
    for _ in range(20):
        found = descendants(ancestor)
        if not found:
            return
        for pid in found:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)


def descendants(ancestor: int) -> list[int]:
    parents = _parents_from_proc() if sys.platform == "linux" else _parents_from_ps()
    family = [ancestor]
    for member in family:
        family.extend(pid for pid, parent in parents.items() if parent == member)
    return family[1:]


def _parents_from_proc() -> dict[int, int]:
    parents = {}
    for folder in Path("/proc").iterdir():
        if folder.name.isdigit():
            with contextlib.suppress(OSError, ValueError):
                state, parent = (folder / "stat").read_bytes().rpartition(b")")[2].split()[:2]
                if state != b"Z":
                    parents[int(folder.name)] = int(parent)
    return parents


def _parents_from_ps() -> dict[int, int]:
    if os.name == "nt":
        return {}
    with subprocess.Popen(["ps", "-A", "-o", "pid=,ppid=,stat="], stdout=subprocess.PIPE, text=True) as lister:
        rows = [line.split() for line in lister.communicate()[0].splitlines()]
    return {int(pid): int(parent) for pid, parent, state in rows if int(pid) != lister.pid and state[0] != "Z"}
