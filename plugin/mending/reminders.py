"""What the model is told after a compaction: the user's pins, and the skills that went without a marker."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from ...base.errors import OffcutsError
from ...detectors.engine.conversation import Conversation
from ...detectors.findings import Finding
from ...history.database.session_index import lineage
from ..store.pins import FILE, SKILL, Pin, load_pins
from .requests import OPENING, quoted
from .state import Mending

MOST_CHARS = 4_000
HEADING = "The user pinned these, so that they outlast each compaction of this conversation:"
# A file or a skill comes back through the model's own tools, where Hermes masks and scans it as ever.
WORDING = {
    FILE: "The file {}. If its text is not in the conversation, read it again before you go on.",
    SKILL: "The skill {}. If its instructions are not in the conversation, load it again before you go on.",
}


def pinned_text(pins: Sequence[Pin]) -> str:
    lines = [WORDING[kind].format(quoted(value)) if kind in WORDING else value for kind, value in pins]
    return "\n- ".join([HEADING, *lines]) if pins else ""


def ids_of(home: Path, *session_ids: str) -> list[str]:
    """Older builds give a session a new id at each compaction."""
    known = list(session_ids)
    with contextlib.suppress(OffcutsError):
        known += lineage(home, session_ids[-1])
    return list(dict.fromkeys(known))


def renew_pins(mending: Mending, conversation: Conversation, home: Path, session_id: str) -> None:
    """Only at a compaction, and as a compacted session is resumed."""
    compactions = conversation.compactions + conversation.changes.outline.compacted
    if compactions != mending.compactions_seen:
        mending.compactions_seen = compactions
        with contextlib.suppress(OffcutsError):  # `/limits pin` says why
            mending.pinned = pinned_text(load_pins(home, ids_of(home, conversation.id, session_id)))


def reminder_of(lost_skills: Sequence[Finding]) -> str:
    names = ", ".join(quoted(each.cut.subject) for each in lost_skills if not each.followed_up)
    return names and (
        f"{OPENING}A compaction took the instructions of these skills from you: {names}. "
        "Load one again with skill_view before you rely on it."
    )
