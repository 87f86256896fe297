"""The note to the model, for cuts that Hermes tells nobody about."""

import json

from ..detectors.events import ToolResult

KEY = "_offcuts"
MOST_A_TURN, MOST_CHARS = 2, 200
WRITING_TOOLS = frozenset({"write_file", "patch", "skill_manage", "memory"})


def takes_a_note(result: ToolResult) -> bool:
    """A result with images is an object, not a string, and replacing it would drop them."""
    is_json_text = isinstance(result.raw, str) and bool(result.data)
    return is_json_text and KEY not in result.data and not result.failed and result.tool not in WRITING_TOOLS


def clipped(note: str) -> str:
    return note if len(note) <= MOST_CHARS else note[: MOST_CHARS - 1] + "…"


def note_entry(note: str) -> str:
    return f"{json.dumps(KEY)}: {json.dumps(note, ensure_ascii=False)}"


def with_note(raw: str, note: str) -> str:
    """First, so that it survives a spill. The rest of the result stays byte for byte as it was."""
    return f"{{{note_entry(note)}, {raw[1:]}"
