from collections.abc import Iterator
from itertools import pairwise

from ...findings import Cut, Told
from ...parsing.causes import SERVER_FAULT
from ...rule import Rule, never, on
from ...tracking.trackers.model_calls import CallSettled


def detect(event: CallSettled) -> Iterator[Cut]:
    waits = sum(
        failed.was_the_last and failed.route == following.route and failed.cause.kind == SERVER_FAULT
        for failed, following in pairwise([*event.failed, event.answered])
        if failed.cause
    )
    if waits:
        yield Cut(waits, None, "waits")


RULE = Rule(
    id="outage-recovery-wait",
    title="A turn waits for minutes on a provider that is down",
    topic="model",
    told=Told.USER,
    emitter="agent/turn_recovery_autorecover.py",
    happens="When retries and backups are spent on a server fault or a timeout, Hermes counts down and starts over, "
    "five times by default, with waits that grow from 15 to 60 seconds.",
    fix="add a backup with `hermes fallback add`.",
    unproved_setting="agent.auto_recovery_cycles",
    gaps="Only waits after a server fault are counted: after a timeout Hermes also starts over once without waiting. "
    "A turn that fails in the end is left to `reply-failed`.",
    checks=[on(CallSettled, detect)],
    tell=lambda cut: (
        f"the provider was down, and Hermes waited and started over {cut.seen} time{'s' * (cut.seen != 1)}"
    ),
    deserves_card=never,
)
