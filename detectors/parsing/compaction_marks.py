"""Recognises what a compaction writes into the conversation."""

import re
from collections.abc import Mapping
from typing import Any

from ...base.values import text_in

TAG = "[CONTEXT COMPACTION — REFERENCE ONLY]"
END = "--- END OF CONTEXT SUMMARY"
JOINED = "[PRIOR CONTEXT — "  # opens a kept message that the summary was put after
PLAIN_ELISION, COUNTED_ELISION = ELISIONS = "...[truncated]", "⟪HERMES-CONTEXT-COMPRESSION:"
# A model reads its earlier arguments as JSON, and may copy the brackets as their escapes.
COUNTED_ENDING = re.compile(r"(?:⟪|\\u27ea)HERMES-CONTEXT-COMPRESSION: [0-9][^\n]{0,400}(?:⟫|\\u27eb)\Z")
CLOSINGS = ("⟫", "\\u27eb")
LONGEST_ELISION = 400
BARE_NOTICE = re.compile(r"[^\n]*\nSummary generation was unavailable\. [0-9]{1,9} message")
SKELETON_GOAL = "\n## Goal\nRecovered from a deterministic fallback"
SKELETON_ORIGIN = "\n- This fallback was generated locally"


def summary_in(message: Mapping[str, Any]) -> str:
    if message.get("role") not in ("user", "assistant"):
        return ""
    text = text_in(message.get("content"))
    if not (message.get("_compressed_summary") or text.startswith(TAG) or (text.startswith(JOINED) and TAG in text)):
        return ""
    return text[max(text.find(TAG), 0) :].partition(END)[0]


def around_summary(message: Mapping[str, Any]) -> str:
    """The message's own text, without any summary that was joined to it."""
    text = text_in(message.get("content"))
    if not summary_in(message):
        return text
    return (text if text.startswith(JOINED) else text.partition(END)[2]).partition("\n")[2].lstrip()


def is_fallback(summary: str) -> bool:
    """A model that updates a fallback may repeat a line of it, so the skeleton must show in two places."""
    goal = summary.find("\n## Goal\n")
    is_skeleton = summary.startswith(SKELETON_GOAL, goal) and SKELETON_ORIGIN in summary
    return is_skeleton or bool(BARE_NOTICE.match(summary))


def elision_ending(text: str) -> tuple[str, int]:
    """The marker that the text ends in, if any, and the length of what comes before it."""
    if text.endswith(PLAIN_ELISION):
        return PLAIN_ELISION, len(text) - len(PLAIN_ELISION)
    if text.endswith(CLOSINGS) and (marker := COUNTED_ENDING.search(text, max(len(text) - LONGEST_ELISION, 0))):
        return COUNTED_ELISION, marker.start()
    return "", len(text)
