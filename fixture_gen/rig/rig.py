"""One Hermes in one sandbox with its stand-in servers, running one case at a time."""

import contextlib
import json
import queue
import re
import subprocess
import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ...base.errors import OffcutsError
from ...host.builds import Build
from ...host.wires import WIRES
from ..inputs.recipes import text_of
from ..measures import Received
from ..scenario import MODEL, Case
from . import probe
from .child.script_error import MISSCRIPTED
from .child.terms import JOB, LACKING, OUTCOME
from .processes import end_tree
from .sandbox import API_KEY, Sandbox
from .servers import web_server
from .servers.loopback import Loopback
from .servers.model_server import ScriptedModel
from .servers.own_requests import OwnRequests

CASE_SECONDS = 120.0
LOG_NAME, REQUESTS_NAME = "hermes.log", "requests.json"


class HarnessError(OffcutsError):
    """A turn did not run as scripted. It says nothing about Hermes's limits, and certifies nothing."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause or message  # without the names of the build and the case


class Lacking(HarnessError):
    """A case needs something that this build does not have."""


@dataclass(frozen=True)
class Run:
    """What one case left behind, as it was."""

    hooks: list[list[Any]]
    received: Received
    output: str  # what Hermes printed


class Rig:
    def __init__(
        self, build: Build, seconds: float = CASE_SECONDS, plugins: Mapping[str, Path | None] | None = None
    ) -> None:
        self.build = build
        self.warm_wires: set[str] = set()  # those on which the running supervisor has had a smoke turn
        self._seconds = seconds
        self._own_requests = OwnRequests()
        self._model: ScriptedModel | None = None
        self._server = Loopback()
        try:
            self.sandbox = Sandbox(build, self._server.url, plugins)
        except BaseException:
            self._server.close()
            raise
        self._supervisor: subprocess.Popen[str] | None = None
        self._statuses: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._stopped = False
        self._starting = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._server.close()
        self.sandbox.remove()

    def stop(self) -> None:
        """End every process of this rig. Safe from any thread."""
        self._stopped = True
        self._end_supervisor()

    def _end_supervisor(self) -> None:
        """Unless the rig was stopped, the next case starts another."""
        with self._starting:
            if self._supervisor:
                end_tree(self._supervisor)
                with contextlib.suppress(OSError, AttributeError):
                    self._supervisor.stdin.close()  # type: ignore[union-attr]
            self._supervisor = None
            self.warm_wires.clear()

    def run(self, case: Case, *, warm: bool = False, optional_tools: Collection[str] | None = None) -> Run:
        """`warm` marks a smoke turn. With `optional_tools`, the build must have every other tool that is called."""
        self._model = model = ScriptedModel(case, self.sandbox.localise, self._own_requests, learning=warm)
        web = web_server.WebBackend(case.web)
        self._server.respond = lambda path, body: (web if path.startswith(web_server.PREFIX) else model).respond(
            path, body
        )
        self.sandbox.lay_out(case)
        self._write_job(case)
        status = self._ask("fresh" if case.fresh else "warm" if warm else "fork")
        output = self.output()
        for tool in model.missing_tools():
            if optional_tools is not None and tool not in optional_tools:
                raise self.error(case, f"Tool '{tool}' does not exist")
        if faults := ([status] if status else model.departures()):
            last_words = self.sandbox.anonymise(output.strip().rpartition("\n")[2])[:300]
            if status.endswith(f"status {MISSCRIPTED}"):
                raise self.error(case, last_words)
            if status.endswith(f"status {LACKING}"):
                missing = re.sub(r" \(.*", "", last_words)  # without the path of the install
                raise self.error(case, f"this build lacks what the scenario needs: {missing}", Lacking)
            raise self.error(case, "; ".join(faults) + (f". It last printed: {last_words}" if last_words else ""))
        log = self.sandbox.home / probe.LOG_NAME
        try:
            hooks = [json.loads(line) for line in log.read_bytes().splitlines()] if log.exists() else []
            outcome = json.loads((self.sandbox.base / OUTCOME).read_text(encoding="utf-8"))
        except (FileNotFoundError, ValueError) as error:
            raise self.error(case, "it ended before it had written down what happened") from error
        return Run(hooks, Received(model.log, web.log, outcome["result"]), output)

    def error(self, case: Case, cause: str, kind: type[HarnessError] = HarnessError) -> HarnessError:
        return kind(f"Hermes {self.build.version} did not run {case.name!r} as scripted: {cause}", cause)

    def output(self) -> str:
        """What Hermes printed in the last case."""
        return (self.sandbox.base / LOG_NAME).read_text(encoding="utf-8", errors="replace")

    def requests_made(self) -> int:
        """How far the last case got."""
        return len(self._model.log) if self._model else 0

    def keep(self, folder: Path) -> None:
        """Copy the sandbox as the last case left it, with the requests that the model received."""
        self.sandbox.copy_to(folder)
        if self._model:
            requests = {"scripted": self._model.log, "added by the build": self._model.added}
            (folder / REQUESTS_NAME).write_text(json.dumps(requests, indent=1), encoding="utf-8")

    def _write_job(self, case: Case) -> None:
        job = {
            "driver": case.driver,
            "source": str(self.build.source),
            "server": self._server.url,
            "api_key": API_KEY,
            "model": MODEL,
            "wire": WIRES[case.wire]._asdict(),
            "toolsets": list(case.toolsets),
            "agent": dict(case.agent),
            "stored": case.stored or "stored_prompt" in case.channels,
            "approvals": list(case.approvals),
            "exact": case.exact,
            "asks": [{"text": text_of(ask.text), **ask.options} for ask in case.asks],
        }
        (self.sandbox.base / JOB).write_text(self.sandbox.localise(json.dumps(job)), encoding="utf-8")
        (self.sandbox.base / OUTCOME).unlink(missing_ok=True)
        (self.sandbox.base / LOG_NAME).write_bytes(b"")

    def _ask(self, mode: str) -> str:
        """Have the supervisor run the job. Returns what went wrong, if anything."""
        with self._starting:
            if self._stopped:
                return "it was stopped"
            self._supervisor = self._supervisor or self._start()
            with contextlib.suppress(OSError):  # it has died, which the reader reports
                print(mode, file=self._supervisor.stdin, flush=True)
        try:
            status = self._statuses.get(timeout=self._seconds)
        except queue.Empty:
            self._end_supervisor()
            return f"it was still running after {self._seconds:g} s"
        if not status:
            self._end_supervisor()
        return {"0": "", "": "it crashed"}.get(status, f"it crashed with status {status}")

    def _start(self) -> "subprocess.Popen[str]":
        script = Path(__file__).with_name("child") / "start.py"
        with (self.sandbox.base / LOG_NAME).open("ab") as log:
            try:
                process = subprocess.Popen(
                    [self.build.python, "-P", script, "supervisor", self.build.source, self.sandbox.base],
                    cwd=self.sandbox.work,
                    env=self.sandbox.environment(),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    text=True,
                    start_new_session=True,  # Ctrl-C is for the harness, which then ends the whole tree
                )
            except OSError as error:
                raise HarnessError(f"{self.build.python} does not start ({error.strerror}); reinstall it") from error
        self._statuses = queue.SimpleQueue()  # an ended supervisor may still report to the old one
        threading.Thread(target=_read_statuses, args=(process.stdout, self._statuses), daemon=True).start()
        return process


def _read_statuses(stream: Any, statuses: "queue.SimpleQueue[str]") -> None:
    with stream:
        for line in stream:
            statuses.put(line.strip())
    statuses.put("")
