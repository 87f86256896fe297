"""Whether all of one skill is in another and, if not, exactly what is not."""

import bisect
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .package import MAIN, File, Skill, field_of
from .statements import NEGATING, QUALIFYING, Statement, statements_of

WORD = re.compile(r"[^\W_]+")
MODAL = re.compile(r"(?i)\b(?:always|do|does|must|should|can|enable|with|before|after|true|false|on|off)\b")
NUMBER = re.compile(r"[0-9]+")
ELSEWHERE, OUT_OF_ORDER, ABSENT = "in another context", "in another order", "missing"


class Lost(NamedTuple):
    file: str
    line: int
    text: str
    why: str


class Conflict(NamedTuple):
    file: str
    line: int
    text: str
    other: str


class Proof(NamedTuple):
    """That one skill is in another, if nothing is listed."""

    lines: list[Lost]
    files: dict[str, str]  # each with why
    conflicts: list[Conflict]
    total: int  # of statements and files
    found_in: str  # the other skill's file that has the instructions

    @property
    def holds(self) -> bool:
        return bool(self.total) and not (self.lines or self.files or self.conflicts)

    @property
    def share(self) -> float:
        """Of it that the other has somewhere, if only in another place."""
        return 1 - (self.missing + len(self.files)) / self.total if self.total else 0.0

    @property
    def missing(self) -> int:
        return sum(each.why == ABSENT for each in self.lines)


def prove(part: Skill, whole: Skill) -> Proof:
    mine, words = instructions_of(part, MAIN), words_in(part.text)
    # The instructions must all be in one file: the main one, or the one most like them.
    likest = (
        sorted(whole.prose, key=lambda path: -len(words & words_in(whole.prose[path])))[:2]
        if len(whole.prose) > 1
        else []
    )
    attempts = {
        path: compare(MAIN, mine, instructions_of(whole, path, part)) for path in dict.fromkeys([MAIN, *likest])
    }
    found_in = min(attempts, key=lambda path: _distance(*attempts[path]))
    (lines, conflicts), files, total = attempts[found_in], dict[str, str](), len(mine)
    for path, file in part.files.items():
        other = whole.files.get(path)
        if path == MAIN:
            continue
        if other and file.digest != other.digest and path in part.prose and path in whole.prose:
            own, others = (statements_of(each.prose[path], has_front_matter=False) for each in (part, whole))
            more = compare(path, own, others)
            lines, conflicts, total = lines + more[0], conflicts + more[1], total + len(own)
        else:
            total += 1
            files |= {path: why} if (why := _why_not_the_same(file, other)) else {}
    return Proof(lines, files, conflicts, total if mine else 0, found_in)


def _distance(lost: Sequence[Lost], conflicts: Sequence[Conflict]) -> tuple[int, int]:
    return len(lost) + len(conflicts), sum(each.why == ABSENT for each in lost)


def _why_not_the_same(file: File, other: File | None) -> str:
    if not other:
        return ABSENT
    if file.digest != other.digest and (file.text is None or file.text != other.text):
        return "different"
    return "not executable" * (file.is_executable and not other.is_executable)


def words_in(text: str) -> set[str]:
    return set(WORD.findall(text.lower()))


def instructions_of(skill: Skill, path: str, guest: Skill | None = None) -> list[Statement]:
    """A title is the context of all or nothing, so it is left out of contexts. It may wrap a `guest` too."""
    found = list(statements_of(skill.prose[path]))
    title = _title_of(found)
    names = (
        {title}
        if title and not (guest and QUALIFYING.search(title) and title != _title_of(statements_of(guest.text)))
        else set()
    )
    if guest:
        wanted = words_in(guest.name)
        names |= {_title_of(statements_of(guest.text))}
        names |= {each.text for each in found if each.is_a_heading and words_in(each.text) == wanted}
    elif (
        title
        and words_in(title) <= words_in(f"{skill.name} {field_of(skill.text, 'description')}")
        and not QUALIFYING.search(title)
    ):
        found = found[1:]  # it only repeats the front matter

    def without_titles(context: tuple[str, ...]) -> tuple[str, ...]:
        for _ in range(len(names)):
            context = context[bool(context) and context[0] in names :]
        return context

    return [each._replace(context=without_titles(each.context)) for each in found]


def _title_of(statements: Sequence[Statement]) -> str:
    first = statements[0] if statements else None
    return first.text if first and first.is_a_heading and all(each.context for each in statements[1:]) else ""


def compare(file: str, mine: Sequence[Statement], theirs: Sequence[Statement]) -> tuple[list[Lost], list[Conflict]]:
    places: dict[tuple[tuple[str, ...], str], list[int]] = {}
    for at, each in enumerate(theirs):
        places.setdefault(each[:2], []).append(at)
    in_order, texts = _longest_in_order([places.get(each[:2], []) for each in mine]), {each.text for each in theirs}
    lost = [
        Lost(
            file,
            each.line,
            each.text,
            OUT_OF_ORDER if each[:2] in places else ELSEWHERE if each.text in texts else ABSENT,
        )
        for at, each in enumerate(mine)
        if at not in in_order
    ]
    return lost, list(_conflicts(file, mine, theirs))


def _longest_in_order(places: Sequence[Sequence[int]]) -> set[int]:
    """Which statements can be matched, each to a later place than the one before."""
    ends: list[int] = []
    chains: list[Any] = []  # each a statement, and the chain before it
    for at, choices in enumerate(places):
        after = bisect.bisect_right(choices, ends[-1]) if ends else 0
        for place in reversed(choices[max(after - 8, 0) : after + 1]):  # a line may be repeated a thousand times
            if (length := bisect.bisect_left(ends, place)) == len(ends) or place < ends[length]:
                ends[length : length + 1], chains[length : length + 1] = (
                    [place],
                    [(at, chains[length - 1] if length else None)],
                )
    matched, link = set(), chains[-1] if chains else None
    while link:
        matched.add(link[0])
        link = link[1]
    return matched


def _conflicts(file: str, mine: Sequence[Statement], theirs: Sequence[Statement]) -> Iterator[Conflict]:
    """The same words with another sign or number. Where both skills have the line, only its plain opposite counts."""
    own, texts = {each.text for each in mine}, {each.text for each in theirs}
    others: dict[str, list[Statement]] = {}
    for each in theirs:
        others.setdefault(_gist(each.text), []).extend([each] * (each.text not in own))
    for each in mine:
        gist = _gist(each.text)
        for other in others.get(gist, ())[:5] if len(gist) > 3 else ():
            is_opposite = bool(NEGATING.search(each.text)) != bool(NEGATING.search(other.text))
            differs = any(
                sign.findall(each.text.lower()) != sign.findall(other.text.lower()) for sign in (NUMBER, MODAL)
            )
            if (
                (is_opposite or differs)
                if each.text not in texts
                else is_opposite and each.context == other.context and not each.is_a_heading
            ):
                yield Conflict(file, each.line, each.text, other.text)
                break


def _gist(text: str) -> str:
    return " ".join(WORD.findall(NUMBER.sub("", MODAL.sub("", NEGATING.sub("", text))).lower()))
