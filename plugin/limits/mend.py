"""`/limits lost` and `/limits more`: shows a missing part to the user, or has the model fetch it."""

from collections.abc import Sequence

from ...base.errors import OffcutsError
from ...base.labels import printable, printable_lines
from ...commands.shared.gap_text import in_lines
from ...commands.shared.output import counted, wrapped
from ...detectors.gaps.missing_text import MissingText
from ...detectors.gaps.still_missing import is_mended
from ...detectors.policy import Outcome
from ..mending.requests import missing_text_of, request_for
from ..store.hits import Hit
from .asking import Asking
from .seen import with_its_finding

MOST_LINES, MOST_CHARS, LONGEST_LINE, LINES_BEFORE = 200, 20_000, 2_000, 5
RERUN = "rerun"


def lost(asking: Asking, words: Sequence[str]) -> str:
    if not asking.caller.is_local:
        raise OffcutsError("others may read this chat, so missing text is shown only in the CLI, the TUI or Desktop.")
    hit = with_its_finding(asking, _chosen(asking, words))
    if hit.text:
        return f"Offcuts · what hit {hit.number} lost\n{printable_lines(hit.text)}"
    if missing := missing_text_of(hit, asking.runtime.machine):
        heading = f"Offcuts · the model lacks {in_lines(missing.line_ranges)} of {printable(missing.path, 300)}"
        return "\n".join([heading, *_numbered(missing, hit.line)])
    if not hit.finding:
        raise OffcutsError(f"hit {hit.number} is from an earlier process, and stored history does not show it.")
    if is_mended(hit.finding):
        return f"The model now has all that hit {hit.number} lacked."
    return wrapped(
        f"The text of hit {hit.number} is not to be had: no copy was saved, or its file has changed, has gone, or is "
        "over 4 MB."
    )


def more(asking: Asking, words: Sequence[str]) -> str:
    may_rerun = RERUN in map(str.lower, words)
    hit = with_its_finding(asking, _chosen(asking, [word for word in words if word.lower() != RERUN]))
    session = asking.session
    if not session or not asking.conversation:
        raise OffcutsError("send a message in this session first.")
    request = request_for(hit, asking.conversation.view, asking.runtime.machine, asking.command, may_rerun=may_rerun)
    session.mending.ask(hit, request)
    # A message that is injected into a running turn interrupts it.
    is_idle = asking.caller.is_local and not asking.runtime.observer.open_turn(asking.conversation)
    is_sent = is_idle and session.surface == "cli" and asking.runtime.connection.inject(request.text)
    session.mending.request = "" if is_sent else request.text
    when = "The model has been asked" if is_sent else "With your next message, the model will be asked"
    if request.is_a_task:
        return wrapped(f"{when} to finish the work that hit {hit.number} stopped. Offcuts cannot check that it does.")
    return wrapped(f"{when} to fetch what hit {hit.number} lacks. Offcuts will say whether it arrived.")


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


def _numbered(missing: MissingText, line: int) -> list[str]:
    """From just before the line that a card named, if there is more than fits."""
    rows = [
        (number, row)
        for (start, _), piece in zip(missing.missing, missing.pieces(), strict=True)
        for number, row in enumerate(piece.removesuffix("\n").split("\n"), missing.line_at(start))
    ]
    first = line - LINES_BEFORE if len(rows) > MOST_LINES else 0
    shown, chars = [], 0
    for number, row in [each for each in rows if each[0] >= first][:MOST_LINES]:
        if (chars := chars + len(row[:LONGEST_LINE])) > MOST_CHARS:
            break
        shown.append(f"{number:>6}| {printable_lines(row[:LONGEST_LINE]).rstrip()}{' …' * (len(row) > LONGEST_LINE)}")
    left = len(rows) - len(shown)
    return [*shown, f"The file has the other {counted(left, 'line')}."] if left else shown
