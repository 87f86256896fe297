"""The words of a card, and of one hit wherever it is shown."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ...base.labels import label_of
from ...commands.shared.gap_text import without_secrets
from ...commands.shared.output import counted, wrapped
from ...detectors.findings import Told
from ...detectors.policy import MOST_BULLETS, fix_of
from ...detectors.registry import all_rules
from ...evidence.standing import CARRIED, Standing
from ..mending.requests import RESTORE, can_be_fetched, needs_a_rerun, was_overwritten
from ..store.hits import NOTE_GIVEN, Hit
from .stored_cards import HEADER_START

MOST_SUSPECTS = 3
KEEPS_COMMENTS = " That deletes your comments in the config file; `hermes limits tune --apply` keeps them."
WHO_WAS_TOLD = {
    Told.NOBODY: "Hermes told nobody.",
    Told.MODEL: "Hermes told the model, not you.",
    Told.USER: "Hermes told you, not the model.",
    Told.BOTH: "Hermes told you and the model.",
    Told.MODEL_OR_BOTH: "Hermes told the model, and may not have shown you.",
    Told.USER_AT_MOST: "Hermes did not tell the model, and may not have shown you.",
    Told.SCRIPT: "Hermes told only the script.",
    Told.UNKNOWN: "No known limit explains it.",
}


class Adviser(NamedTuple):
    """What a fix depends on, besides its hit."""

    standings: Mapping[str, Standing]
    command: str  # the slash command
    earlier: Sequence[Hit] = ()  # so that no advice undoes an earlier one
    deletes_comments: Callable[[], bool] = lambda: False  # whether `hermes config set` would


def render_card(hits: Sequence[Hit], adviser: Adviser, when: str, news: str, *, wrap: bool) -> str:
    """`news` is what became of a request for more. `wrap` is for a terminal that would otherwise break words."""
    heading = f"{counted(_distinct(hits), 'limit')} hit {when}" if hits else "the missing part"
    parts = [("• ", news)] if news else []
    for hit in hits[:MOST_BULLETS]:
        standing = adviser.standings[hit.rule]
        unchecked = f" (Unchecked on this build; {standing.source}.)" if standing.name == CARRIED else ""
        parts.append(("• ", f"[{hit.number}] {story_of(hit)} {who_was_told(hit)}{unchecked}"))
        parts += [("  ", each) for each in (hit.matters, hit.missing, f"Fix: {fix_for(hit, adviser)}") if each]
    lines = [wrapped(text, lead) if wrap else lead + text for lead, text in parts]
    more = f" ({len(hits) - MOST_BULLETS} more)" if len(hits) > MOST_BULLETS else ""
    return "\n".join([HEADER_START + heading, *lines, f"details: {adviser.command}{more}"])


def _distinct(hits: Sequence[Hit]) -> int:
    """A rule that only says more about a cut on the same card has a bullet, and is not counted again."""
    describing = [hit for hit in hits if all_rules()[hit.rule].no_distinct_limit]
    cut_calls = {hit.call_id for hit in hits if hit.call_id and hit not in describing}
    return len(hits) - sum(hit.call_id in cut_calls for hit in describing)


def as_one_row(card: str) -> str:
    """For a status bar: the heading, and where to find the rest."""
    lines = card.split("\n")
    return f"{lines[0]} · {lines[-1]}"


def story_of(hit: Hit) -> str:
    source = " in ".join(filter(None, [hit.sought and without_secrets(hit.sought), hit.label]))
    place = " · ".join(filter(None, [hit.origin.capitalize(), hit.tool, source]))
    clause = all_rules()[hit.rule].tell(hit.cut) + (f" ({hit.detail})" if hit.detail else "")
    if Told[hit.told] is Told.SCRIPT:
        clause = clause.replace("the model", "a script", 1)
    return f"{place}: {clause}." if place else f"{clause[:1].upper()}{clause[1:]}."


def who_was_told(hit: Hit) -> str:
    if hit.suspects:
        names = ", ".join(map(label_of, hit.suspects[:MOST_SUSPECTS])) + ", …" * (len(hit.suspects) > MOST_SUSPECTS)
        return f"Another plugin may have done this on purpose: {names}."
    is_noted = hit.note == NOTE_GIVEN and Told[hit.told] is Told.NOBODY
    return "Hermes told nobody; Offcuts told the model." if is_noted else WHO_WAS_TOLD[Told[hit.told]]


def fix_for(hit: Hit, adviser: Adviser) -> str:
    """A setting is offered only up to the value at which a scenario showed the text to arrive."""
    rule, cell = all_rules()[hit.rule], adviser.standings[hit.rule].cell
    if was_overwritten(hit):
        return RESTORE
    fix, more = fix_of(rule, hit.cut), f"{adviser.command} more {hit.number}"
    if can_be_fetched(hit):
        fix = f"`{more}`, or {fix}"
    elif needs_a_rerun(hit):
        fix = f"`{more} rerun` if it is safe to run again, or {fix}"
    proved = cell.fixes.get(rule.setting.key) if cell and rule.setting else None
    if not (rule.setting and isinstance(proved, int) and hit.needs is not None and hit.needs <= proved):
        return fix
    needed = (each.needs or 0 for each in (hit, *adviser.earlier) if each.rule == hit.rule)
    restart = " and restart Hermes" if rule.setting.after_restart else ""
    restart = ", restart Hermes and start a new session" if rule.setting.in_a_new_session else restart
    command = f"hermes config set {rule.setting.key} {max(each for each in needed if each <= proved)}"
    return f"{fix} Or run `{command}`{restart}." + KEEPS_COMMENTS * adviser.deletes_comments()
