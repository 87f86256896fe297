"""Follows the attempts at one model call, from the hooks around each of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..events import Hook
from ..findings import Cut
from ..rule import Check, on_hook
from ..values import string, whole_number
from ._causes import Cause, cause_of

BEFORE, FAILED, ANSWERED = "pre_api_request", "api_request_error", "post_api_request"
MOST_ATTEMPTS = 200
Route = tuple[str, str]  # model and provider


@dataclass
class Attempt:
    route: Route
    call: int | None  # its number in the turn, which a retry keeps
    cause: Cause | None = None  # None where no hook said that it failed


def following(rule_id: str, event: str, detect: Callable[[Hook, Sequence[Attempt]], Iterable[Cut]]) -> list[Check]:
    """Checks that give `detect` all attempts at a call so far, when the last one has FAILED or was ANSWERED."""

    def check(hook: Hook) -> Iterable[Cut]:
        happened, attempts = _advance(hook, hook.turn_memory.setdefault(rule_id, []))
        return detect(hook, attempts) if happened == event and attempts else ()

    return [on_hook(check, name) for name in (BEFORE, FAILED, ANSWERED)]


def _advance(hook: Hook, attempts: list[Attempt]) -> tuple[str, list[Attempt]]:
    if hook.name == FAILED:
        if attempts:
            attempts[-1].cause = cause_of(hook.payload)
        return FAILED, attempts
    call, answered = whole_number(hook.payload.get("api_call_count")), []
    # A reply that was cut off fires no hook: only the next call's number shows that it came.
    if hook.name == ANSWERED or (attempts and not attempts[-1].cause and attempts[-1].call != call):
        answered, attempts[:] = attempts[:], []
    if hook.name == BEFORE:
        attempts.append(Attempt((string(hook.payload.get("model")), string(hook.payload.get("provider"))), call))
        del attempts[:-MOST_ATTEMPTS]
    return ANSWERED, answered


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
