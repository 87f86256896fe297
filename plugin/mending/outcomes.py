"""Says what became of a request for more, and claims no more than the view shows."""

from collections.abc import Mapping

from ...base.labels import in_code
from ...commands.shared.gap_text import in_lines
from ...detectors.engine.conversation import Conversation
from ...detectors.findings import Finding
from ...detectors.gaps.missing_text import newest_of
from ...detectors.gaps.still_missing import is_mended, ran_otherwise, sources_lacked, still_missing
from ...detectors.tracking.view.pieces import file_named
from ...detectors.tracking.view.sources import Kind, Part, Source
from ...detectors.tracking.view.spans import LINE, Span, union, without
from ...detectors.tracking.view.view import PROMPT, View
from ...host.machine import Machine
from .ends import Ends, Likeness
from .requests import Request

Arrivals = Mapping[Source, list[Part]]
ASK_AGAIN = "More is missing; `{}` asks for the next part."
MOST_FILES = 5  # that are compared with an output
NOUNS = {Kind.PAGE: "pages", Kind.IMAGE: "images", Kind.MESSAGE: "messages"}


def arrivals_in(view: View, before: Mapping[Source, int]) -> Arrivals:
    """What calls have brought since each source had so many parts."""
    new = {
        source: [part for part in source.parts[before.get(source, 0) :] if part.carrier != PROMPT] for source in view
    }
    return {source: parts for source, parts in new.items() if parts}


def of_a_file(request: Request, view: View, arrivals: Arrivals) -> str:
    source, asked = view.find(file_named(request.path)), _as_lines(request.spans)
    left = without(request.spans, source.seen_or_masked) if source else request.spans
    if not left:
        return f"The model now has {asked}." + _what_next(request)
    if source and any(part.spans is None and not part.gone for part in arrivals.get(source, ())):
        return f"Something arrived, but nothing shows whether it was {asked}."
    some, besides = "some of " * any(start % LINE for start, _ in left), "" if request.is_all else ", and more besides"
    return f"The model still lacks {some}{_as_lines(left)}{besides}."


def of_images(request: Request, arrivals: Arrivals) -> str:
    """An image counts while requests carry it."""
    back = sum(source.whole for source in request.images if source in arrivals)
    if back < len(request.images):
        return f"The model has {back} of the {len(request.images)} images." if back else "The model still lacks it."
    return f"The model now has the images that it was asked for, perhaps in place of others.{_what_next(request)}"


def of_a_call(
    finding: Finding, request: Request, ends: Ends | None, arrivals: Arrivals, conversation: Conversation
) -> str:
    lacked, missing = sources_lacked(finding), list(map(newest_of, still_missing(finding)))
    if any(_is_another_page(each, conversation.view) for each in map(newest_of, lacked) if each in arrivals):
        return "What arrived has the text of another page, so it may not be the missing one."
    if is_mended(finding) and ran_otherwise(finding):
        return "The model now has the whole output of a second run, which differs from that of the first."
    if is_mended(finding):
        return "The model now has all of it."
    if not arrivals:
        return "The model still lacks it."
    if ends and (outcome := _of_a_rerun(ends, arrivals, conversation.machine)):
        return outcome
    kinds = {source.name.kind for source in lacked}
    if len(missing) < len(lacked) and len(kinds) == 1 and (noun := NOUNS.get(kinds.pop())):
        arrived = len(lacked) - len(missing)
        return f"The model now has {arrived} of the {len(lacked)} {noun}. {ASK_AGAIN.format(request.again)}"
    touched = [source for source in missing if source in arrivals]
    return _of_its_own_sources(finding, touched, arrivals) or _of_other_sources(missing, arrivals)


def _is_another_page(source: Source, view: View) -> bool:
    """Where a backend leaves a URL out, 0.20 caches each later page under the address before its own."""
    others = (each for each in view if each.name.kind is Kind.PAGE and each is not source)
    return source.name.kind is Kind.PAGE and source.whole and any(each.version == source.version for each in others)


def _of_a_rerun(ends: Ends, arrivals: Arrivals, machine: Machine) -> str:
    files = [source for source in arrivals if source.name.kind is Kind.FILE and source.seen][-MOST_FILES:]
    rated = [(ends.likeness(file.name.label, machine), file) for file in files]
    likeness, file = max(rated, key=lambda pair: (pair[0], pair[1].whole), default=(Likeness.NONE, None))
    if not (likeness and file):
        return ""
    has = f"The model now has {'all' if file.whole else 'only part'} of {in_code(file.name.label)}"
    if likeness is Likeness.SAME:
        return f"{has}, which has the size, the start and the end of what was cut."
    return f"{has}. That resembles what was cut but differs from it, as when a second run prints other times."


def _of_its_own_sources(finding: Finding, touched: list[Source], arrivals: Arrivals) -> str:
    if not touched:
        return ""
    name, parts = touched[0].name, [part for source in touched for part in arrivals[source] if not part.gone]
    goes_further = any(part.goes_further for part in parts)
    if name.kind is Kind.IMAGE and goes_further:
        return "The model has now seen parts of the image more closely, though perhaps not all of it."
    if name.kind is Kind.IMAGE and parts and all(part.spans == [] for part in parts):
        return "The model got a helper's answer about what it looked at, and still has not seen the pixels."
    if touched[0].out_of_reach and goes_further:
        return f"The model has opened {in_code(name.label)} with code. Nothing shows how much of it that printed."
    is_new = any(part.new or part.goes_further for part in parts)
    if is_new and name.kind is not Kind.ACTION and finding.followed_up:
        return "More of it has reached the model, though perhaps not all."
    return ""


def _of_other_sources(missing: list[Source], arrivals: Arrivals) -> str:
    # A page or a skill that the view lacks comes by its own name, unless a program fetches it.
    is_known_by_name = missing and all(each.name.kind in (Kind.PAGE, Kind.SKILL, Kind.MESSAGE) for each in missing)
    ran_a_program = any(each.name.kind in (Kind.COMMAND, Kind.SCRIPT, Kind.FILE) for each in arrivals)
    is_unplaced = any(part.spans is None for each in missing for part in arrivals.get(each, ()))
    if is_known_by_name and not ran_a_program and not is_unplaced:
        return "The model still lacks it."
    return "Something arrived, but nothing shows whether it was the missing part."


def _what_next(request: Request) -> str:
    return "" if request.is_all else f" {ASK_AGAIN.format(request.again)}"


def _as_lines(spans: list[Span]) -> str:
    return in_lines([(first + 1, last) for first, last in union((a // LINE, -(-b // LINE)) for a, b in spans)])
