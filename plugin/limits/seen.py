"""`/limits saw` and `/limits skills`: what the model has now, from the session's view."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...base.errors import OffcutsError
from ...base.labels import label_of, printable
from ...commands.shared.extents import (
    as_last_read,
    how_to_get_the_rest,
    in_words,
    only_by_words,
    skills_in,
    sources_called,
    with_rest,
)
from ...commands.shared.output import columns, wrapped
from ...detectors.findings import Finding
from ...detectors.policy import Outcome
from ...detectors.registry import all_rules
from ...detectors.tracking.view.sources import Kind, Source
from ...detectors.tracking.view.view import PROMPT
from ...evidence.verdicts import Verdict
from ...history.database.state_db import stored_session
from ...history.playback import Playback
from ...history.views import view_of
from ..cards.card_text import story_of
from ..store.hits import Hit, name_hash
from .asking import Asking
from .session import in_full, missing_hits, unseen_by

SKILL_RULE, SUMMARY_RULE = "skill-pruned", "web-page-summary"
HISTORY_SECONDS, MOST_CAUSES = 1, 3


def saw(asking: Asking, words: Sequence[str]) -> str:
    return look_up(asking, words)[0]


def look_up(asking: Asking, words: Sequence[str]) -> tuple[str, list[Source]]:
    wanted = " ".join(words).strip("'\"`")
    if not wanted:
        raise OffcutsError(f"name a file or a URL, as in `{asking.command} saw report.xlsx`.")
    hits = asking.hits()
    if found := sources_called(wanted, sources_of(asking)):
        blocks = [_describe(asking, source, [hit for hit in hits if not hit.origin]) for source in found]
        if caveat := only_by_words(wanted, found):
            elsewhere = [in_full(asking, hit) for hit in _hits_about(wanted, hits) if hit.origin]
            blocks = [caveat, *blocks, *elsewhere[-MOST_CAUSES:]]
        return "\n\n".join(blocks), found
    # The view has no ranges for an attachment, nor in the shell for a file of the system prompt.
    if about := list({hit.cause: hit for hit in _hits_about(wanted, hits)}.values()):
        return "\n\n".join(in_full(asking, hit) for hit in about[-MOST_CAUSES:]), []
    nothing = (
        f"No call of this session read {printable(wanted, 80)}, and no cut is logged for it. What a command printed is "
        "known by the words of that command."
    )
    return wrapped(" ".join([nothing, *missing_hits(asking, hits)])), []


def skills(asking: Asking, words: Sequence[str]) -> str:
    asking.own_session()
    states = skills_in(sources_of(asking))
    if not states:
        return wrapped(f"No skill was loaded in this session.{unseen_by(asking, SKILL_RULE)}")
    rows = [(state, label_of(name)) for name, state in sorted(states.items(), key=lambda item: item[::-1])]
    advice = "\nTo get one back, ask the agent to load it again." if "lost" in states.values() else ""
    return f"Offcuts · skills in this session\n{columns(rows, '  ')}{advice}"


def sources_of(asking: Asking) -> list[Source]:
    """A process that has not seen all of the session, as after a resume, rebuilds the view from `state.db`."""
    live: list[Source] = []
    if conversation := asking.conversation:
        with conversation.lock:
            live = list(conversation.view)
            if conversation.view.complete:
                return live
    stored = asking.caller.session_id and stored_session(asking.home, asking.caller.session_id, HISTORY_SECONDS)
    if not stored:
        return live
    view = view_of(stored, Playback(all_rules().values(), [Path()], asking.home))
    sources = {source.name: source for source in view}
    for source in live:
        known = view.find(source.name)
        # Stored history has neither pixels nor the system prompt.
        if not known or source.name.kind is Kind.IMAGE or any(part.carrier == PROMPT for part in source.parts):
            sources[known.name if known else source.name] = source
    return list(sources.values())


def with_its_finding(asking: Asking, hit: Hit) -> Hit:
    """The ledger keeps no name, so a hit of an earlier process is looked up in `state.db` by its call."""
    if hit.finding or not hit.call_id:
        return hit
    findings: list[Finding] = []
    if stored := stored_session(asking.home, asking.caller.session_id, HISTORY_SECONDS):
        view_of(stored, Playback(all_rules().values(), [Path()], asking.home), findings)
    for each in findings:
        if (each.rule, each.call_id, name_hash(each.cut.subject)) == (hit.rule, hit.call_id, hit.name):
            rest = all_rules()[hit.rule].rest
            return replace(hit, finding=each, rest=printable(rest(each), 600) if rest else "")
    return hit


def _describe(asking: Asking, source: Source, hits: Sequence[Hit]) -> str:
    summarises = asking.standings[SUMMARY_RULE].name != Verdict.ABSENT
    story, rest = (
        in_words(source, asking.runtime.machine, pages_may_be_summaries=summarises),
        how_to_get_the_rest(source),
    )
    carriers = {part.carrier for part in as_last_read(source).parts}
    label = source.name.label
    causes = [hit for hit in hits if hit.name == name_hash(label) and (not hit.subject or label in hit.subject)]
    causes += [hit for hit in hits if hit.call_id and hit.call_id in carriers and not hit.name]
    # Hermes stores some rows before it cuts them.
    stands = [hit for hit in hits if {hit.call_id} == carriers and hit.outcome != Outcome.FOLLOWED_UP]
    if source.whole and stands:
        story += f" That is what a resume would load. In its own turn it was cut: {story_of(stands[-1])}"
    if as_last_read(source).whole or not causes:
        return with_rest(story, rest)
    newest = {hit.rule: hit for hit in sorted(causes, key=lambda hit: hit.number)}.values()
    rows, causes = [], sorted(newest, key=lambda hit: all_rules()[hit.rule].on_purpose)[:MOST_CAUSES]
    for hit in causes:
        standing = asking.standings[hit.rule]
        rows += [("Rule", f"{hit.rule}, {standing.name} ({standing.source})"), ("Fix", asking.fix_for(hit))]
    # One cause's way to the rest would leave out what another took.
    cuts = [hit for hit in causes if not all_rules()[hit.rule].on_purpose] or causes
    return with_rest(story, rest or (cuts[0].rest if len(cuts) == 1 else ""), columns(rows, "  "))


def _hits_about(wanted: str, hits: Sequence[Hit]) -> list[Hit]:
    # `example.com/page` is a site and a page, not a folder and a file.
    names = {name_hash(wanted), name_hash(f"https://{wanted}")} - {""}
    about = [hit for hit in hits if hit.name in names or (len(wanted) > 3 and wanted in (hit.subject or hit.command))]
    if "/" not in wanted.strip("/"):
        return about
    return [
        hit for hit in about if not hit.subject or wanted.removeprefix("./") in hit.subject or hit.subject in wanted
    ]
