"""`/limits lost` and `/limits more`: shows a missing part to the user, or has the model fetch it."""

from collections.abc import Sequence

from ...base.errors import OffcutsError
from ...base.labels import printable, printable_lines
from ...commands.shared.gap_text import in_lines
from ...commands.shared.output import counted, wrapped
from ...detectors.findings import Finding
from ...detectors.gaps.missing_text import MissingText
from ...detectors.gaps.still_missing import is_mended, ran_otherwise
from ...detectors.policy import Outcome
from ...detectors.registry import all_rules
from ...detectors.rule import RestIs
from ..mending.requests import can_be_fetched, missing_text_of, needs_a_rerun, request_for
from ..store.hits import Hit
from .asking import Asking
from .seen import with_its_finding

MOST_LINES, MOST_CHARS, LONGEST_LINE, LINES_BEFORE = 200, 20_000, 2_000, 5
RERUN = "rerun"


def lost(asking: Asking, words: Sequence[str]) -> str:
    if not asking.caller.is_local:
        raise OffcutsError("others may read this chat, so missing text is shown only in the CLI, the TUI or Desktop.")
    first = "".join(words[1:]).replace(",", "")
    if first and not (first.isdecimal() and len(first) < 10):
        raise OffcutsError(f"give a hit's number and then a line's, as in `{asking.command} lost 1 700`.")
    hit = with_its_finding(asking, _chosen(asking, words[:1]))
    if hit.text:
        return f"Offcuts · what hit {hit.number} lost\n{printable_lines(hit.text)}"
    if missing := missing_text_of(hit, asking.runtime.machine):
        heading = f"Offcuts · the model lacks {in_lines(missing.line_ranges)} of {printable(missing.path, 300)}"
        rows = _numbered(missing, int(first or 0), hit.line, f"{asking.command} lost {hit.number}")
        return "\n".join([heading, *rows])
    if not hit.finding:
        raise OffcutsError(f"hit {hit.number} is from an earlier process, and stored history does not show it.")
    if is_mended(hit.finding) and not ran_otherwise(hit.finding):
        return f"The model now has all that hit {hit.number} lacked."
    if all_rules()[hit.rule].rest_is is RestIs.TASK:
        return f"Hit {hit.number} is about work that was stopped, so there is no text to show."
    if needs_a_rerun(hit):
        again = f"`{asking.command} more {hit.number} {RERUN}` has the model run it again, if that is safe."
        return wrapped(f"Offcuts has no copy of the output of hit {hit.number} to show. {again}")
    offer = f"`{asking.command} more {hit.number}` has the model fetch it." if can_be_fetched(hit) else ""
    return wrapped(f"{_why_there_is_no_text(hit, hit.finding)} {offer}".strip())


def more(asking: Asking, words: Sequence[str]) -> str:
    may_rerun = RERUN in map(str.lower, words)
    hit = with_its_finding(asking, _chosen(asking, [word for word in words if word.lower() != RERUN]))
    if not asking.session or not asking.conversation:
        raise OffcutsError("send a message in this session first.")
    mending = asking.session.mending
    request = request_for(hit, asking.conversation.view, asking.runtime.machine, asking.command, may_rerun=may_rerun)
    mending.ask(hit, request._replace(again=f"{asking.command} more {hit.number}"))
    # A message that is injected into a running turn interrupts it.
    is_idle = asking.caller.is_local and not asking.runtime.observer.open_turn(asking.conversation)
    is_sent = is_idle and asking.session.surface == "cli" and asking.runtime.connection.inject(request.text)
    dropped = mending.request_is_for if mending.request and mending.request_is_for != hit.number else 0
    mending.request, mending.request_is_for = "" if is_sent else request.text, hit.number
    when = "The model has been asked" if is_sent else "With your next message, the model will be asked"
    what = f"fetch what hit {hit.number} lacks. Offcuts will say whether it arrived."
    if request.is_a_task:
        what = f"finish the work that hit {hit.number} stopped. Offcuts cannot check that it does."
    return wrapped(f"{when} to {what}" + f" This takes the place of the request for hit {dropped}." * bool(dropped))


def _why_there_is_no_text(hit: Hit, finding: Finding) -> str:
    if hit.unit in ("images", "pixels"):
        return f"Hit {hit.number} is about images, so there is no text to show."
    if any(gap.source.out_of_reach for gap in finding.gaps):
        return f"What hit {hit.number} lacks is inside a packed file; open that to see it."
    if not all(gap.source.is_placed for gap in finding.gaps):
        return f"Offcuts cannot tell which lines hit {hit.number} lacks, so it shows none."
    return (
        f"The text of hit {hit.number} is not to be had: no copy was saved, or its file has changed, has gone, or is "
        "over 4 MB."
    )


def _chosen(asking: Asking, words: Sequence[str]) -> Hit:
    """Without a number: the first on the newest card, or else the newest."""
    if words:
        return asking.hit_numbered(words)
    hits = asking.hits()
    if not hits:
        raise OffcutsError("there is no hit in this session.")
    on_a_card = asking.session.on_the_last_card if asking.session else None
    newer = [hit for hit in hits if hit.outcome != Outcome.FOLLOWED_UP] or hits
    return on_a_card or newer[-1]


def _numbered(missing: MissingText, first: int, named: int, command: str) -> list[str]:
    """From line `first`. Without one, and if there is more than fits, from just before the line that a card named."""
    rows = [
        (number, row)
        for (start, _), piece in zip(missing.missing, missing.pieces(), strict=True)
        for number, row in enumerate(piece.removesuffix("\n").split("\n"), missing.line_at(start))
    ]
    if not (rows := [each for each in rows if each[0] >= first]):
        return [f"It lacks nothing from line {first:,} on."]
    start = named - LINES_BEFORE if len(rows) > MOST_LINES and not first else 0
    wanted, shown, chars = [each for each in rows if each[0] >= start], [], 0
    for number, row in wanted[:MOST_LINES]:
        if (chars := chars + len(row[:LONGEST_LINE])) > MOST_CHARS:
            break
        shown.append(f"{number:>6}| {printable_lines(row[:LONGEST_LINE]).rstrip()}{' …' * (len(row) > LONGEST_LINE)}")
    if not (left := len(rows) - len(shown)):
        return shown
    following = (wanted[len(shown) :] or rows)[0][0]
    return [*shown, f"That leaves {counted(left, 'line')}. `{command} {following}` shows them from line {following:,}."]
