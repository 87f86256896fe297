"""What the pytest fixtures hand out, and the words that a script is written in."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ..base.errors import OffcutsError
from ..fixture_gen.inputs.dye import Dye, Lines, Text
from ..fixture_gen.measures import tool_rows
from ..fixture_gen.rig.rig import Rig, Run
from ..fixture_gen.rig.smoke import smoke_turn
from ..fixture_gen.scenario import Case
from ..fixture_gen.scenarios import all_scenarios
from ..fixture_gen.script import Ask, Fail, Found, Reply, Step, Web, call, together
from ..fixture_gen.storage.recordings import load_recordings, received_in, truths_in
from ..host.builds import Build

__all__ = [
    "Ask", "Dye", "Fail", "Found", "Lines", "RecordedResult", "Reply", "ScriptedHermes", "Session", "Text", "Web",
    "call", "together",
]  # fmt: skip
MANIFEST_NAME = re.compile(r"""^name:\s*["']?([\w.-]+)""", re.MULTILINE)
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


@dataclass(frozen=True)
class Session:
    run: Run
    home: Path  # the Hermes home, until the next run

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


class ScriptedHermes:
    def __init__(self, build: Build) -> None:
        self.build = build
        self._rigs: dict[tuple[Path, ...], Rig] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._rigs:
            self._rigs.popitem()[1].__exit__()

    def run(self, script: Sequence[Step], *, plugins: Sequence[Path] = (), **case: Any) -> Session:
        """Run the script with these plugin folders enabled. `case` takes fields of `Case`: files, config, web, ..."""
        key = tuple(Path(folder).resolve() for folder in plugins)
        rig = self._rigs.pop(key, None) or self._start(key)
        with contextlib.ExitStack() as on_failure:
            on_failure.enter_context(rig)
            run = rig.run(Case("the script", script, [], **{"driver": "conversation", **case}))
            on_failure.pop_all()
        self._rigs[key] = rig
        return Session(run, rig.sandbox.home)

    def _start(self, plugins: Sequence[Path]) -> Rig:
        if len(self._rigs) >= MOST_RIGS:
            self._rigs.pop(next(iter(self._rigs))).__exit__()
        with contextlib.ExitStack() as on_failure:
            rig = on_failure.enter_context(Rig(self.build, plugins={_name_of(folder): folder for folder in plugins}))
            smoke_turn(rig)
            on_failure.pop_all()
        return rig


def _name_of(plugin: Path) -> str:
    manifest = plugin / "plugin.yaml"
    found = MANIFEST_NAME.search(manifest.read_text(encoding="utf-8")) if manifest.is_file() else None
    if not found:
        raise OffcutsError(f"{plugin} has no plugin.yaml with a name; give the plugin's own folder")
    return found[1]
