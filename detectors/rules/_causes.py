"""Why an attempt at a model call failed. The provider's words are classified here, and go no further."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..findings import Cut
from ..values import mapping, string, whole_number

DEAD_KEY, DENIED, NO_CREDIT, RATE_LIMIT = "dead key", "access denied", "no credit", "rate limit"
NOT_LOADED, WRONG_ADDRESS, TOO_LARGE = "model not loaded", "wrong address", "request too large"
NO_CONNECTION, TIMED_OUT, CERTIFICATE = "refused or lost connection", "timeout", "untrusted certificate"
SERVER_FAULT, FILTERED, REJECTED, UNKNOWN = "server fault", "content filter", "request rejected", "unknown cause"

FIXES = {
    DEAD_KEY: "give that provider a working key, or sign in again, with `hermes model`.",
    DENIED: "check that the key's account may use this model, or pick another with /model.",
    NO_CREDIT: "add credit to that provider's account, or pick another provider with /model.",
    RATE_LIMIT: "wait for the provider's limit to reset, or pick another provider with /model.",
    NOT_LOADED: "load the model on that server, or pick one that it has with /model.",
    WRONG_ADDRESS: "check the provider's `base_url`, which usually ends in /v1.",
    TOO_LARGE: "run /compress, or start again with /new and smaller attachments.",
    NO_CONNECTION: "check that the server is running, and that its `base_url` can be reached from here.",
    TIMED_OUT: "try again, or pick a faster model with /model.",
    CERTIFICATE: "make this machine trust the certificate of the server, or of the proxy in front of it.",
    SERVER_FAULT: "try again later, or pick another provider with /model.",
    FILTERED: "reword the request, or pick another model with /model.",
    REJECTED: "read the provider's message with `hermes logs errors`, or pick another model with /model.",
    UNKNOWN: "read the provider's message with `hermes logs errors`.",
}
# Hermes's own reading comes before the status: it has seen the whole body, and an empty account can send a 429.
BY_REASON = {
    "billing": NO_CREDIT,
    "rate_limit": RATE_LIMIT,
    "upstream_rate_limit": RATE_LIMIT,
    "model_not_found": NOT_LOADED,
    "context_overflow": TOO_LARGE,
    "payload_too_large": TOO_LARGE,
    "image_too_large": TOO_LARGE,
    "ssl_cert_verification": CERTIFICATE,
    "content_policy_blocked": FILTERED,
    "provider_policy_blocked": DENIED,
    "overloaded": SERVER_FAULT,
}
BY_STATUS = {401: DEAD_KEY, 402: NO_CREDIT, 403: DENIED, 408: TIMED_OUT, 413: TOO_LARGE, 429: RATE_LIMIT}
WITHOUT_STATUS = {"auth": DEAD_KEY, "auth_permanent": DEAD_KEY, "timeout": TIMED_OUT, "server_error": SERVER_FAULT}
NOT_LOADED_WORDS = ("no models loaded", "model is not loaded", "model not loaded")
MOST_READ = 2_000


class Cause(NamedTuple):
    kind: str = UNKNOWN
    status: int | None = None

    def cut(self, count: int | None, noun: str, **more: Any) -> Cut:
        """The cause is part of the unit, so that the matrix checks it along with the count."""
        label = f"{self.kind} (HTTP {self.status})" if self.status else self.kind
        return Cut(count, None, noun if self == Cause() else f"{noun}: {label}", kind=self.kind, **more)


def cause_of(payload: Mapping[str, Any]) -> Cause:
    status = whole_number(payload.get("status_code")) or 0
    status = status if 400 <= status < 600 else 0
    return Cause(_kind(status, string(payload.get("reason")), mapping(payload.get("error"))), status or None)


def _kind(status: int, reason: str, error: Mapping[str, Any]) -> str:
    if known := BY_REASON.get(reason) or BY_STATUS.get(status):
        return known
    words, exception = string(error.get("message"))[:MOST_READ].lower(), string(error.get("type"))
    if any(phrase in words for phrase in NOT_LOADED_WORDS):
        return NOT_LOADED
    if status == 404:
        return NOT_LOADED if "model" in words else WRONG_ADDRESS
    if status:
        return SERVER_FAULT if status >= 500 else REJECTED
    # Hermes files a failed connection under `timeout`.
    if "Connect" in exception and "Timeout" not in exception:
        return NO_CONNECTION
    return WITHOUT_STATUS.get(reason, UNKNOWN)


def named(cut: Cut) -> str:
    """The cause with its status, as `Cause.cut` put it."""
    return cut.unit.partition(": ")[2] or UNKNOWN


def times(cut: Cut) -> str:
    return f", {cut.seen} times" if (cut.seen or 0) > 1 else ""


def fix_for(cut: Cut) -> str:
    return FIXES.get(cut.kind, FIXES[UNKNOWN])
