"""Works out one value for each setting from the cuts in history."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..detectors.findings import Cut
from .playback import Playback
from .stored import StoredSession

CHARS_A_TOKEN = 4


class Range(NamedTuple):
    now: int | None  # None where neither the config nor the evidence says
    proved: int  # the highest value at which a scenario showed the text to arrive


class Advice(NamedTuple):
    key: str
    now: int | None
    advised: int
    cuts_avoided: int
    extra_tokens: int  # over all of those results, each counted once
    cuts_left: int  # that needed more than was proved


def advise(sessions: Iterable[StoredSession], playback: Playback, ranges: Mapping[str, Range]) -> list[Advice]:
    """The lowest value that avoids every cut which a proved value can."""
    advised: dict[str, int] = defaultdict(int)
    avoided, left, chars = Counter[str](), Counter[str](), Counter[str]()
    for finding in (each for session in sessions for turn in playback.turns(session) for each in turn.findings):
        setting, needs = playback.dispatcher.rules[finding.rule].setting, finding.cut.needs
        if setting and needs and setting.key in ranges and needs > ((known := ranges[setting.key]).now or 0):
            if needs > known.proved:
                left[setting.key] += 1
            else:
                advised[setting.key] = max(advised[setting.key], needs)
                avoided[setting.key] += 1
                chars[setting.key] += _chars_lost(finding.cut, needs - (known.now or 0))
    return [
        Advice(key, ranges[key].now, advised[key], count, chars[key] // CHARS_A_TOKEN, left[key])
        for key, count in avoided.most_common()
    ]


def _chars_lost(cut: Cut, over_the_cap: int) -> int:
    is_sized = cut.unit in ("chars", "bytes") and cut.seen is not None and cut.total
    return (cut.total or 0) - (cut.seen or 0) if is_sized else over_the_cap
