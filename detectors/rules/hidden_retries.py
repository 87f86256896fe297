from collections.abc import Iterator, Sequence

from ..events import Hook
from ..findings import Cut, Told
from ..rule import Rule, never
from ._attempts import Attempt, by_cause, once_answered
from ._causes import fix_for, named, times


def detect(attempts: Sequence[Attempt], hook: Hook) -> Iterator[Cut]:
    *failed, answered = attempts
    # One failure and then a backup is no retry, and `model-fallback` tells all of it.
    if len(failed) > 1 or (failed and failed[0].route == answered.route):
        yield from by_cause(failed)


RULE = Rule(
    id="hidden-retries",
    aliases=["transport-retries-hidden"],
    title="A failed model call is sent again",
    topic="model",
    told=Told.NOBODY,
    emitter="agent/turn_recovery.py",
    happens="Hermes waits and repeats a failed call, up to `agent.api_max_retries` attempts. The oldest builds print "
    "each failure. Later ones hold those lines back and drop them once an attempt answers, so the turn is only slow.",
    fix="mend the cause that `/limits why` names, or lower `agent.api_max_retries` to fail sooner.",
    gaps="Retries inside a provider's client library, or inside Hermes's streaming code, fire no hook. Without the "
    "`api_request_error` hook the cause is unknown. A request that is sent again for another reason, such as a tool "
    "call that was cut off, counts as an attempt with an unknown cause.",
    checks=once_answered(detect),
    tell=lambda cut: f"the model answered only after a retry: {named(cut)}{times(cut)}",
    fix_for=fix_for,
    deserves_card=never,
    supersedes=["reply-failed"],
)
