"""`/limits verify`: runs `offcuts verify` beside the session, and says how far it has got."""

import atexit
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ...base.errors import OffcutsError
from ...base.labels import printable
from ...commands import standalone
from ...commands.shared.output import wrapped
from ...fixture_gen.locate import resolve_build
from .asking import Asking

OPTIONS: dict[str, list[str]] = {"": [], "quick": ["--quick"], "--quick": ["--quick"]}


class VerifyJob:
    def __init__(self, home: Path, options: Sequence[str]) -> None:
        build = resolve_build(None)
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._progress = tempfile.TemporaryFile()  # noqa: SIM115
        command = [sys.executable, "-B", "-P", standalone.__file__, "verify", *options]
        self._process = subprocess.Popen(
            [*command, "--hermes", str(build.source), "--python", str(build.python)],
            env=os.environ | {"HERMES_HOME": str(home), "PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._progress,
            start_new_session=True,  # a Ctrl-C in the chat is meant for the turn
        )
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


def verify(asking: Asking, words: Sequence[str]) -> str:
    if not asking.caller.is_local:
        raise OffcutsError(
            "verify runs only from the CLI, the TUI or Desktop, or as `hermes limits verify` in a shell."
        )
    choice, jobs, key = " ".join(words).lower(), asking.runtime.jobs, ("verify", asking.home)
    if choice not in (*OPTIONS, "stop"):
        raise OffcutsError(f"`{asking.command} verify` takes nothing, quick or stop.")
    if choice == "stop":
        if key in jobs:
            jobs.pop(key).stop()
        return "No check is running now. Earlier evidence is kept."
    if key in jobs:
        job = jobs[key] if jobs[key].running else jobs.pop(key)
        return str(job.status())
    jobs[key] = VerifyJob(asking.home, OPTIONS[choice])
    return wrapped(
        "Checking this Hermes in a sandbox, in the background. It takes a few minutes and spends no tokens. "
        f"Repeat `{asking.command} verify` for the progress and the result."
    )
