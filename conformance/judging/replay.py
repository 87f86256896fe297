"""Plays recorded hook payloads through the same observer that the plugin runs."""

import functools
import io
import itertools
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

from ...detectors.engine.observer import Observer
from ...detectors.engine.turn import Turn
from ...detectors.findings import Finding
from ...detectors.rule import Rule
from ...fixture_gen.inputs.recipes import bytes_of
from ...fixture_gen.rig.sandbox import HOME, WORK, config_of
from ...fixture_gen.scenario import CHANGED_HERMES, Case
from ...host.channels import JUDGED_HOOKS
from ...host.machine import Machine

_bytes_of: Callable[[Any], bytes] = functools.lru_cache(maxsize=32)(bytes_of)


class CaseMachine(Machine):
    """The config and the files of a case, as they were when a turn began."""

    def __init__(self, case: Case) -> None:
        self._config = config_of(case)
        self._first_files = {f"{WORK}/{name}": recipe for name, recipe in case.files.items()}
        self._first_files |= {f"{HOME}/{name}": recipe for name, recipe in case.home.items()}
        self._files, self._asks = self._first_files, case.asks
        self._is_changed = case.driver == CHANGED_HERMES

    def go_to_turn(self, number: int) -> None:
        self._files = dict(self._first_files)
        for ask in self._asks[:number]:
            self._files |= ask.options.get("write", {})

    def config(self) -> Mapping[str, Any]:
        return self._config

    def home(self) -> str:
        return HOME

    def is_measured_build(self) -> bool:
        return not self._is_changed

    def entries(self, folder: str) -> Mapping[str, bool]:
        start = posixpath.normpath(posixpath.join(WORK, folder)) + "/"
        below = (path.removeprefix(start).partition("/") for path in self._files if path.startswith(start))
        return {name: bool(slash) for name, slash, _ in below}

    def open(self, path: str) -> BinaryIO | None:
        recipe = self._files.get(posixpath.normpath(posixpath.join(WORK, path)))
        return None if recipe is None else io.BytesIO(_bytes_of(recipe))


@dataclass(frozen=True)
class Replay:
    turns: list[Turn]
    errors: Mapping[str, Exception]

    @property
    def findings(self) -> list[Finding]:
        return [finding for turn in self.turns for finding in turn.findings]


def replay(hooks: Iterable[Sequence[Any]], rules: Iterable[Rule], machine: Machine) -> Replay:
    turns: list[Turn] = []
    observer = Observer(rules, machine, turns.append)
    numbers = itertools.count(1)
    for hook, payload in hooks:
        if hook == "pre_llm_call" and isinstance(machine, CaseMachine):
            machine.go_to_turn(next(numbers))
        if hook in JUDGED_HOOKS:  # a rule is judged only on what the plugin listens to
            observer.feed(hook, payload)
    observer.close_all()
    return Replay(turns, observer.dispatcher.last_error)
