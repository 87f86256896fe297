"""Follows the attempts at one model call, from the hooks around each of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..events import Hook
from ..findings import Cut
from ..rule import Check, nothing, on_found
from ..values import string, whole_number
from ._causes import Cause, cause_of

BEFORE, FAILED, ANSWERED = "pre_api_request", "api_request_error", "post_api_request"
KEY = "attempts"
MOST_ATTEMPTS = 200
Route = tuple[str, str]  # model and provider


class Attempt(NamedTuple):
    route: Route
    call: int | None  # its number in the turn, which a retry keeps
    cause: Cause | None = None  # None where no hook said that it failed


def once_answered(detect: Callable[[Sequence[Attempt], Hook], Iterable[Cut]]) -> list[Check]:
    """Checks that give `detect` all attempts at a call, once the last of them was answered."""
    return [*on_found(_advance, detect, BEFORE, ANSWERED), *on_found(_advance, nothing, FAILED)]


def once_failed(detect: Callable[[Sequence[Attempt], Hook], Iterable[Cut]]) -> list[Check]:
    """Checks that give `detect` all attempts at a call so far, each time that one fails."""
    return [*on_found(_advance, nothing, BEFORE, ANSWERED), *on_found(_advance, detect, FAILED)]


def _advance(hook: Hook) -> list[Attempt]:
    """Notes the hook, and returns the attempts at the call whose outcome it shows, if any."""
    attempts: list[Attempt] = hook.turn_memory.setdefault(KEY, [])
    if hook.name == FAILED:
        if attempts:
            attempts[-1] = attempts[-1]._replace(cause=cause_of(hook.payload))
        return attempts
    call, answered = whole_number(hook.payload.get("api_call_count")), []
    # A reply that was cut off fires no hook: only the next call's number shows that it came.
    if hook.name == ANSWERED or (attempts and not attempts[-1].cause and attempts[-1].call != call):
        answered, attempts[:] = attempts[:], []
    if hook.name == BEFORE:
        attempts.append(Attempt((string(hook.payload.get("model")), string(hook.payload.get("provider"))), call))
        del attempts[:-MOST_ATTEMPTS]
    return answered


def by_cause(failed: Sequence[Attempt], *, certain: bool = True) -> Iterator[Cut]:
    """One cut a cause, in the order in which they were met."""
    groups: dict[Cause, list[Attempt]] = {}
    for attempt in failed:
        groups.setdefault(attempt.cause or Cause(), []).append(attempt)
    for cause, group in groups.items():
        # Below its hooks Hermes repeats some attempts that got no status, so those cannot be counted.
        count = len(group) if cause.status or cause == Cause() else None
        models = dict.fromkeys(attempt.route[0] for attempt in group)
        yield cause.cut(count, "attempts", certain=certain, subject=", ".join(models))
