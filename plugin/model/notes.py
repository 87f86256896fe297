"""The note to the model, for cuts that Hermes tells nobody about, or gives a wrong hint for."""

from collections.abc import Mapping

from ...detectors.engine.turn import Turn
from ...detectors.events import ToolResult
from ...detectors.findings import WRONG_HINT, Told
from ...detectors.policy import cause_of, told_of, worst_first
from ...detectors.registry import all_rules
from ...evidence.standing import Standing
from ..sessions.states import TurnState
from ..sessions.turn_hits import of_rule
from ..store.hits import NOTE_KEY, note_entry

MOST_A_TURN, MOST_CHARS = 2, 200
WRITING_TOOLS = frozenset({"write_file", "patch", "skill_manage", "memory"})


def give_note(turn: Turn, state: TurnState, call_id: str, standings: Mapping[str, Standing]) -> str | None:
    """The call's result with a note in front, if one is due."""
    result = turn.result_of(call_id)
    if not result or not state.settings.notes or len(state.notes) >= MOST_A_TURN:
        return None
    for finding in worst_first(finding for finding in turn.findings if finding.call_id == call_id):
        rule = all_rules()[finding.rule]
        is_misled = told_of(rule, finding.cut) is Told.NOBODY or WRONG_HINT in finding.cut.facts
        if (
            rule.note
            and is_misled
            and not of_rule(rule.id, state.settings, standings).silenced_by
            and _takes_a_note(result)
        ):
            note = _clipped(rule.note(finding.cut))
            if (key := cause_of(finding) + note) not in state.notes:
                state.notes[key] = finding, note
                # First, so that it survives a spill. The rest of the result stays byte for byte as it was.
                return f"{{{note_entry(note)}, {result.raw[1:]}"
    return None


def _takes_a_note(result: ToolResult) -> bool:
    """A result with images is an object, not a string, and replacing it would drop them."""
    is_json_text = isinstance(result.raw, str) and bool(result.data)
    return is_json_text and NOTE_KEY not in result.data and not result.failed and result.tool not in WRITING_TOOLS


def _clipped(note: str) -> str:
    return note if len(note) <= MOST_CHARS else note[: MOST_CHARS - 1] + "…"
