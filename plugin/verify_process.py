"""Runs `offcuts verify` beside the session: when the user asks, or by itself once for each new build."""

import atexit
import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from ..base.errors import OffcutsError
from ..base.labels import printable
from ..commands import standalone
from ..commands.shared.output import wrapped
from ..host.homes import data_folder
from .running_build import RunningBuild

LOWEST_PRIORITY = 19


class VerifyJob:
    def __init__(self, home: Path, options: Sequence[str]) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._progress = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = _start(home, options, self._output, self._progress)
        atexit.register(self.stop)

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        self._process.terminate()  # it ends its own children, and keeps the earlier evidence

    def status(self) -> str:
        running = self.running
        output, progress = (_text_of(file.fileno()) for file in (self._output, self._progress))
        latest = printable(progress.strip().rpartition("\n")[2], 600)
        return wrapped(f"Still checking: {latest or 'starting'}") if running else output.strip() or wrapped(latest)


def _text_of(descriptor: int) -> str:
    if hasattr(os, "pread"):
        return os.pread(descriptor, 1 << 20, 0).decode(errors="replace")
    os.lseek(descriptor, 0, os.SEEK_SET)
    return os.read(descriptor, 1 << 20).decode(errors="replace")


class AutoVerify:
    def __init__(self, build: RunningBuild) -> None:
        self._build = build
        self._asked: set[Path] = set()

    def is_due(self, home: Path) -> bool:
        """True once for each profile in a process, if the shipped evidence is of other builds."""
        is_due = home not in self._asked and bool(self._build.fingerprint) and not self._build.is_pinned
        self._asked.add(home)
        return is_due

    def start(self, home: Path) -> None:
        """Making the log claims the build, so only one process ever starts. The check outlasts that process."""
        with contextlib.suppress(OSError, OffcutsError):
            if not self._build.local(home):
                (log := auto_verify_log(home, self._build)).parent.mkdir(parents=True, exist_ok=True)
                with log.open("xb") as output:
                    _start(home, [], output, output, gently=True)


def auto_verify_log(home: Path, build: RunningBuild) -> Path:
    return data_folder(home) / "auto-verify" / f"{build.fingerprint}.log"


def _start(
    home: Path, options: Sequence[str], output: IO[bytes], progress: IO[bytes], *, gently: bool = False
) -> subprocess.Popen[bytes]:
    from ..fixture_gen.locate import resolve_build

    build, command = resolve_build(None), [sys.executable, "-B", "-P", standalone.__file__, "verify", *options]
    variables = {"HERMES_HOME": str(home), "PYTHONIOENCODING": "utf-8"} | ({"OFFCUTS_WORKERS": "1"} if gently else {})
    process = subprocess.Popen(
        [*command, "--hermes", str(build.source), "--python", str(build.python)],
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=progress,
        start_new_session=True,  # a Ctrl-C in the chat is meant for the turn
        creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0) if gently else 0,
    )
    if gently and hasattr(os, "setpriority"):
        os.setpriority(os.PRIO_PROCESS, process.pid, LOWEST_PRIORITY)
    return process
