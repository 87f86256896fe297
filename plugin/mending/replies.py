"""Indexes a turn's sources while the model writes, so that its reply can be matched with them at once."""

from collections.abc import Iterator

from ...base.values import leading_object, mapping, string, strings_in
from ...detectors.engine.turn import Turn
from ...detectors.findings import Finding
from ...detectors.gaps.inspection import Inspection
from ...detectors.gaps.missing_text import MissingText, gap_on_disk, place_of
from ...detectors.gaps.reply import mentions_after
from ...detectors.gaps.word_index import WordIndex, index_of_seen, index_of_source
from ...detectors.parsing.messages import row_text
from ..sessions.states import TurnState

# Matching takes the user's time for each source and result, and an index takes memory for each character.
MOST_SOURCES, MOST_RESULTS = 8, 16
MOST_CHARS_OF_A_SOURCE, MOST_CHARS_OF_RESULTS = 500_000, 200_000


def index_for_the_reply(missing: MissingText, state: TurnState) -> WordIndex | None:
    has_room = len(missing.text) <= MOST_CHARS_OF_A_SOURCE and len(_indexed(state)) < MOST_SOURCES
    return index_of_source(missing) if has_room else None


def drop_stale_indexes(state: TurnState) -> None:
    """A gap that has changed since is inspected again, for its newest finding."""
    for finding, inspection in _indexed(state).items():
        if not (gap := gap_on_disk(finding)) or place_of(gap) != state.looked_at[finding]:
            state.inspections[finding] = inspection._replace(words=None)


def index_other_results(turn: Turn, state: TurnState) -> None:
    """The newest ones, since the reply may rest on any of them."""
    with turn.lock:
        if not (indexed := _indexed(state)):
            return
        own = {part.carrier for finding in indexed for gap in finding.gaps for part in gap.source.parts if part.spans}
        own |= {finding.call_id for finding in indexed}
        others = [(call_id, text) for call_id, text in dict(results_of(turn)).items() if call_id not in own]
    newest, room = {}, MOST_CHARS_OF_RESULTS
    for call_id, text in reversed(others[-MOST_RESULTS:]):
        if (room := room - len(text)) < 0:
            break
        newest[call_id] = state.other_results.get(call_id) or index_of_seen(words_of(text))
    state.other_results = newest


def weigh_the_reply(state: TurnState, reply: str) -> None:
    """Once, since the reply may come again with a card at its end."""
    if state.has_weighed_the_reply:
        return
    drop_stale_indexes(state)
    # A gap within bounds counts the rest of its file as seen, so it yields to a gap in all of that file.
    widest_last = sorted(_indexed(state).items(), key=lambda each: state.looked_at[each[0]].bounds is None)
    sources = dict({inspection.path: (finding, inspection) for finding, inspection in widest_last}.values())
    if sources:
        state.has_weighed_the_reply, others = True, list(state.other_results.values())
        after = mentions_after(reply, state.message, state.question, list(sources.values()), others)
        for (finding, inspection), mentions in zip(sources.items(), after, strict=True):
            state.inspections[finding] = inspection._replace(relevance=inspection.relevance._replace(mentions=mentions))


def results_of(turn: Turn) -> Iterator[tuple[str, str]]:
    """Each with its call's id, the oldest first. Those of this turn may come twice."""
    rows = (row for row in map(mapping, turn.history) if row.get("role") == "tool")
    yield from ((string(row.get("tool_call_id")), row_text(row)) for row in rows)
    yield from ((row.result.call_id, row.text) for row in turn.rows)
    yield from ((result.call_id, string(result.raw)) for result in turn.results_without_a_row())


def _indexed(state: TurnState) -> dict[Finding, Inspection]:
    return {finding: each for finding, each in list(state.inspections.items()) if each and each.words}


def words_of(result: str) -> str:
    return "\n".join(strings_in(data)) if (data := leading_object(result)) else result
