"""Whether one plugin works on one build."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...base.errors import OffcutsError
from ...base.values import items, mapping
from ...fixture_gen.rig.rig import HarnessError, Run
from ...fixture_gen.rig.servers.own_requests import tool_key, tools_of
from ...host.builds import Build
from .certificate import BROKEN, UNTESTED, WORKS, OnBuild
from .imports import Import, imports_of_hermes, is_hermes
from .installing import Installed, Unfit, install
from .ordinary_session import ordinary_session
from .running import RUNNING
from .sources import Source
from .watching import Event, WatchedRig, at, callback_faults, callbacks_in, load_faults, of_kind

# What Hermes says of a plugin that it loads only once the config chooses it, such as a memory provider.
CHOSEN_BY_CONFIG = ("exclusive plugin", "model-provider", "register_cron_scheduler")


class Conditions(NamedTuple):
    env: Mapping[str, str]
    config: Mapping[str, Any]
    longest_callback: float


def check_on(build: Build, source: Source, conditions: Conditions, scratch: Path) -> tuple[str, OnBuild]:
    """Also returns the plugin's own name and version, once it is installed."""
    try:
        plugin = install(source, build, scratch)
    except OffcutsError as error:
        return "", OnBuild(build.version, build.kind, BROKEN if isinstance(error, Unfit) else UNTESTED, [str(error)])
    imports = imports_of_hermes(plugin.root, plugin.entries)
    run, mishap, events = watch_session(build, [plugin], imports, conditions)
    result = OnBuild(build.version, build.kind, BROKEN, load_faults(list(plugin.names), events))
    if any(words in reason for words in CHOSEN_BY_CONFIG for reason in result.reasons):
        result.verdict = UNTESTED
        result.reasons.append("name it in the config with --config KEY=VALUE, and test it with claims")
        return plugin.label, result
    result.reasons += [*_unknown_hooks(events), *callback_faults(events), *_unresolved(imports, events)]
    if run and not load_faults(list(plugin.names), events):
        result.reasons += _out_of_reach(run, events)
        result.exercised, result.not_exercised = _coverage(plugin, imports, events)
    elif not result.reasons:
        runs_alone = bool(watch_session(build, [], [], conditions)[0])
        result.verdict = BROKEN if runs_alone else UNTESTED
        without = "only without the plugin" if runs_alone else "on this build not even without the plugin"
        result.reasons.append(f"an ordinary session runs {without}: {mishap}")
    result.verdict = result.verdict if result.reasons else WORKS
    return plugin.label, result


def watch_session(
    build: Build, plugins: Sequence[Installed], imports: Sequence[Import], conditions: Conditions
) -> tuple[Run | None, str, list[Event]]:
    """The run, or else why it did not finish; and what the watcher saw either way."""
    case = ordinary_session(sorted({(each.module, each.name) for each in imports}), conditions.config)
    rig = WatchedRig(build, plugins, conditions.env, conditions.longest_callback)
    with rig, RUNNING.until_done(rig.stop):
        try:
            run = rig.run(case)
        except HarnessError as error:
            return None, error.cause, rig.take_events()
        if (answered := len(run.received.bodies())) < len(case.answers):
            return None, f"it stopped after {answered} of {len(case.answers)} steps", rig.take_events()
        return run, "", rig.take_events()


def _unknown_hooks(events: Sequence[Event]) -> Iterator[str]:
    for each in {(each["kind"], each["name"]): each for each in of_kind("registered", events)}.values():
        if not each["exists"]:
            yield at(f"this build has no {each['kind']} {each['name']}", each["where"])


def _lacking(imports: Sequence[Import], events: Sequence[Event]) -> Iterator[tuple[Import, bool]]:
    """Each that failed, and whether Hermes itself lacks it. Otherwise an optional package is not installed."""
    failed = {(each["module"], each["name"]): each for each in of_kind("unresolved", events)}
    for each in imports:
        if event := failed.get((each.module, each.name)):
            yield each, is_hermes(event["lacking"])


def _unresolved(imports: Sequence[Import], events: Sequence[Event]) -> Iterator[str]:
    for each, is_absent in _lacking(imports, events):
        if is_absent and not each.is_guarded:
            yield at(f"it imports {each}, which this build does not have", each.where)


def _out_of_reach(run: Run, events: Sequence[Event]) -> Iterator[str]:
    offered = {name for body in run.received.bodies() for name in tools_of(body)}
    accounted_for = {(each["kind"], each["name"]) for each in events if each["event"] in ("ran", "unavailable")}
    accounted_for |= {(each["kind"], each["name"]) for each in of_kind("deferred", events)}
    for each in of_kind("registered", events):
        if (each["kind"], each["name"]) in accounted_for:
            continue
        if each["kind"] == "tool" and tool_key(each["name"]) not in offered:
            yield at(f"its tool {each['name']} is not offered to the model", each["where"])
        elif each["kind"] == "command":
            yield at(f"its command /{each['name']} is never reached; Hermes may have one of that name", each["where"])


def _coverage(plugin: Installed, imports: Sequence[Import], events: Sequence[Event]) -> tuple[list[str], list[str]]:
    ran = {(each.kind, each.name) for each in callbacks_in(events)}
    unavailable = {each["name"] for each in of_kind("unavailable", events)}
    exercised, left = [], []
    for kind, name in dict.fromkeys((e["kind"], e["name"]) for e in of_kind("registered", events) if e["exists"]):
        if (kind, name) in ran:
            exercised.append(f"the {kind} {name}")
        elif kind == "tool":
            why = "its own check says that it is unavailable" if name in unavailable else "offered, but never called"
            left.append(f"the tool {name} ({why})")
        elif kind != "command":  # which is a fault
            left.append(f"the {kind} {name}" + " (it exists, but did not fire)" * (kind in ("hook", "middleware")))
    left += [
        at(f"the code that imports {each}, which it does without", each.where)
        if is_absent
        else at(f"the import of {each}, which needs a package that is not installed", each.where)
        for each, is_absent in _lacking(imports, events)
        if each.is_guarded or not is_absent
    ]
    needed = (mapping(each).get("name", each) for each in items(plugin.manifest.get("requires_env")))
    left += [f"whatever needs the variable {name}; give it with --env" for name in needed]
    return exercised, left if exercised or left else ["anything: it registers nothing here"]
