"""For the rules about attempts at a model call that failed."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...findings import Cut
from ...parsing import causes
from ...parsing.causes import UNKNOWN, Cause
from ...tracking.trackers.model_calls import Attempt

FIXES = {
    causes.DEAD_KEY: "give that provider a working key, or sign in again, with `hermes model`.",
    causes.DENIED: "check that the key's account may use this model, or pick another with /model.",
    causes.BLOCKED_ON_THE_WAY: "the key may be fine: check the firewall, proxy or VPN between you and the provider.",
    causes.NOT_ENTITLED: "pick a model that the account's plan includes with /model, or change the plan.",
    causes.LONG_CONTEXT: "run /compress, or allow long-context usage in that provider's account.",
    causes.DATA_POLICY: "check the privacy settings of that provider's account, or pick another model with /model.",
    causes.NO_CREDIT: "add credit to that provider's account, or pick another provider with /model.",
    causes.RATE_LIMIT: "wait for the provider's limit to reset, or pick another provider with /model.",
    causes.NOT_LOADED: "load the model on that server, or pick one that it has with /model.",
    causes.WRONG_ADDRESS: "check the provider's `base_url`, which usually ends in /v1.",
    causes.TOO_LARGE: "run /compress, or start again with /new and smaller attachments.",
    causes.NO_CONNECTION: "check that the server is running, and that its `base_url` can be reached from here.",
    causes.TIMED_OUT: "try again, or pick a faster model with /model.",
    causes.CERTIFICATE: "make this machine trust the certificate of the server, or of the proxy in front of it.",
    causes.SERVER_FAULT: "try again later, or pick another provider with /model.",
    causes.FILTERED: "reword the request, or pick another model with /model.",
    causes.REJECTED: "read the provider's message with `hermes logs errors`, or pick another model with /model.",
    causes.UNKNOWN: "read the provider's message with `hermes logs errors`.",
}


def cut_for(cause: Cause, count: int | None, noun: str, **more: Any) -> Cut:
    """The cause is part of the unit, so that the matrix checks it along with the count."""
    label = f"{cause.kind} (HTTP {cause.status})" if cause.status else cause.kind
    return Cut(count, None, noun if cause == Cause() else f"{noun}: {label}", kind=cause.kind, **more)


def by_cause(failed: Sequence[Attempt], *, certain: bool = True) -> Iterator[Cut]:
    """One cut a cause, in the order in which they were met."""
    groups: dict[Cause, list[Attempt]] = {}
    for attempt in failed:
        groups.setdefault(attempt.cause or Cause(), []).append(attempt)
    for cause, group in groups.items():
        # Below its hooks Hermes repeats some attempts that got no status, so those cannot be counted.
        count = len(group) if cause.status or cause == Cause() else None
        models = dict.fromkeys(attempt.route[0] for attempt in group)
        yield cut_for(cause, count, "attempts", certain=certain, subject=", ".join(models))


def cause_in(cut: Cut) -> str:
    """The cause with its status, as `cut_for` put it."""
    return cut.unit.partition(": ")[2] or UNKNOWN


def times(cut: Cut) -> str:
    return f", {cut.seen} times" if (cut.seen or 0) > 1 else ""


def fix_for(cut: Cut) -> str:
    return FIXES.get(cut.kind, FIXES[UNKNOWN])
