"""The parts of /limits that are about one session."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ...commands.output import columns, counted, wrapped
from ...conformance.evidence import Verdict
from ...conformance.standing import CARRIED, VERIFIED
from ...detectors.catalogue import all_limits
from ...detectors.errors import OffcutsError
from ...detectors.labels import label_of, printable
from ...detectors.registry import all_rules
from ...detectors.values import mapping
from ..card_text import fix_for, story_of, who_was_told
from ..hits import NOTE_DISPLACED, NOTE_GIVEN, Hit, name_hash
from .asking import ISOLATED, Asking, outcome_of

MOST_LISTED = 12
FAILURE_RULES = ("reply-failed", "hidden-retries", "model-fallback")
SKILL_RULE = "skill-pruned"


def summary(asking: Asking) -> str:
    hits = asking.hits()
    missing = _missing(asking, hits)
    found = counted(len(hits), "hit") if hits else "could not log the hits" if missing else "no hit"
    lines = [f"Offcuts · {found} in this session"]
    if len(hits) > MOST_LISTED:
        earlier = Counter(hit.rule for hit in hits[:-MOST_LISTED]).most_common()
        lines.append(wrapped("Earlier: " + ", ".join(f"{rule} ×{count}" for rule, count in earlier) + "."))
    lines += [wrapped(f"{story_of(hit)} ({hit.rule}; {outcome_of(hit)})", "• ") for hit in hits[-MOST_LISTED:]]
    return "\n".join([*lines, "", *map(wrapped, [*_additions(asking, hits), *missing]), wrapped(_coverage(asking))])


def last(asking: Asking, words: Sequence[str]) -> str:
    hits = asking.hits()
    missing = list(map(wrapped, _missing(asking, hits)))
    if hits:
        return "\n".join([_in_full(asking, hits[-1]), *missing])
    return "\n".join([*(missing or ["No hit in this session."]), wrapped(_coverage(asking))])


def saw(asking: Asking, words: Sequence[str]) -> str:
    wanted = " ".join(words).strip("'\"`")
    if not wanted:
        raise OffcutsError(f"name a file or a URL, as in `{asking.command} saw report.xlsx`.")
    # `example.com/page` is a site and a page, not a folder and a file.
    names = {name_hash(wanted), name_hash(f"https://{wanted}")} - {""}
    hits = [hit for hit in asking.hits() if hit.name in names or (len(wanted) > 3 and wanted in hit.subject)]
    if "/" in wanted.strip("/"):
        hits = [
            hit for hit in hits if not hit.subject or wanted.removeprefix("./") in hit.subject or hit.subject in wanted
        ]
    if hits:
        newest = {hit.cause: hit for hit in hits}
        return "\n\n".join(_in_full(asking, hit) for hit in list(newest.values())[-3:])
    if missing := _missing(asking, asking.hits()):
        return wrapped(*missing)
    shown = printable(wanted, 80)
    if asking.session and any(asking.session.reads[name] for name in names):
        return wrapped(f"{shown} was read, and no rule saw a cut in it. {_coverage(asking)}")
    return wrapped(
        f"No cut is logged for {shown} in this session, and this process saw no read_file or web_extract of it. "
        "A file printed by a command is not known by its name."
    )


def why(asking: Asking, words: Sequence[str]) -> str:
    hits = [hit for hit in asking.hits() if hit.rule in FAILURE_RULES]
    if not hits and (missing := _missing(asking, asking.hits())):
        return wrapped(*missing)
    if not hits:
        return wrapped(f"No failed request to the model is logged in this session.{_unseen(asking, FAILURE_RULES[0])}")
    lines = []
    for number, hit in enumerate(hits[-MOST_LISTED:], 1):
        lead = f"{number}. "
        lines += [
            wrapped(story_of(hit), lead),
            wrapped(f"Fix: {fix_for(hit, asking.standings[hit.rule])}", " " * len(lead)),
        ]
    return "\n".join(["Offcuts · what the requests ran into, oldest first", *lines])


def skills(asking: Asking, words: Sequence[str]) -> str:
    asking.own_session()
    states = mapping(asking.conversation.memory.get(SKILL_RULE)) if asking.conversation else {}
    if not states:
        return wrapped(f"This process has seen no skill loaded in this session.{_unseen(asking, SKILL_RULE)}")
    rows = [(str(state), label_of(name)) for name, state in sorted(states.items(), key=lambda item: item[::-1])]
    advice = "\nTo get one back, ask the agent to load it again." if "lost" in states.values() else ""
    return f"Offcuts · skills in this session\n{columns(rows, '  ')}{advice}"


def _in_full(asking: Asking, hit: Hit) -> str:
    standing = asking.standings[hit.rule]
    rows = [("Rule", f"{hit.rule}, {standing.name} ({standing.source})"), ("Outcome", outcome_of(hit))]
    rows.append(("Fix", fix_for(hit, standing)))
    # On a line of its own and unwrapped, so that it can be copied.
    paste = f"\nTo get the rest, paste:\n{hit.rest}" if hit.rest else ""
    return f"{wrapped(f'{story_of(hit)} {who_was_told(hit)}')}\n{columns(rows, '  ')}{paste}"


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


def _missing(asking: Asking, hits: Sequence[Hit]) -> list[str]:
    cause = asking.why_hits_may_be_missing(hits)
    return [f"Offcuts could not log, so hits may be missing: {cause}."] if cause else []


def _coverage(asking: Asking) -> str:
    """Silence is never an all-clear."""
    counts = Counter(standing.name for standing in asking.standings.values())
    watching = f"{counts[VERIFIED] + counts[CARRIED]} of {len(all_rules())} rules are watching"
    watching += f", {counts[CARRIED]} of them unchecked on this build" if counts[CARRIED] else ""
    watching += f"; {counts[Verdict.ABSENT]} have no limit to watch here" if counts[Verdict.ABSENT] else ""
    unable = counts.total() - counts[VERIFIED] - counts[CARRIED] - counts[Verdict.ABSENT]
    watching += f"; {unable} cannot see or may not speak" if unable else ""
    undetected = len(all_limits()) - len(all_rules())
    unseen = f"{counted(undetected, 'known limit')} without a detector, or " if undetected else ""
    more = f"More: {asking.command} self-test, {asking.command} help"
    return f"{watching}. They do not see {unseen}what your provider cuts. {more}"


def _unseen(asking: Asking, rule_id: str) -> str:
    standing = asking.standings.get(rule_id)
    if standing is None or standing.name in (VERIFIED, CARRIED):
        return ""
    return f" But the rule {rule_id} is {standing.name} here ({standing.source})."
