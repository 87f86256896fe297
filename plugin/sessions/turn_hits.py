"""What a turn's findings come to. Nothing here writes to the ledger."""

from collections.abc import Mapping

from ...base.labels import printable
from ...commands.shared.gap_text import what_is_missing
from ...detectors.engine.turn import Turn
from ...detectors.findings import Finding
from ...detectors.policy import Circumstances, Outcome, cause_of, decide, told_of, worst_first
from ...detectors.registry import all_rules
from ...evidence.standing import CARRIED, VERIFIED, Standing
from ..cards.surfaces import LOCAL, SCHEDULER, takes_cards
from ..host import draws_a_box
from ..mending.inspector import why_it_matters
from ..store.hits import IN_A_SUBAGENT, NOTE_DISPLACED, NOTE_GIVEN, Hit, hashed, note_entry
from ..store.settings import Settings
from .states import TurnState


def hits_in(turn: Turn, state: TurnState, standings: Mapping[str, Standing], *, only_due: bool = False) -> list[Hit]:
    """The hit of each finding, those that matter to the turn first, and then the worst."""
    hits, causes, rules = [], set(state.session.carded), all_rules()
    conversation = turn.conversation
    surface = state.session.surface if conversation.parent else state.surface  # a subagent's card is its parent's
    here = {
        "cards_here": takes_cards("cli" if surface == SCHEDULER else surface, state.settings.cards),
        "in_a_stray_subagent": conversation.is_subagent and not conversation.parent,
        "in_a_scheduled_job": surface == SCHEDULER,
        # The TUI and Desktop show a warning only for a moment.
        "hides_warnings": surface in (*LOCAL, SCHEDULER) and not draws_a_box(),
    }
    of_rules = {
        rule_id: of_rule(rule_id, state.settings, standings)._replace(**here)
        for rule_id in {each.rule for each in turn.findings}
    }
    for finding in worst_first(turn.findings):
        made, circumstances = state.hits.get(finding), of_rules[finding.rule]
        lasting = made.lasting_cause if made else hashed(cause_of(finding) + SCHEDULER * (surface == SCHEDULER))
        matters, line = why_it_matters(finding, turn, state)
        is_news = matters and (lasting, line) not in state.session.carded_lines
        cause, is_muted = _of_this_turn(lasting, state) if is_news else lasting, lasting in state.settings.muted_causes
        if (followed_up := finding.followed_up) or cause in causes or matters or is_muted:
            circumstances = circumstances._replace(
                followed_up=followed_up,
                cause_had_a_card=cause in causes,
                matters=bool(matters),
                muted=circumstances.muted or is_muted,
            )
        outcome = decide(rules[finding.rule], finding.cut, circumstances)
        if outcome is Outcome.DUE:
            causes |= {cause, lasting}
        elif only_due:
            continue
        hit = state.hits[finding] = made or _new_hit(turn, finding, cause, state.session.next_number())
        if state.notes:
            _add_note(hit, turn, state, finding)
        hits.append(hit)
        hit.outcome, hit.standing = outcome, str(standings[finding.rule].name)
        hit.cause, hit.matters, hit.line = cause, matters, line
        if inspection := state.inspections.get(finding):
            hit.missing = what_is_missing(inspection)
    return sorted(hits, key=lambda hit: not hit.matters)


def reopen_earlier_hits(turn: Turn, state: TurnState) -> None:
    """Puts a hit of an earlier turn in line for a card, if this turn was about what it still lacks."""
    session = state.session
    for hit in list(session.open_gaps):
        if hit.finding:
            inspection = state.inspections.get(hit.finding)
            matters, line = why_it_matters(hit.finding, turn, state, is_new=False)
            is_news = matters not in ("", hit.matters) and (hit.lasting_cause, line) not in session.carded_lines
            if is_news and hit.lasting_cause not in state.settings.muted_causes:
                hit.cause, hit.outcome = _of_this_turn(hit.lasting_cause, state), Outcome.DUE
                hit.matters, hit.line, hit.missing = matters, line, what_is_missing(inspection) if inspection else ""
                with session.lock:
                    session.waiting = [hit, *(each for each in session.waiting if each is not hit)]


def _of_this_turn(cause: str, state: TurnState) -> str:
    return f"{cause}.{state.began * 1e6:.0f}"


def of_rule(rule_id: str, settings: Settings, standings: Mapping[str, Standing]) -> Circumstances:
    """The circumstances that hold for every finding of a rule."""
    standing = standings[rule_id].name
    return Circumstances(
        proved_here=standing == VERIFIED,
        proved_elsewhere=standing == CARRIED,
        strict=settings.strict,
        muted=rule_id in settings.muted,
    )


def _new_hit(turn: Turn, finding: Finding, cause: str, number: int) -> Hit:
    rule, parent = all_rules()[finding.rule], turn.conversation.parent
    hit = Hit.of(finding, parent.id if parent else finding.session_id, told_of(rule, finding.cut), cause)
    hit.origin, hit.number = IN_A_SUBAGENT * turn.conversation.is_subagent, number
    hit.rest = printable(rule.rest(finding), 600) if rule.rest else ""
    return hit


def _add_note(hit: Hit, turn: Turn, state: TurnState, finding: Finding) -> None:
    for noted, note in state.notes.values():
        if noted is finding:  # another plugin's version of the result comes before ours
            rows = [row.text for row in turn.rows if row.result.call_id == finding.call_id]
            arrived = not rows or note_entry(note) in rows[-1]
            hit.note, hit.note_chars = (NOTE_GIVEN, len(note)) if arrived else (NOTE_DISPLACED, 0)
