"""What a rule is. It has no status and no range of versions: the matrix computes both."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Literal, NamedTuple, TypeVar

from .events import Row, ToolResult
from .findings import Cut, Finding, Told
from .tracking.trackers.results import CopyRead, OutputKnown, PageSummarised, StoredOverBudget

Topic = Literal["context", "files", "images", "model", "settings", "tools", "web"]
Event = TypeVar("Event")
Found = TypeVar("Found")


class Check(NamedTuple):
    event: type
    detect: Callable[..., Iterable[Cut]]
    tools: Sequence[str] = ()  # none means every tool
    find: Callable[[Any], Any] | None = None
    key: str = ""
    once: bool = False
    slow: bool = False


def on(event: type[Event], detect: Callable[[Event], Iterable[Cut]], *, once: bool = False) -> Check:
    """For an event of a tracker. With `once`, each subject is reported once in a session."""
    return Check(event, detect, once=once)


def on_result(detect: Callable[[ToolResult], Iterable[Cut]], *tools: str, key: str = "") -> Check:
    """With `key`, only for results in which that key has a value that is not empty, false or zero."""
    return Check(ToolResult, detect, tools, key=key)


def on_row(detect: Callable[[Row], Iterable[Cut]], *tools: str) -> Check:
    """Only for a row that may not be what the handler returned."""
    return Check(Row, detect, tools)


def on_found(
    event: type[Event],
    find: Callable[[Event], Found | None],
    detect: Callable[[Found, Event], Iterable[Cut]],
    *tools: str,
    slow: bool = False,
) -> Check:
    """`find` runs once an event for all rules that name it, and `detect` only if it found something.

    A `detect` that opens a file which may be large is `slow`: a turn does not wait long for it.
    """
    return Check(event, detect, tools, find, slow=slow)


class Setting(NamedTuple):
    """A config key that lifts a limit. It is offered only where a scenario has shown that it does."""

    key: str
    after_restart: bool = False
    in_a_new_session: bool = False  # a resumed one keeps the prompt that it was given


class RestIs(Enum):
    """What a rule's request for the rest has the model do."""

    COPY_OR_CALL = auto()  # read the saved copy or, without one, make the call again
    CALL = auto()  # make the call again, since its copy stops short too
    READING = auto()  # only read, whatever the tool was
    RULES = auto()  # read rules, and follow them
    TASK = auto()  # carry on with its work; no part is missing, so there is none to confirm


def always(cut: Cut) -> bool:
    return True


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
    no_distinct_limit: str = ""  # why a count of limits leaves it out, such as that it describes another rule's cut


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Rule(Limit):
    """A limit with a detector."""

    emitter: str  # the Hermes file that applies it
    gaps: str  # what the detector misses or mistakes
    checks: Sequence[Check]
    tell: Callable[[Cut], str]  # one clause for the user, from the cut's numbers and `kind` alone
    fix_for: Callable[[Cut], str] | None = None  # where the fix depends on the cut's `kind`
    deserves_card: Callable[[Cut], bool] = always  # whatever the turn was about
    card_unless_warned: bool = False  # what Hermes warns of gets a card too, on a surface that hides the warning
    on_purpose: bool = False  # Hermes withholds this text to protect somebody, so Offcuts never shows or fetches it
    note: Callable[[Cut], str] | None = None  # for the model, where Hermes tells nobody; 200 characters at most
    rest: Callable[[Finding], str] | None = None  # a sentence to paste that asks for the missing part
    rest_is: RestIs = RestIs.COPY_OR_CALL
    setting: Setting | None = None
    unproved_setting: str = ""  # one that was only read to lift the limit: `explain` names it, and no card does
    sheet: str = ""  # a line for the model's limits sheet; `{threshold}` is filled from this build's evidence
    one_card_ever: bool = False  # for each cause, and not one in each session
    replaces_result: bool = False  # what earlier cuts had left of the result is gone too
    is_running_total: bool = False  # what it finds in an event takes the place of its earlier findings in the turn
    withdrawn_by: Sequence[type] = ()  # events that prove its earlier findings in the turn wrong

    @property
    def reads_results_only(self) -> bool:
        of_results = (ToolResult, Row, CopyRead, StoredOverBudget, PageSummarised, OutputKnown)
        return all(check.event in of_results for check in self.checks)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Reference(Limit):
    """A limit without a detector. Nothing in it was measured by the matrix: it comes from reading Hermes."""

    builds: str  # where it was read to exist
    no_detector: str  # why there is none
