"""What a turn's findings come to. Nothing here changes the session or the ledger."""

from collections.abc import Mapping

from ...base.labels import printable
from ...detectors.engine.turn import Turn
from ...detectors.findings import Finding
from ...detectors.policy import Circumstances, Outcome, cause_of, decide, told_of, worst_first
from ...detectors.registry import all_rules
from ...evidence.standing import CARRIED, VERIFIED, Standing
from ..cards.surfaces import SCHEDULER, takes_cards
from ..store.hits import IN_A_SUBAGENT, NOTE_DISPLACED, NOTE_GIVEN, Hit, hashed, note_entry
from ..store.settings import Settings
from .states import TurnState


def hits_in(turn: Turn, state: TurnState, standings: Mapping[str, Standing], *, only_due: bool = False) -> list[Hit]:
    """The hit of each finding, worst first."""
    hits, causes, rules = [], set(state.session.carded), all_rules()
    conversation = turn.conversation
    surface = state.session.surface if conversation.parent else state.surface  # a subagent's card is its parent's
    here = {
        "cards_here": takes_cards("cli" if surface == SCHEDULER else surface, state.settings.cards),
        "in_a_stray_subagent": conversation.is_subagent and not conversation.parent,
        "in_a_scheduled_job": surface == SCHEDULER,
    }
    of_rules = {
        rule_id: of_rule(rule_id, state.settings, standings)._replace(**here)
        for rule_id in {each.rule for each in turn.findings}
    }
    for finding in worst_first(turn.findings):
        made, circumstances = state.hits.get(finding), of_rules[finding.rule]
        cause = made.cause if made else hashed(cause_of(finding) + SCHEDULER * (surface == SCHEDULER))
        if (followed_up := finding.followed_up) or cause in causes:
            circumstances = circumstances._replace(followed_up=followed_up, cause_had_a_card=cause in causes)
        outcome = decide(rules[finding.rule], finding.cut, circumstances)
        if outcome is Outcome.DUE:
            causes.add(cause)
        elif only_due:
            continue
        hit = state.hits[finding] = made or _new_hit(turn, finding, cause)
        if state.notes:
            _add_note(hit, turn, state, finding)
        hits.append(hit)
        hit.outcome, hit.standing = outcome, str(standings[finding.rule].name)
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


def _new_hit(turn: Turn, finding: Finding, cause: str) -> Hit:
    rule, parent = all_rules()[finding.rule], turn.conversation.parent
    hit = Hit.of(finding, parent.id if parent else finding.session_id, told_of(rule, finding.cut), cause)
    hit.origin = IN_A_SUBAGENT * turn.conversation.is_subagent
    hit.rest = printable(rule.rest(finding), 600) if rule.rest else ""
    return hit


def _add_note(hit: Hit, turn: Turn, state: TurnState, finding: Finding) -> None:
    for noted, note in state.notes.values():
        if noted is finding:  # another plugin's version of the result comes before ours
            rows = [row.text for row in turn.rows if row.result.call_id == finding.call_id]
            arrived = not rows or note_entry(note) in rows[-1]
            hit.note, hit.note_chars = (NOTE_GIVEN, len(note)) if arrived else (NOTE_DISPLACED, 0)
