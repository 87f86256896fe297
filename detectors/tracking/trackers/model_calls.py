"""Follows the attempts at each model call, from the hooks around them."""

import enum
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ....base.values import mapping, string, whole_number
from ....host.machine import Machine
from ....host.wires import RESPONSES
from ...parsing.causes import Cause, cause_of
from ..changes import Change
from .tracker import Payload, Tracker

MOST_ATTEMPTS = 200
FINAL = (400, 401, 402, 403, 404, 422)  # statuses that Hermes does not retry
NUDGE = "[System: Your previous response was truncated"
Route = tuple[str, str]  # model and provider


class Attempt(NamedTuple):
    route: Route
    call: int | None  # its number in the turn, which a retry keeps
    cause: Cause | None = None  # None where no hook said that it failed
    was_the_last: bool = False  # of its round of retries


class CallSettled(NamedTuple):
    """A call was answered after more than one attempt."""

    failed: Sequence[Attempt]
    answered: Attempt


class AttemptFailed(NamedTuple):
    attempts: Sequence[Attempt]  # all at this call so far
    most_attempts: int
    spent: bool  # Hermes will not simply retry it
    machine: Machine


class BackupAnswered(NamedTuple):
    model: str
    cause: Cause  # what the main model met
    later_turns: int = 0  # none at the switch itself


class Refusal(enum.Enum):
    """Why Hermes did not take a reply as it came."""

    EMPTY = enum.auto()
    UNFINISHED = enum.auto()
    CUT_OFF = enum.auto()


class AskedAgain(NamedTuple):
    why: Refusal
    times: int  # so far in this turn


class ModelCallTracker(Tracker):
    def begin_session(self) -> None:
        self._backup: tuple[Route, BackupAnswered] | None = None

    def begin_turn(self) -> None:
        self._attempts: list[Attempt] = []
        self._told_of_backup = False
        self._open_call: int | None = None
        self._refused: Refusal | None = None
        self._asked_again: Counter[Refusal] = Counter()

    def pre_api_request(self, payload: Payload, change: Change | None) -> None:
        call, attempts = whole_number(payload.get("api_call_count")), self._attempts
        # A reply that was cut off fires no hook: only the next call's number shows that it came.
        if attempts and not attempts[-1].cause and attempts[-1].call != call:
            self._settle()
        if self._refused:
            self._ask_again(self._refused)
        if self._open_call not in (None, call) and _asks_to_continue(change):
            self._ask_again(Refusal.CUT_OFF)
        self._open_call, self._refused = call, None
        self._attempts.append(Attempt((string(payload.get("model")), string(payload.get("provider"))), call))
        del self._attempts[:-MOST_ATTEMPTS]

    def post_api_request(self, payload: Payload, change: Change | None) -> None:
        self._settle()
        ending = payload.get("finish_reason")
        self._open_call = self._open_call if ending == "length" else None
        is_empty = payload.get("assistant_content_chars") == 0 and payload.get("assistant_tool_call_count") == 0
        # Builds differ in whether they call a reply of only reasoning `incomplete`. All of them ask again.
        if payload.get("api_mode") == RESPONSES.api_mode:
            self._refused = Refusal.UNFINISHED if is_empty or ending == "incomplete" else None
        else:
            self._refused = Refusal.EMPTY if is_empty else None

    def api_request_error(self, payload: Payload, change: Change | None) -> None:
        self._open_call = None
        if attempts := self._attempts:
            retried, most = (whole_number(payload.get(key)) or 0 for key in ("retry_count", "max_retries"))
            attempts[-1] = attempts[-1]._replace(cause=cause_of(payload), was_the_last=retried + 1 >= most)
            spent = payload.get("retryable") is False or retried + 1 >= most
            self.emit(AttemptFailed(tuple(attempts), most, spent, self.machine))

    def log(self, payload: Payload, change: Change | None) -> None:
        """What older builds tell no hook."""
        line = payload.get("line")
        if line == "attempt failed":
            status, attempt = (whole_number(payload.get(key)) or 0 for key in ("status_code", "attempt"))
            retries = {"retry_count": attempt - 1, "max_retries": payload.get("most"), "retryable": status not in FINAL}
            self.api_request_error({**payload, **retries}, None)
        elif line == "client retries" and self._attempts and len(self._attempts) < MOST_ATTEMPTS:
            self._attempts.insert(-1, self._attempts[-1]._replace(cause=cause_of(payload)))
        elif line == "stream unfinished":
            self._ask_again(Refusal.UNFINISHED)

    def _ask_again(self, why: Refusal) -> None:
        self._asked_again[why] += 1
        self.emit(AskedAgain(why, self._asked_again[why]))

    def _settle(self) -> None:
        attempts, self._attempts = self._attempts, []
        if len(attempts) > 1:
            self.emit(CallSettled(attempts[:-1], attempts[-1]))
        if len(attempts) > 1 or (attempts and self._backup):
            self._follow_backup(attempts)

    def _follow_backup(self, attempts: Sequence[Attempt]) -> None:
        main, answered = attempts[0].route, attempts[-1].route
        if answered != main:
            cause = [attempt.cause for attempt in attempts if attempt.route == main][-1]
            backup = BackupAnswered(answered[0], cause or Cause())
        elif not self._backup or self._backup[0] != answered:
            self._backup = None
            return
        elif self._told_of_backup:
            return
        else:
            backup = self._backup[1]._replace(later_turns=self._backup[1].later_turns + 1)
        self._backup, self._told_of_backup = (answered, backup), True
        self.emit(backup)


def _asks_to_continue(change: Change | None) -> bool:
    """The oldest build shows no conversation."""
    return not change or not change.messages or string(mapping(change.messages[-1]).get("content")).startswith(NUDGE)
