"""`/limits view`, `pin` and `unpin`: what a compaction took, and what is to outlast the next."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...base.errors import OffcutsError
from ...base.labels import printable, printable_lines, source_label
from ...base.values import text_in
from ...commands.shared.extents import as_last_read, may_have_shortened, name_in_words
from ...commands.shared.output import columns, wrapped
from ...detectors.findings import Cut, share
from ...detectors.parsing.compaction_marks import summary_in
from ...detectors.tracking.outline import OPENING
from ...detectors.tracking.view.sources import Kind, Source, extent_of
from ...history.database.state_db import stored_session
from ..mending.reminders import MOST_CHARS, ids_of, pinned_text
from ..mending.requests import OPENING as OUR_OPENING
from ..store.pins import FILE, KINDS, SKILL, TEXT, Pin, load_pins, save_pins
from .asking import Asking
from .seen import HISTORY_SECONDS, sources_of

LISTED = (Kind.FILE, Kind.PAGE, Kind.SKILL, Kind.IMAGE, Kind.COMMAND)
MOST_LISTED, LONGEST_SUMMARY = 25, 12_000
SKILL_NAME, DEEPEST_CATEGORY = re.compile(r"\w[\w.-]{0,99}"), 2


class Taken(NamedTuple):
    heading: str
    sources: list[Source]
    messages: list[str]  # how each of the user's began
    summary: str


def view(asking: Asking, words: Sequence[str]) -> str:
    asking.own_session()
    known = sources_of(asking)
    copies = {source.copy for source in known}  # what was read of one counts for its original
    sources = [as_last_read(source) for source in known if source.name.kind in LISTED and source not in copies]
    present = [source for source in sources if any(not part.gone for part in source.parts)]
    rows = _newest([(source.name.kind.value, f"{_name(source)}: {_amount(source, asking)}") for source in present])
    blocks = [f"Offcuts · what the model has now\n{columns(rows, '  ') or '  No file, page, skill or output.'}"]
    if not (taken := _taken_live(asking, sources) or _taken_in_history(asking, sources)):
        return "\n\n".join([*blocks, "No compaction has happened in this session."])
    rows = _newest([(source.name.kind.value, _name(source)) for source in taken.sources])
    typed = [text for text in taken.messages if not text.startswith(OUR_OPENING)]
    rows += _newest([("yours", f'"{printable(text)}{"…" * (len(text) >= OPENING)}"') for text in typed])
    blocks.append(f"{taken.heading}\n{columns(rows, '  ') or '  No file, page, skill or message of yours.'}")
    if taken.summary:
        cut = "\n…" * (len(taken.summary) > LONGEST_SUMMARY)
        summary = f"In their place the model has this summary:\n{_wrapped_lines(taken.summary[:LONGEST_SUMMARY])}{cut}"
        blocks.append(
            summary if asking.caller.is_local else "Its summary is shown only in the CLI, the TUI or Desktop."
        )
    return "\n\n".join([*blocks, f"To keep something through the next one: {asking.command} pin TEXT|FILE|SKILL"])


def pin(asking: Asking, words: Sequence[str]) -> str:
    ids = _ids(asking)
    pins = load_pins(asking.home, ids)
    if words and (new := _pin_of(asking, words)) not in pins:
        if (size := len(pinned_text([*pins, new]))) > MOST_CHARS:
            raise OffcutsError(
                f"the pins would take {size:,} of their {MOST_CHARS:,} characters; unpin one, or put the text into a "
                "file and pin that."
            )
        save_pins(asking.home, ids, pins := [*pins, new])
        if asking.session:
            asking.session.mending.has_pins = True
        if doubt := _doubt_about(asking, new, words):
            return f"{_listing(pins)}\n{wrapped(doubt)}"
    return _listing(pins)


def unpin(asking: Asking, words: Sequence[str]) -> str:
    ids, wanted = _ids(asking), " ".join(words)
    pins = load_pins(asking.home, ids)
    named = (wanted, _pin_of(asking, words).value) if words else ()
    kept = [
        each for number, each in enumerate(pins, 1) if wanted not in ("all", str(number)) and each.value not in named
    ]
    if kept == pins and wanted != "all":
        raise OffcutsError(f"name a pin by its number or its words, or say all; `{asking.command} pin` lists them.")
    save_pins(asking.home, ids, kept)
    if asking.session and asking.session.mending.pinned:  # the user's wish comes before the cache
        asking.session.mending.pinned = pinned_text(kept)
    return _listing(kept)


def _ids(asking: Asking) -> list[str]:
    if not (session_id := asking.own_session()):
        raise OffcutsError("pins belong to a session; send a message first.")
    return ids_of(asking.home, asking.conversation.id if asking.conversation else session_id, session_id)


def _pin_of(asking: Asking, words: Sequence[str]) -> Pin:
    """A file that exists or a skill that is known, and otherwise text. `text:`, `file:` or `skill:` says which."""
    value = printable(" ".join(words), 2 * MOST_CHARS)
    kind, colon, rest = value.partition(":")
    if colon and kind.lower() in KINDS and rest.strip():
        return Pin(kind.lower(), rest.strip())
    if _is_a_skill(asking, value):
        return Pin(SKILL, value)
    path = asking.runtime.machine.locate(value.strip("'\"")) if asking.caller.is_local else None
    return Pin(FILE, str(path)) if path else Pin(TEXT, value)


def _is_a_skill(asking: Asking, name: str) -> bool:
    """One that was loaded, or that the profile has, in a category or not."""
    if any(source.name[:2] == (Kind.SKILL, name) for source in sources_of(asking)):
        return True
    patterns = (f"{'*/' * depth}{name}/SKILL.md" for depth in range(DEEPEST_CATEGORY + 1))
    return bool(SKILL_NAME.fullmatch(name)) and any(any((asking.home / "skills").glob(each)) for each in patterns)


def _doubt_about(asking: Asking, new: Pin, words: Sequence[str]) -> str:
    machine = asking.runtime.machine
    if new.kind == TEXT and len(words) == 1:  # more likely a mistyped name than a rule of one word
        return "No file or skill has that name, so it is pinned as text. `file:` or `skill:` says otherwise."
    if new.kind == SKILL and not _is_a_skill(asking, new.value):
        return "It is pinned, but no skill of that name was found in this profile. Check its spelling."
    is_absent = (
        new.kind == FILE and asking.caller.is_local and machine.runs_tools_here() and not machine.locate(new.value)
    )
    return "It is pinned, but there is no such file now. Check its path." if is_absent else ""


def _listing(pins: Sequence[Pin]) -> str:
    if not pins:
        return "Nothing is pinned in this session."
    rows = [(f"{number}.", kind, printable(value, 300)) for number, (kind, value) in enumerate(pins, 1)]
    budget = (
        f"The model gets these after each compaction, and is told to read a file or a skill again. They take "
        f"{len(pinned_text(pins)):,} of {MOST_CHARS:,} characters."
    )
    return f"Offcuts · pinned in this session\n{columns(rows, '  ')}\n{wrapped(budget)}"


def _taken_live(asking: Asking, sources: Sequence[Source]) -> Taken | None:
    if not asking.conversation or not (last := asking.conversation.last_compaction):
        return None
    carriers = asking.conversation.calls_last_compacted()
    taken = [each for each in sources if not each.whole and any(p.gone and p.carrier in carriers for p in each.parts)]
    messages = [message.name for message in last.removed if message.role == "user"]
    return Taken("The last compaction took", taken, messages, last.summary)


def _taken_in_history(asking: Asking, sources: Sequence[Source]) -> Taken | None:
    """Stored history does not show which compaction took what."""
    stored = asking.caller.session_id and stored_session(asking.home, asking.caller.session_id, HISTORY_SECONDS)
    summary, messages = "", []
    for message in stored.messages if stored else ():
        if written := summary_in(message):
            summary = written
        elif message.get("role") == "user" and not message.get("in_context", True):
            messages.append(text_in(message.get("content"))[:OPENING])
    taken = [source for source in sources if not source.whole and any(part.gone for part in source.parts)]
    return Taken("Compactions took", taken, messages, summary) if summary else None


def _wrapped_lines(text: str) -> str:
    return "\n".join(map(wrapped, printable_lines(text).split("\n")))


def _name(source: Source) -> str:
    return source_label(source.name.label) if source.name.kind is Kind.FILE else name_in_words(source)


def _amount(source: Source, asking: Asking) -> str:
    extent = extent_of(source)
    if not extent.certain:
        return "some of it"
    if plugins := may_have_shortened(source, asking.runtime.machine):
        return f"{extent.seen:,} {extent.unit}, after {plugins}, which may have shortened it"
    return "all of it" if source.whole else share(Cut(extent.seen, extent.total, extent.unit))


def _newest(rows: list[tuple[str, str]]) -> list[tuple[str, str]]:
    earlier = [("", f"{len(rows) - MOST_LISTED:,} earlier ones, and:")] if len(rows) > MOST_LISTED else []
    return [*earlier, *rows[-MOST_LISTED:]]
