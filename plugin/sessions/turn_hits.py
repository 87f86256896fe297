"""What a turn's findings come to. Nothing here changes any state."""

from collections.abc import Mapping

from ...base.labels import printable
from ...detectors.engine.turn import Turn
from ...detectors.findings import Finding
from ...detectors.policy import Circumstances, Outcome, decide, told_of, worst_first
from ...detectors.registry import all_rules
from ...evidence.standing import CARRIED, VERIFIED, Standing
from ..cards.surfaces import takes_cards
from ..store.hits import NOTE_DISPLACED, NOTE_GIVEN, Hit, note_entry
from ..store.settings import Settings
from .states import TurnState


def hits_in(turn: Turn, state: TurnState, standings: Mapping[str, Standing]) -> list[Hit]:
    """A new hit for each finding, worst first."""
    hits, causes = [], set(state.session.carded)
    cards_here, in_a_subagent = takes_cards(state.surface, state.settings.cards), turn.conversation.is_subagent
    of_rules = {
        rule_id: of_rule(rule_id, state.settings, standings) for rule_id in {each.rule for each in turn.findings}
    }
    for finding in worst_first(turn.findings):
        hits.append(hit := _new_hit(turn, state, finding))
        circumstances = of_rules[finding.rule]._replace(
            followed_up=finding.followed_up,
            in_a_subagent=in_a_subagent,
            cards_here=cards_here,
            cause_had_a_card=hit.cause in causes,
        )
        hit.outcome = decide(all_rules()[finding.rule], finding.cut, circumstances)
        hit.standing = str(standings[finding.rule].name)
        if hit.outcome is Outcome.DUE:
            causes.add(hit.cause)
    return hits


def of_rule(rule_id: str, settings: Settings, standings: Mapping[str, Standing]) -> Circumstances:
    """The circumstances that hold for every finding of a rule."""
    standing = standings[rule_id].name
    return Circumstances(
        proved_here=standing == VERIFIED,
        proved_elsewhere=standing == CARRIED,
        strict=settings.strict,
        muted=rule_id in settings.muted,
    )


def _new_hit(turn: Turn, state: TurnState, finding: Finding) -> Hit:
    rule, parent = all_rules()[finding.rule], turn.conversation.parent
    hit = Hit.of(finding, parent.id if parent else finding.session_id, told_of(rule, finding.cut))
    hit.rest = printable(rule.rest(finding), 600) if rule.rest else ""
    for noted, note in state.notes.values():
        if noted is finding:  # another plugin's version of the result comes before ours
            rows = [row.text for row in turn.rows if row.result.call_id == finding.call_id]
            arrived = not rows or note_entry(note) in rows[-1]
            hit.note, hit.note_chars = (NOTE_GIVEN, len(note)) if arrived else (NOTE_DISPLACED, 0)
    return hit
