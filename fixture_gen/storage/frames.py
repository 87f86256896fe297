"""Splits a recorded case into a frame, which the cases of one build share, and a filling, which builds share.

The frame is the case with `"@0"`, `"@1"`, ... in place of each long text and of whatever the case chose.
"""

import re
from typing import Any

from .packing import compact

SLOT = re.compile(r"@[0-9]+")
LONGEST_FRAME_TEXT = 40
CHOSEN_BY_THE_CASE = frozenset({"args", "arguments", "returned", "truth", "web"})


def split(case: Any) -> tuple[Any, list[Any]]:
    slots: dict[tuple[bool, str], str] = {}
    filling: list[Any] = []

    def slot_for(value: Any) -> str:
        key = (True, value) if isinstance(value, str) else (False, compact(value))
        if key not in slots:
            slots[key] = f"@{len(filling)}"
            filling.append(value)
        return slots[key]

    def frame_of(value: Any) -> Any:
        if isinstance(value, str):
            return slot_for(value) if len(value) > LONGEST_FRAME_TEXT or SLOT.fullmatch(value) else value
        if isinstance(value, list):
            return [frame_of(item) for item in value]
        if isinstance(value, dict):
            pairs = sorted(value.items())
            return {key: slot_for(item) if key in CHOSEN_BY_THE_CASE else frame_of(item) for key, item in pairs}
        return value

    return frame_of(case), filling


def fill(frame: Any, filling: list[Any]) -> Any:
    filled: dict[int, Any] = {}  # a frame holds the same message many times, as one object

    def filled_in(value: Any) -> Any:
        if isinstance(value, str):
            return filling[int(value[1:])] if value[:1] == "@" and SLOT.fullmatch(value) else value
        if not isinstance(value, dict | list):
            return value
        if id(value) not in filled:
            is_list = isinstance(value, list)
            filled[id(value)] = [*map(filled_in, value)] if is_list else {key: filled_in(value[key]) for key in value}
        return filled[id(value)]

    return filled_in(frame)
