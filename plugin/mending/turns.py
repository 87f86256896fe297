"""What mending adds as a turn begins, and keeps as it ends."""

from collections.abc import Mapping, Sequence

from ...detectors.engine.turn import Turn
from ...detectors.findings import Finding, Told
from ...detectors.gaps.missing_text import gap_on_disk
from ...evidence.standing import Standing
from ..sessions.states import TurnState
from ..sessions.turn_hits import of_rule
from ..store.hits import Hit
from .reminders import reminder_of, renew_pins

SKILL_RULE = "skill-pruned"


def with_the_message(
    turn: Turn, state: TurnState, standings: Mapping[str, Standing], *, has_middleware: bool
) -> list[str]:
    mending = state.session.mending
    mending.begin_turn(turn.conversation.view)
    additions, mending.request = [mending.request], ""
    # A compaction may come just as the turn begins.
    state.reminded = list(filter(_is_an_unmarked_loss, turn.findings))
    lost, mending.lost_skills = [*mending.lost_skills, *state.reminded], []
    if lost and state.settings.notes and not of_rule(SKILL_RULE, state.settings, standings).silenced_by:
        additions.append(reminder_of(lost))
    if mending.has_pins and not has_middleware:  # such a build forgets what went with an earlier message
        renew_pins(mending, turn.conversation, state.home, turn.session_id)
        additions.append(mending.pinned)
    return list(filter(None, additions))


def close_mending(turn: Turn, state: TurnState, hits: Sequence[Hit]) -> None:
    session = state.session
    session.mending.end_turn(turn.conversation)
    session.mending.lost_skills += [
        each for each in turn.findings if _is_an_unmarked_loss(each) and each not in state.reminded
    ]
    if hits:
        keep_gaps(turn, state)


def keep_gaps(turn: Turn, state: TurnState) -> None:
    """For later questions, and for `more`."""
    session = state.session
    in_order = {finding: state.hits[finding] for finding in turn.findings if finding in state.hits}
    session.open_gaps.extend(hit for finding, hit in in_order.items() if gap_on_disk(finding))
    for finding, hit in in_order.items():
        session.mending.keep_ends(hit, finding)


def _is_an_unmarked_loss(finding: Finding) -> bool:
    return finding.rule == SKILL_RULE and finding.cut.told is Told.NOBODY
