"""Why an attempt at a model call failed. The provider's words are classified here, and go no further."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ...base.values import mapping, string, whole_number

DEAD_KEY, DENIED, NO_CREDIT, RATE_LIMIT = "dead key", "access denied", "no credit", "rate limit"
NOT_LOADED, WRONG_ADDRESS, TOO_LARGE = "model not loaded", "wrong address", "request too large"
NO_CONNECTION, TIMED_OUT, CERTIFICATE = "refused or lost connection", "timeout", "untrusted certificate"
BLOCKED_ON_THE_WAY, NOT_ENTITLED = "blocked before the provider", "model not in the plan"
LONG_CONTEXT, DATA_POLICY = "long context not in the plan", "data policy"
SERVER_FAULT, FILTERED, REJECTED, UNKNOWN = "server fault", "content filter", "request rejected", "unknown cause"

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
    "upstream_blocked": BLOCKED_ON_THE_WAY,
    "model_entitlement": NOT_ENTITLED,
    "long_context_tier": LONG_CONTEXT,
    "data_policy_denied": DATA_POLICY,
    "guardrail_blocked": FILTERED,
}
BY_STATUS = {401: DEAD_KEY, 402: NO_CREDIT, 403: DENIED, 408: TIMED_OUT, 413: TOO_LARGE, 429: RATE_LIMIT}
WITHOUT_STATUS = {"auth": DEAD_KEY, "auth_permanent": DEAD_KEY, "timeout": TIMED_OUT, "server_error": SERVER_FAULT}
NOT_LOADED_WORDS = ("no models loaded", "model is not loaded", "model not loaded")
MODERATION_WORDS = ("moderation", "was flagged")
MOST_READ = 2_000


class Cause(NamedTuple):
    kind: str = UNKNOWN
    status: int | None = None


def cause_of(payload: Mapping[str, Any]) -> Cause:
    status = whole_number(payload.get("status_code")) or 0
    status = status if 400 <= status < 600 else 0
    return Cause(_kind(status, string(payload.get("reason")), mapping(payload.get("error"))), status or None)


def _kind(status: int, reason: str, error: Mapping[str, Any]) -> str:
    words, exception = string(error.get("message"))[:MOST_READ].lower(), string(error.get("type"))
    # OpenRouter refuses a flagged input with the status of a key that may not be used.
    if status == 403 and reason not in BY_REASON and any(phrase in words for phrase in MODERATION_WORDS):
        return FILTERED
    if known := BY_REASON.get(reason) or BY_STATUS.get(status):
        return known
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
