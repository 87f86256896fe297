from collections.abc import Iterator

from ...findings import Cut, Told
from ...rule import Rule, never, on
from ...tracking.trackers.model_calls import CallSettled
from ..shared.failures import by_cause, cause_in, fix_for, times


def detect(event: CallSettled) -> Iterator[Cut]:
    failed, answered = event
    # One failure and then a backup is no retry, and `model-fallback` tells all of it.
    if len(failed) > 1 or failed[0].route == answered.route:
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
    gaps="Retries inside Hermes's streaming code fire no hook, and of the providers' client libraries only Anthropic's "
    "is followed, through its log. A request that is sent again for another reason, such as a tool call that was cut "
    "off, counts as an attempt with an unknown cause.",
    checks=[on(CallSettled, detect)],
    tell=lambda cut: f"the model answered only after a retry: {cause_in(cut)}{times(cut)}",
    fix_for=fix_for,
    deserves_card=never,
)
