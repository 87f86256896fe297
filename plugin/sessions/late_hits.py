"""The hits of checks on the disk that outlast their turn. The next card gives them."""

from collections.abc import Mapping

from ...detectors.engine.turn import Turn
from ...detectors.policy import Outcome
from ...evidence.standing import Standing
from ..mending.turns import keep_gaps
from ..store.hits import Hit
from .states import TurnState
from .turn_hits import hits_in


def take_late_hits(turn: Turn, state: TurnState, standings: Mapping[str, Standing]) -> list[Hit]:
    """Of a turn that is closed. They join its session."""
    session = state.session
    with turn.lock:
        turn.findings = []  # whose outcomes are final
        turn.take_slow_findings()
        hits = hits_in(turn, state, standings)
        with session.lock:
            session.hits.extend(hits)
            session.record([hit for hit in hits if hit.outcome == Outcome.DUE], None, Outcome.DUE)
            if not turn.conversation.is_subagent:
                session.of_last_turn = session.of_last_turn | {hit.id for hit in hits}
                keep_gaps(turn, state)
    return hits
