"""The parts of /limits that are about one session."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ...base.labels import printable_lines
from ...commands.shared.output import columns, counted, wrapped
from ...detectors.catalogue import distinct_limits
from ...detectors.policy import Outcome
from ...detectors.registry import all_rules
from ...evidence.standing import CARRIED, VERIFIED
from ...evidence.verdicts import Verdict
from ...evidence.wording import IN_PART
from ..cards.card_text import story_of, who_was_told
from ..store.hits import NOTE_DISPLACED, NOTE_GIVEN, Hit
from ..store.settings import settings_in_force
from .asking import ISOLATED, Asking, outcome_of

MOST_LISTED, MOST_OF_ALL = 12, 500
ABOUT_A_HIT = (
    "`{command} N` opens hit N. Put `lost` before the number to read what is missing, `more` to get it to the model, "
    "or `mute` to hear no more of it."
)
FAILURE_RULES = ("reply-failed", "hidden-retries", "model-fallback")


def summary(asking: Asking, most: int = MOST_LISTED) -> str:
    hits = asking.hits()
    missing = missing_hits(asking, hits)
    found = counted(len(hits), "hit") if hits else "could not log the hits" if missing else "no hit"
    lines = [f"Offcuts · {found} in this session"]
    if len(hits) > most:
        earlier = Counter(hit.rule for hit in hits[:-most]).most_common()
        tally = ", ".join(f"{rule} ×{count}" for rule, count in earlier)
        lines.append(wrapped(f"Earlier: {tally}. `{asking.command} all` lists them."))
    settings = settings_in_force(asking.home)
    for hit in hits[-most:]:
        is_muted = hit.rule in settings.muted or hit.lasting_cause in settings.muted_causes
        outcome = outcome_of(hit) + "; now muted" * (is_muted and hit.outcome != Outcome.MUTED)
        lines.append(wrapped(f"[{hit.number}] {story_of(hit)} ({hit.rule}; {outcome})", "• "))
    if asking.session and asking.session.mending.outcome:
        lines.append(wrapped(f"What you asked for: {asking.session.mending.outcome}"))
    if hits:
        lines.append(wrapped(ABOUT_A_HIT.format(command=asking.command)))
    return "\n".join([*lines, "", *map(wrapped, [*_additions(asking, hits), *missing]), wrapped(_coverage(asking))])


def every_hit(asking: Asking, words: Sequence[str]) -> str:
    return summary(asking, MOST_OF_ALL)


def last(asking: Asking, words: Sequence[str]) -> str:
    if words:
        return in_full(asking, asking.hit_numbered(words))
    hits = asking.hits()
    missing = list(map(wrapped, missing_hits(asking, hits)))
    if hits:
        # A card has sent the user here for a lost text, even if its turn had later hits.
        of_last_turn = asking.session.of_last_turn if asking.session else set()
        hit = next((each for each in hits if each.text and each.id in of_last_turn), hits[-1])
        return "\n".join([in_full(asking, hit), *missing])
    return "\n".join([*(missing or ["No hit in this session."]), wrapped(_coverage(asking))])


def why(asking: Asking, words: Sequence[str]) -> str:
    hits = [hit for hit in asking.hits() if hit.rule in FAILURE_RULES]
    if not hits and (missing := missing_hits(asking, asking.hits())):
        return wrapped(*missing)
    if not hits:
        return wrapped(
            f"No failed request to the model is logged in this session.{unseen_by(asking, FAILURE_RULES[0])}"
        )
    lines = []
    for number, hit in enumerate(hits[-MOST_LISTED:], 1):
        lead = f"{number}. "
        lines += [
            wrapped(story_of(hit), lead),
            wrapped(f"Fix: {asking.fix_for(hit)}", " " * len(lead)),
        ]
    return "\n".join(["Offcuts · what the requests ran into, oldest first", *lines])


def in_full(asking: Asking, hit: Hit) -> str:
    standing = asking.standings[hit.rule]
    rows = [("Rule", f"{hit.rule}, {standing.name} ({standing.source})"), ("Outcome", outcome_of(hit))]
    rows.append(("Fix", asking.fix_for(hit)))
    # On a line of its own and unwrapped, so that it can be copied.
    paste = f"\nTo get the rest, paste:\n{hit.rest}" if hit.rest else ""
    if hit.text:
        paste += "\nWhat was cut:\n" + printable_lines(hit.text)
    story = " ".join(filter(None, [f"[{hit.number}]", story_of(hit), who_was_told(hit), hit.matters, hit.missing]))
    return f"{wrapped(story)}\n{columns(rows, '  ')}{paste}"


def _additions(asking: Asking, hits: Sequence[Hit]) -> Iterator[str]:
    given = [hit.note_chars for hit in hits if hit.note == NOTE_GIVEN]
    added = [f"{counted(len(given), 'note')} ({sum(given):,} chars)"] if given else []
    if asking.session and asking.session.sheet and not asking.session.sheet_owed:
        added.append(f"the limits sheet ({len(asking.session.sheet):,} chars)")
    if added or asking.session:
        yield f"Offcuts added {' and '.join(added) or 'nothing'} to the model's context."
    if displaced := sum(hit.note == NOTE_DISPLACED for hit in hits):
        yield f"Another plugin's version of a result displaced {counted(displaced, 'note')}."
    if asking.runtime.connection.is_isolated:
        yield ISOLATED


def missing_hits(asking: Asking, hits: Sequence[Hit]) -> list[str]:
    cause = asking.why_hits_may_be_missing(hits)
    return [f"Offcuts could not log, so hits may be missing: {cause}."] if cause else []


def _coverage(asking: Asking) -> str:
    """Silence is never an all-clear."""
    counts = Counter(standing.name for standing in asking.standings.values())
    in_part = sum(standing.in_words == IN_PART for standing in asking.standings.values())
    unable = counts.total() - counts[VERIFIED] - counts[CARRIED] - counts[Verdict.ABSENT]
    undetected = sum(limit.id not in all_rules() for limit in distinct_limits())
    sentences = [
        f"Offcuts is watching for {counts[VERIFIED] + counts[CARRIED]} kinds of cut"
        + (f", {in_part} of them only in part." if in_part else "."),
        f"{counts[CARRIED]} were proved only on other builds of Hermes." * bool(counts[CARRIED]),
        f"{unable} more cannot be noticed, or are not proved, on this Hermes." * bool(unable),
        f"It can miss {counted(undetected, 'known limit')} that it has no rule for, and what your provider cuts.",
        f"More: {asking.command} self-test, {asking.command} help",
    ]
    return " ".join(filter(None, sentences))


def unseen_by(asking: Asking, rule_id: str) -> str:
    standing = asking.standings.get(rule_id)
    if standing is None or standing.name in (VERIFIED, CARRIED):
        return ""
    return f" But the rule {rule_id} is {standing.name} here ({standing.source})."
