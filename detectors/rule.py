"""What a rule is. It has no status and no range of versions: the matrix computes both."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar

from .events import Hook, Row, ToolResult
from .findings import Cut, Finding, Told

Topic = Literal["context", "files", "images", "model", "settings", "tools", "web"]
RESULT, ROW = "result", "row"
Event = TypeVar("Event", ToolResult, Row, Hook)
Found = TypeVar("Found")


class Check(NamedTuple):
    event: str  # RESULT, ROW or the name of a hook
    detect: Callable[..., Iterable[Cut]]
    tools: Sequence[str] = ()  # none means every tool
    find: Callable[[Any], Any] | None = None


def on_result(detect: Callable[[ToolResult], Iterable[Cut]], *tools: str) -> Check:
    return Check(RESULT, detect, tools)


def on_row(detect: Callable[[Row], Iterable[Cut]], *tools: str) -> Check:
    return Check(ROW, detect, tools)


def on_hook(detect: Callable[[Hook], Iterable[Cut]], hook: str) -> Check:
    return Check(hook, detect)


def on_found(
    find: Callable[[Event], Found | None],
    detect: Callable[[Found, Event], Iterable[Cut]],
    *events: str,
    tools: Sequence[str] = (),
) -> list[Check]:
    """For work that rules share: `find` runs once an event for all of them, and `detect` only if it found something."""
    return [Check(event, detect, tools, find) for event in events]


class Setting(NamedTuple):
    """A config key that lifts a limit. It is offered only where a scenario has shown that it does."""

    key: str
    after_restart: bool = False


def always(cut: Cut) -> bool:
    return True


def nothing(*_: object) -> tuple[()]:
    """The `detect` of a check that only keeps its `find` up to date."""
    return ()


def never(*_: object) -> bool:
    return False


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Limit:
    """An entry of the catalogue."""

    id: str
    title: str
    topic: Topic
    told: Told
    happens: str
    fix: str  # what the user can do on any build; it follows "Fix: "
    aliases: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Rule(Limit):
    """A limit with a detector."""

    emitter: str  # the Hermes file that applies it
    gaps: str  # what the detector misses or mistakes
    checks: Sequence[Check]
    tell: Callable[[Cut], str]  # one clause for the user, from the cut's numbers and `kind` alone
    fix_for: Callable[[Cut], str] | None = None  # where the fix depends on the cut's `kind`
    deserves_card: Callable[[Cut], bool] = always
    # Whether a later result, as it reached the model, brought some of the missing part.
    made_good_by: Callable[[Finding, ToolResult], bool] = never
    note: Callable[[Cut], str] | None = None  # for the model, where Hermes tells nobody; 200 characters at most
    rest: Callable[[Finding], str] | None = None  # a sentence to paste that asks for the missing part
    setting: Setting | None = None
    unproved_setting: str = ""  # one that was only read to lift the limit: `explain` names it, and no card does
    sheet: str = ""  # a line for the model's limits sheet; `{threshold}` is filled from this build's evidence
    replaces_result: bool = False  # what earlier cuts had left of the result is gone too
    # Rules, possibly this one, whose earlier findings in the turn are withdrawn when a hook check of this one fires.
    supersedes: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Reference(Limit):
    """A limit without a detector. Nothing in it was measured by the matrix: it comes from reading Hermes."""

    builds: str  # where it was read to exist
    no_detector: str  # why there is none
