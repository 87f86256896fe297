"""How limits and the plugin API differ between two recorded builds. It reads recordings, and asks no detector."""

import difflib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from ...base.values import leading_object
from ...fixture_gen.rig.smoke import SMOKE
from ...fixture_gen.scenario import Format, Role, Scenario
from ...fixture_gen.scenarios import all_scenarios
from ...fixture_gen.storage.recordings import Recording, truths_in
from .shapes import excerpt_of, skeleton

CONTEXT_WORDS = 6
API_PARTS = {"hooks": "hook", "ctx": "ctx method"}


@dataclass(frozen=True)
class Side:
    label: str
    recording_of: Callable[[str], Recording | None]


@dataclass(frozen=True)
class Change:
    rule: str | None  # None for the plugin API
    kind: str
    before: Any
    after: Any
    where: str = ""  # the format, or the hook


@dataclass(frozen=True)
class Drift:
    changes: list[Change]
    not_compared: list[str]  # rules that one side has not recorded


def drift(one: Side, other: Side) -> Drift:
    changes: list[Change] = []
    not_compared = []
    for rule_id, scenario in all_scenarios().items():
        before, after = one.recording_of(rule_id), other.recording_of(rule_id)
        if before and after and _usable(scenario, before) and _usable(scenario, after):
            changes += _rule_changes(scenario, _held_by_both(before, after), _held_by_both(after, before))
        else:
            not_compared.append(rule_id)
    before, after = one.recording_of(SMOKE.rule), other.recording_of(SMOKE.rule)
    if before and after:
        changes += _api_changes(*(next(iter(each.cases.values()))["api"] for each in (before, after)))
    return Drift(changes, not_compared)


def _usable(scenario: Scenario, recording: Recording) -> bool:
    needed = [key for key, case in scenario.cases.items() if case.role in (Role.WITNESS, Role.FAR_OVER)]
    if recording.unrun or not all(key in recording.cases for key in needed):
        return False
    witnesses = [key for key, case in scenario.cases.items() if case.role is Role.WITNESS]
    return all(truth.whole for key in witnesses for truth in truths_in(recording.cases[key]))


def _held_by_both(recording: Recording, other: Recording) -> Recording:
    """A loss in a case that only one side has run is no change."""
    return replace(recording, cases={key: case for key, case in recording.cases.items() if key in other.cases})


def _loses(form: Format, recording: Recording) -> bool:
    return any(truth.lost for key in form.cases.keys() & recording.cases for truth in truths_in(recording.cases[key]))


def _rule_changes(scenario: Scenario, before: Recording, after: Recording) -> Iterator[Change]:
    existed, exists = (any(_loses(form, each) for form in scenario.formats) for each in (before, after))
    if existed != exists:
        yield Change(scenario.rule, "limit appeared" if exists else "limit went", existed, exists)
        return
    told = []
    for form in scenario.formats:
        for kind, old, new in _format_changes(form, before, after):
            if (kind, old, new) not in told:  # formats often share a marker
                told.append((kind, old, new))
                yield Change(scenario.rule, kind, old, new, form.name if len(scenario.formats) > 1 else "")


def _format_changes(form: Format, before: Recording, after: Recording) -> Iterator[tuple[str, Any, Any]]:
    existed, exists = _loses(form, before), _loses(form, after)
    if existed != exists:
        yield (
            f"format {'appeared' if exists else 'went'}",
            form.name if existed else None,
            form.name if exists else None,
        )
    if not (existed and exists):
        return
    old, new = before.thresholds.get(form.name), after.thresholds.get(form.name)
    if form.ladder and old != new:
        unit = form.ladder.unit
        yield "threshold moved", old and f"{old:,} {unit}", new and f"{new:,} {unit}"
    old_fields, new_fields = _fields(excerpt_of(form, before)), _fields(excerpt_of(form, after))
    yield from (("key went", key, None) for key in old_fields if key and key not in new_fields)
    yield from (("key added", None, key) for key in new_fields if key and key not in old_fields)
    for key in ("", *(key for key in old_fields if key and key in new_fields)):
        if old_fields.get(key, "") != new_fields.get(key, ""):
            yield "marker reworded", *_differing_parts(old_fields.get(key, ""), new_fields.get(key, ""))


def _fields(excerpt: str) -> dict[str, str]:
    """Each key of a JSON result with the skeleton of its text. Text outside any JSON has the key ``."""
    fields: dict[str, str] = {}

    def walk(value: Any, path: str) -> None:
        if isinstance(value, dict):
            for key, item in value.items():
                walk(item, f"{path}.{key if key.isidentifier() else '*'}".lstrip("."))
        elif isinstance(value, list) and value:
            walk(value[0], path)
        else:
            fields.setdefault(path, skeleton(value) if isinstance(value, str) else "")

    if data := leading_object(excerpt):
        walk(data, "")
        excerpt = excerpt.partition("}\n\n")[2]
    return fields | {"": skeleton(excerpt)}


def _differing_parts(old: str, new: str) -> tuple[str, str]:
    """From a little before the first difference to a little after the last."""
    old_words, new_words = (re.findall(r"\S+|\s+", text) for text in (old, new))
    edits = [edit for edit in difflib.SequenceMatcher(None, old_words, new_words).get_opcodes() if edit[0] != "equal"]

    def part(words: list[str], first: int, last: int) -> str:
        start, end = max(first - 2 * CONTEXT_WORDS, 0), last + 2 * CONTEXT_WORDS
        return ("…" if start else "") + "".join(words[start:end]) + ("…" if end < len(words) else "")

    return part(old_words, edits[0][1], edits[-1][2]), part(new_words, edits[0][3], edits[-1][4])


def _api_changes(before: dict[str, Any], after: dict[str, Any]) -> Iterator[Change]:
    for part, noun in API_PARTS.items():
        yield from _came_and_went(noun, before[part], after[part])
    for hook in (hook for hook in before["hooks"] if hook in after["hooks"]):
        old, new = before["arguments"].get(hook), after["arguments"].get(hook)
        if old and new:
            yield from _came_and_went("hook argument", old, new, hook)
        elif old or new:  # still declared, but not called in an ordinary turn
            yield from _came_and_went("hook", [hook] if old else [], [hook] if new else [])


def _came_and_went(noun: str, before: list[str], after: list[str], where: str = "") -> Iterator[Change]:
    yield from (Change(None, f"{noun} went", name, None, where) for name in before if name not in after)
    yield from (Change(None, f"{noun} added", None, name, where) for name in after if name not in before)
