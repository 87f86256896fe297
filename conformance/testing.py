"""What the pytest fixtures hand out, and the words that a script is written in."""

import contextlib
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from ..base.errors import OffcutsError
from ..base.scratch import scratch_folder
from ..fixture_gen.inputs.dye import Dye, Lines, Text
from ..fixture_gen.measures import tool_rows
from ..fixture_gen.rig.child.terms import PLUGIN_TOOLSETS
from ..fixture_gen.rig.rig import Run
from ..fixture_gen.rig.sandbox import temp_folder
from ..fixture_gen.rig.smoke import smoke_turn
from ..fixture_gen.scenario import Case
from ..fixture_gen.scenarios import all_scenarios
from ..fixture_gen.script import Ask, Fail, Found, Reply, Step, Web, call, together
from ..fixture_gen.storage.recordings import load_recordings, received_in, truths_in
from ..host.builds import Build
from .certify.installing import Installed, install
from .certify.ordinary_session import UNATTENDED
from .certify.sources import find_source
from .certify.watching import Callback, WatchedRig, callback_faults, callbacks_in, load_faults

__all__ = [
    "Ask", "Callback", "Dye", "Fail", "Found", "Lines", "PluginError", "PluginWarning", "RecordedResult", "Reply",
    "ScriptedHermes", "Session", "Text", "Web", "call", "together",
]  # fmt: skip
DRIVERS = {"library": "conversation", "cli": "cli_session", "gateway": "chat_gateway", "scheduled": "scheduled_turns"}
ANSWERS = ("once", "session", "always", "deny")
MOST_RIGS = 3


@dataclass(frozen=True)
class RecordedResult:
    build: str
    rule: str
    case: str
    tool: str
    arguments: Mapping[str, Any]
    result: Any  # as `transform_tool_result` got it
    delivered: Any  # as the model got it
    lost: bool  # whether the measured loss of this rule was in this call


def recorded_results() -> list[RecordedResult]:
    return [
        result
        for rule_id in all_scenarios()
        for build, recording in load_recordings(rule_id).items()
        for name, case in recording.cases.items()
        for result in _results_in(build, rule_id, name, case)
    ]


def _results_in(build: str, rule_id: str, name: str, case: Mapping[str, Any]) -> list[RecordedResult]:
    delivered = {call_id: row for body in received_in(case).bodies()[::-1] for call_id, row in tool_rows(body).items()}
    lost = {truth.call_id for truth in truths_in(case) if truth.lost}
    return [
        RecordedResult(
            build, rule_id, name, call["tool_name"], call["args"], call["result"],
            delivered.get(call["tool_call_id"]), call["tool_call_id"] in lost,
        )
        for hook, call in case["hooks"]
        if hook == "transform_tool_result"
    ]  # fmt: skip


class PluginError(OffcutsError):
    """A plugin did not load or, under `strict`, one of its callbacks failed."""


class PluginWarning(UserWarning):
    """A plugin's callback failed, and Hermes went on without it."""


@dataclass(frozen=True)
class Session:
    run: Run
    home: Path  # the Hermes home, until the next run
    callbacks: Sequence[Callback] = ()  # each call that Hermes made into a plugin under test, in order
    errors: Sequence[str] = ()  # what went wrong in those, with the line

    @property
    def shown(self) -> list[dict[str, Any]]:
        """For each `Ask`, what the user got: `reply` and `stderr`."""
        return list(self.run.received.returned)

    @property
    def requests(self) -> list[dict[str, Any]]:
        """The bodies that the model server received."""
        return self.run.received.bodies()

    @property
    def rows(self) -> dict[str, Any]:
        """Each tool result as the model last got it, by call id: `call_1`, `call_2`, ..."""
        return tool_rows(self.requests[-1])

    @property
    def hooks(self) -> list[tuple[str, dict[str, Any]]]:
        """The hooks of each turn with their arguments, in order, whether or not a plugin listens."""
        return [(name, arguments) for name, arguments in self.run.hooks]


