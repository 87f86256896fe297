"""How limits and the plugin API differ between two builds. It reads their profiles, and asks no detector."""

import difflib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...fixture_gen.scenarios import all_scenarios
from .api_changes import api_changes
from .change import BROKEN_FORMAT, LOSS, SEVERITIES, WORDING, Change, ranked
from .profiles import Profile, Side, profile_of

CONTEXT_WORDS = 6
Facts = Mapping[str, Any]  # of one format


@dataclass(frozen=True)
class Drift:
    changes: list[Change]  # the gravest first
    not_compared: list[str]  # rules that one side has not recorded


def drift(one: Side, other: Side) -> Drift:
    return compared(profile_of(one), profile_of(other))


def compared(before: Profile, after: Profile, *further: Change) -> Drift:
    changes, not_compared = list(further), []
    for rule_id in all_scenarios():
        old, new = before.formats.get(rule_id, {}), after.formats.get(rule_id, {})
        if pairs := {name: _held_by_both(old[name], new[name]) for name in old if name in new}:
            changes += _rule_changes(rule_id, pairs)
        else:
            not_compared.append(rule_id)
    changes += api_changes(before.api, after.api)
    return Drift(sorted(changes, key=lambda change: SEVERITIES.index(change.severity)), not_compared)


def _held_by_both(old: Facts, new: Facts) -> tuple[Facts, Facts]:
    """A loss in a case that only one side has run is no change."""
    return {**old, "lost": set(old["lost"]) & set(new["cases"])}, {**new, "lost": set(new["lost"]) & set(old["cases"])}


def _threshold(*formats: Facts) -> str:
    return "; ".join(dict.fromkeys("{:,} {}".format(*each["threshold"]) for each in formats if each["threshold"]))


def _rule_changes(rule_id: str, pairs: Mapping[str, tuple[Facts, Facts]]) -> Iterator[Change]:
    olds, news = zip(*pairs.values(), strict=True)
    existed, exists = (any(each["lost"] for each in side) for side in (olds, news))
    if existed != exists:
        kind, threshold = "limit appeared" if exists else "limit went", _threshold(*olds, *news)
        yield Change(rule_id, kind, existed, exists, threshold=threshold, **ranked(LOSS, is_breaking=exists))
        return
    told = []
    for name, (old, new) in pairs.items():
        where = name if len(all_scenarios()[rule_id].formats) > 1 else ""
        for change in _format_changes(rule_id, name, old, new):
            if (key := (change.kind, change.before, change.after)) not in told:  # formats often share a marker
                told.append(key)
                yield replace(change, where=where, threshold=_threshold(new) or _threshold(old))


def _format_changes(rule_id: str, name: str, old: Facts, new: Facts) -> Iterator[Change]:
    if new["lost"] and not old["lost"]:
        yield Change(rule_id, "format appeared", None, name, **ranked(LOSS))
    elif old["lost"] and not new["lost"]:
        yield Change(rule_id, "format went", name, None)
    if not (old["lost"] and new["lost"]):
        return
    if old["threshold"] != new["threshold"]:
        is_higher = bool(old["threshold"] and new["threshold"] and new["threshold"] > old["threshold"])
        sizes = _threshold(old) or None, _threshold(new) or None
        yield Change(rule_id, "threshold moved", *sizes, **ranked(LOSS, is_breaking=not is_higher))
    had, has = old["fields"], new["fields"]
    yield from (Change(rule_id, "key went", key, None, **ranked(BROKEN_FORMAT)) for key in had if key not in has)
    yield from (Change(rule_id, "key added", None, key) for key in has if key not in had)
    for key in sorted(had.keys() & has.keys()):
        if had[key] != has[key]:
            yield Change(rule_id, "marker reworded", *_differing_parts(had[key], has[key]), severity=WORDING)


def _differing_parts(old: str, new: str) -> tuple[str, str]:
    """From a little before the first difference to a little after the last."""
    old_words, new_words = (re.findall(r"\S+|\s+", text) for text in (old, new))
    edits = [edit for edit in difflib.SequenceMatcher(None, old_words, new_words).get_opcodes() if edit[0] != "equal"]

    def part(words: list[str], first: int, last: int) -> str:
        start, end = max(first - 2 * CONTEXT_WORDS, 0), last + 2 * CONTEXT_WORDS
        return ("…" if start else "") + "".join(words[start:end]) + ("…" if end < len(words) else "")

    return part(old_words, edits[0][1], edits[-1][2]), part(new_words, edits[0][3], edits[-1][4])
