"""Notices a text that is as long as a cap, where there is no source to compare it with."""

import re

from ....base.values import strings_in, whole_number
from ...events import ToolResult
from ..view.lacks import Unfinished
from ..view.pieces import names_in
from .losses import LossWitnessed, Stage

SMALLEST_CAP, LONGEST_NOTICE = 1_000, 1_000
SNAPPED = 0.97  # a cut may fall back to the end of a line
# By tool: the argument and the setting that give its cap, and the cap without them.
CAPS = {
    "terminal": ("", "tool_output.max_bytes", 50_000),
    "execute_code": ("", "", 50_000),
    "web_extract": ("char_limit", "web.extract_char_limit", 15_000),
}
NOTICE = re.compile(r"\s*(?:\.\.\.|…|\[).{0,200}", re.DOTALL)


def at_a_cap(result: ToolResult) -> LossWitnessed | None:
    texts = [text for text in strings_in(result.data or result.raw) if len(text) >= SMALLEST_CAP]
    if not texts:
        return None
    cap, asked = _cap_of(result), str(result.arguments)
    for text in texts:
        size = len(text) if cap and SNAPPED * cap <= len(text) <= cap + LONGEST_NOTICE else _round_size(text, asked)
        if size:
            lacks = [Unfinished(name) for name in names_in(result)[:1]]
            return LossWitnessed(Stage.LENGTH, size, None, "chars", False, "", result.tool, result.call_id, lacks)
    return None


def _cap_of(result: ToolResult) -> int:
    argument, setting, default = CAPS.get(result.tool, ("", "", 0))
    return result.asked(argument) or (whole_number(result.machine.setting(setting)) if setting else 0) or default


def _round_size(text: str, asked: str) -> int:
    """The size of a text that ends, or has a short notice, exactly where a programmer would have cut it."""
    step = 500 if len(text) < 3_000 else 1_000
    for size in (len(text) // step * step, 1 << len(text).bit_length() - 1):
        if size >= SMALLEST_CAP and str(size) not in asked and (size == len(text) or NOTICE.fullmatch(text, size)):
            return size
    return 0