class ScriptedHermes:
    def __init__(self, build: Build) -> None:
        self.build = build
        self.strict = False  # the default of `run`
        self._rigs: dict[object, WatchedRig] = {}
        self._installed: dict[str, Installed] = {}
        self._scratch = contextlib.ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._rigs:
            self._rigs.popitem()[1].__exit__()
        self._installed.clear()
        self._scratch.close()

    def run(
        self,
        script: Sequence[Step],
        *,
        plugins: Sequence[Path | str] = (),
        strict: bool = False,
        env: Mapping[str, str] | None = None,
        surface: str = "",
        plugin_tools: bool = False,
        **case: Any,
    ) -> Session:
        """Run the script with these plugins enabled. `case` takes fields of `Case`: files, config, web, ..."""
        played, installed = _case_of(script, surface, case, plugin_tools=plugin_tools), list(map(self._get, plugins))
        key = (*(each.root for each in installed), *sorted((env or {}).items()))
        rig = self._rigs.pop(key, None) or self._start(installed, env or {})
        with contextlib.ExitStack() as on_failure:
            on_failure.enter_context(rig)
            run = rig.run(played)
            on_failure.pop_all()
        self._rigs[key], events = rig, rig.take_events()
        session = Session(run, rig.sandbox.home, callbacks_in(events), callback_faults(events))
        if session.errors and (strict or self.strict):
            raise PluginError(f"on Hermes {self.build.version}, {'; '.join(session.errors)}")
        for error in session.errors:
            warnings.warn(f"On Hermes {self.build.version}, {error}", PluginWarning, stacklevel=2)
        return session

    def _get(self, plugin: Path | str) -> Installed:
        name = str(Path(plugin).resolve()) if isinstance(plugin, Path) or Path(plugin).exists() else plugin
        if name not in self._installed:
            scratch = self._scratch.enter_context(scratch_folder(temp_folder(), "offcuts-plugin-"))
            self._installed[name] = install(find_source(name, scratch, in_place=True), self.build, scratch)
        return self._installed[name]

    def _start(self, plugins: Sequence[Installed], env: Mapping[str, str]) -> WatchedRig:
        if len(self._rigs) >= MOST_RIGS:
            self._rigs.pop(next(iter(self._rigs))).__exit__()
        with contextlib.ExitStack() as on_failure:
            rig = on_failure.enter_context(WatchedRig(self.build, plugins, env))
            try:
                smoke_turn(rig)
            finally:  # a failed load is the cause of whatever else went wrong
                if faults := load_faults([name for each in plugins for name in each.names], rig.take_events()):
                    raise PluginError(f"on Hermes {self.build.version}, {'; '.join(faults)}")
            on_failure.pop_all()
        return rig


def _case_of(script: Sequence[Step], surface: str, fields: Mapping[str, Any], *, plugin_tools: bool) -> Case:
    typed = (step.text.partition(" ")[0] for step in script if isinstance(step, Ask) and isinstance(step.text, str))
    surface = surface or ("cli" if "driver" not in fields and {"/new", "/resume"} & set(typed) else "library")
    if surface not in DRIVERS:
        raise OffcutsError(f"there is no surface {surface!r}; choose from {', '.join(DRIVERS)}")
    case = Case("the script", script, [], **{"driver": DRIVERS[surface], **fields})
    if isinstance(case.approvals, str) or not set(case.approvals) <= set(ANSWERS):
        raise OffcutsError(f"approvals takes a list of {', '.join(ANSWERS)}")
    if case.approvals and surface not in ("library", "cli"):
        raise OffcutsError("approvals can be scripted only on the surfaces library and cli")
    config = {**UNATTENDED, **case.config} if surface == "cli" else case.config
    return replace(case, config=config, toolsets=[*case.toolsets, *[PLUGIN_TOOLSETS] * plugin_tools])
