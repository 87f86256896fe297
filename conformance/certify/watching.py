"""A rig with plugins under test, and what the watcher in it saw."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...fixture_gen.rig.child.terms import VARIABLE
from ...fixture_gen.rig.rig import CASE_SECONDS, Rig
from ...host.builds import Build
from .installing import Installed

LOG_NAME = "watched.jsonl"
Event = Mapping[str, Any]


@dataclass(frozen=True)
class Callback:
    """One call that Hermes made into a plugin."""

    plugin: str
    kind: str  # hook, middleware, tool, command or shell command
    name: str
    tool: str  # that a hook was about
    arguments: Sequence[str]  # their names
    seconds: float
    error: str  # what it raised
    where: str  # the line that raised, or else the one that registered it

    def __str__(self) -> str:
        what = f"raised {self.error}" if self.error else "ran"
        return at(f"the {self.kind} {self.name} {what}", self.where)


class WatchedRig(Rig):
    def __init__(
        self, build: Build, plugins: Sequence[Installed], env: Mapping[str, str], longest_callback: float = 0
    ) -> None:
        names = {name: folder for plugin in plugins for name, folder in plugin.names.items()}
        super().__init__(build, CASE_SECONDS + longest_callback, names)
        self._log = self.sandbox.base / LOG_NAME
        roots = {name: str(plugin.root.resolve()) for plugin in plugins for name in plugin.names}
        if roots:
            watch = {"log": str(self._log), "roots": roots, "seconds": longest_callback}
            self.sandbox.variables[VARIABLE] = json.dumps(watch)
        if paths := [str(path) for plugin in plugins for path in plugin.paths]:
            self.sandbox.variables["PYTHONPATH"] = os.pathsep.join(paths)
        self.sandbox.variables |= {name: self.sandbox.localise(value) for name, value in env.items()}

    def take_events(self) -> list[Event]:
        """Those since the last time."""
        text = self._log.read_text(encoding="utf-8") if self._log.exists() else ""
        self._log.unlink(missing_ok=True)
        return [json.loads(self.sandbox.anonymise(line)) for line in text.split("\n")[:-1]]


def of_kind(event: str, events: Sequence[Event]) -> list[Event]:
    return [each for each in events if each["event"] == event]


def at(text: str, where: str) -> str:
    return f"{text} ({where})" if where else text


def callbacks_in(events: Sequence[Event]) -> list[Callback]:
    return [
        Callback(
            each["plugin"], each["kind"], each["name"], each.get("tool", ""), each.get("arguments", ()),
            each["seconds"], each.get("error", ""), each["where"],
        )
        for each in of_kind("ran", events)
    ]  # fmt: skip


def load_faults(names: Sequence[str], events: Sequence[Event]) -> list[str]:
    """Why each plugin that did not load failed. Empty too if Hermes did not get as far as its plugins."""
    listed = {each["name"]: each for listing in of_kind("listed", events) for each in listing["plugins"]}
    complaints, faults = of_kind("complaint", events), []
    for name in names:
        about = [each for each in complaints if name in each["text"] or (each.get("where") and name not in listed)]
        raised = next((each for each in about if each.get("error")), None)
        if name in listed and listed[name]["enabled"] and not listed[name]["error"]:
            continue
        if raised:
            faults.append(at(f"{name} did not load: {raised['error']}", raised["where"]))
        elif name in listed:
            faults.append(f"{name} did not load: {listed[name]['error'] or 'Hermes left it disabled'}")
        elif of_kind("listed", events):
            faults.append(f"{name} did not load: {about[0]['text'] if about else 'Hermes did not find it'}")
    return faults


def callback_faults(events: Sequence[Event]) -> list[str]:
    """Each once, however often it happened."""
    callbacks = callbacks_in(events)
    faults = [str(each) for each in callbacks if each.error]
    ran = {(each.kind, each.name) for each in callbacks}
    faults += [
        at(f"the {each['kind']} {each['name']} is async, and this build never awaits it", each["where"])
        for each in of_kind("deferred", events)
        if (each["kind"], each["name"]) not in ran
    ]
    faults += [
        at(f"the {each['kind']} {each['name']} was still running after {each['seconds']:g} s", each["where"])
        for each in of_kind("overran", events)
    ]
    return list(dict.fromkeys(faults))
