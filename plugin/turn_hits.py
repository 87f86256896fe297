"""What a turn's findings come to. Nothing here changes any state."""

from collections.abc import Iterator, Mapping

from ..conformance.standing import CARRIED, Standing
from ..detectors.findings import Finding
from ..detectors.labels import printable
from ..detectors.policy import told_of, why_no_card, worst_first
from ..detectors.registry import all_rules
from ..detectors.turn import Turn
from ..detectors.values import items, string
from .hits import NOTE_DISPLACED, NOTE_GIVEN, WAITING, Hit, name_hash, note_entry
from .settings import Settings
from .states import TurnState
from .surfaces import takes_cards


def hits_in(turn: Turn, state: TurnState, standings: Mapping[str, Standing]) -> list[Hit]:
    """A new hit for each finding, worst first. Those whose outcome is `WAITING` are due on a card."""
    hits, causes = [], set(state.session.carded)
    not_here = "" if takes_cards(state.surface, state.settings.cards) else "cards are off here"
    for finding in worst_first(turn.findings):
        hits.append(hit := _new_hit(turn, state, finding))
        reason = why_no_card(all_rules()[finding.rule], finding, turn)
        reason = reason or why_silent(finding.rule, state.settings, standings) or not_here
        hit.outcome = reason or ("same cause as another" if hit.cause in causes else WAITING)
        if hit.outcome == WAITING:
            causes.add(hit.cause)
    return hits


def why_silent(rule_id: str, settings: Settings, standings: Mapping[str, Standing]) -> str:
    standing = standings[rule_id]
    if not standing.may_speak(strict=settings.strict):
        return "unchecked, and strict is on" if standing.name == CARRIED else f"the rule is {standing.name} here"
    return "muted" if rule_id in settings.muted else ""


def names_read_in(turn: Turn) -> Iterator[str]:
    """As hashes. With them `saw` can tell a file that arrived without a cut from one that was never read."""
    for row in turn.rows():
        if row.tool in ("read_file", "web_extract") and not row.result.failed:
            arguments = row.result.arguments
            yield from map(name_hash, filter(None, map(string, [arguments.get("path"), *items(arguments.get("urls"))])))


def _new_hit(turn: Turn, state: TurnState, finding: Finding) -> Hit:
    rule, parent = all_rules()[finding.rule], turn.conversation.parent
    hit = Hit.of(finding, parent.id if parent else finding.session_id, told_of(rule, finding.cut))
    hit.rest = printable(rule.rest(finding), 600) if rule.rest else ""
    for noted, note in state.notes.values():
        if noted is finding:  # another plugin's version of the result comes before ours
            rows = [row.text for row in turn.rows() if row.result.call_id == finding.call_id]
            arrived = not rows or note_entry(note) in rows[-1]
            hit.note, hit.note_chars = (NOTE_GIVEN, len(note)) if arrived else (NOTE_DISPLACED, 0)
    return hit
