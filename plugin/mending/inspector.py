"""Looks into a turn's gaps while the provider answers, and says which of them the turn was about."""

import time
from collections.abc import Iterator

from ...commands.shared.gap_text import ALL_WAS_WANTED, END_WAS_WANTED, OVERWRITTEN, only_there
from ...detectors.engine.turn import Turn
from ...detectors.findings import Finding
from ...detectors.gaps.inspection import Inspection, inspect
from ...detectors.gaps.landmarks import FAILING_TEST
from ...detectors.gaps.missing_text import MOST_BYTES, gap_on_disk, place_of, read_missing
from ...detectors.gaps.relevance import Mention
from ...detectors.registry import all_rules
from ...detectors.tracking.view.sources import Gap, Kind
from ..sessions.states import TurnState
from .replies import drop_stale_indexes, index_for_the_reply, index_other_results, results_of, words_of

MEANWHILE_SECONDS, WAITING_SECONDS = 0.5, 0.003
MOST_BYTES_WHILE_WAITING = 300_000
MOST_FROM_EARLIER = 3  # sources with which a reply is matched
PLACED = (Kind.FILE, Kind.PAGE, Kind.SKILL)


def inspect_gaps(turn: Turn, state: TurnState, *, is_waited_for: bool) -> None:
    """What does not fit into the time is left unknown."""
    seconds, most_bytes = (
        (WAITING_SECONDS, MOST_BYTES_WHILE_WAITING) if is_waited_for else (MEANWHILE_SECONDS, MOST_BYTES)
    )
    deadline = time.monotonic() + seconds
    with turn.lock:
        open_gaps = list(_open_gaps(turn, state))
        drop_stale_indexes(state)
    earlier = [finding for finding, _, is_from_earlier in open_gaps if is_from_earlier]
    for finding, gap, is_from_earlier in open_gaps:
        is_for_the_reply = not is_waited_for and finding not in earlier[MOST_FROM_EARLIER:]
        if is_from_earlier and not (is_for_the_reply or state.question.exact):
            continue
        with turn.lock:
            place = place_of(gap)
        if time.monotonic() > deadline:
            return
        if place and place != state.looked_at.get(finding):
            missing = read_missing(place, turn.conversation.machine, most_bytes)
            words = index_for_the_reply(missing, state) if missing and is_for_the_reply else None
            inspection = missing and inspect(missing, state.question, is_from_earlier=is_from_earlier, words=words)
            with turn.lock:
                state.looked_at[finding], state.inspections[finding] = place, inspection
    if not is_waited_for:
        index_other_results(turn, state)


def why_it_matters(finding: Finding, turn: Turn, state: TurnState, *, is_new: bool = True) -> tuple[str, int]:
    """A sentence for the card and the line that it names, if the turn was about the missing part."""
    inspection, gap = state.inspections.get(finding), gap_on_disk(finding)
    if gap and gap.source.was_overwritten and _may_be_inspected(finding):
        return OVERWRITTEN, 0
    if inspection and gap and place_of(gap) == state.looked_at[finding]:
        if is_new and state.question.wants_the_end and inspection.lacks_the_end:
            return END_WAS_WANTED, inspection.line_ranges[-1][1]
        for mention in _sought_in(inspection, is_new=is_new):
            if mention.is_by_the_reply or not _has_arrived(mention, gap, finding, turn):
                return only_there(mention), mention.line
    if is_new and state.question.wants_all and finding.cut.total and _may_be_inspected(finding):
        # Of the pages of one file, only the newest was inspected.
        is_open = bool(inspection) or not finding.followed_up
        if is_open and all_rules()[finding.rule].rest and any(_is_text(each) for each in finding.gaps):
            return ALL_WAS_WANTED, 0
    return "", 0


def _is_text(gap: Gap) -> bool:
    return gap.source.name.kind in (Kind.FILE, Kind.PAGE, Kind.COMMAND, Kind.SCRIPT) and not gap.source.whole


def _open_gaps(turn: Turn, state: TurnState) -> Iterator[tuple[Finding, Gap, bool]]:
    """The newest finding of each source, and whether it is from an earlier turn."""
    session, sources = state.session, set()
    open_gaps = [] if turn.conversation.is_subagent else list(session.open_gaps)
    earlier = [(hit.finding, True) for hit in open_gaps if hit.finding]
    for finding, is_from_earlier in reversed([*earlier, *((finding, False) for finding in turn.findings)]):
        gap = gap_on_disk(finding) if _may_be_inspected(finding) else None
        if gap and not gap.source.whole and (key := (gap.source, gap.bounds is None)) not in sources:
            sources.add(key)
            yield finding, gap, is_from_earlier


def _may_be_inspected(finding: Finding) -> bool:
    rule = all_rules()[finding.rule]
    return not rule.on_purpose and not rule.no_distinct_limit


def _sought_in(inspection: Inspection, *, is_new: bool) -> Iterator[Mention]:
    yield from inspection.relevance.mentions
    if is_new and inspection.landmarks and inspection.landmarks.kind == FAILING_TEST:
        yield from (Mention(*test) for test in inspection.landmarks.first)


def _has_arrived(mention: Mention, gap: Gap, finding: Finding, turn: Turn) -> bool:
    """In some other result, such as a search that came before the read."""
    others = [(call_id, text) for call_id, text in results_of(turn) if call_id != finding.call_id]
    if not (section := mention.section):
        return any((mention.heading or mention.word) in text for _, text in others)
    naming = [(call_id, words_of(text)) for call_id, text in others if mention.word in text]
    if any(section.is_in(text) for _, text in naming):
        return True
    defining = {call_id for call_id, text in naming if section.opening in text}
    return bool(defining) and any(  # a namesake, in something else that the model read
        each.name.kind in PLACED and each.name != gap.source.name and each.parts and each.parts[0].carrier in defining
        for each in turn.conversation.view
    )
