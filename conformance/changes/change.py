"""One difference between two builds."""

from dataclasses import dataclass
from typing import Any

SEVERITIES = BREAKING, ADDITIVE, WORDING, INTERNAL = "breaking", "additive", "wording", "internal"
CAUSES = LOSS, BROKEN_FORMAT, API, UNTESTED = "loss", "format", "api", "untested"  # of a breaking change


@dataclass(frozen=True)
class Change:
    rule: str | None  # None for the plugin API and the sweep
    kind: str
    before: Any
    after: Any
    where: str = ""  # the format, the hook, the module or the tool
    severity: str = ADDITIVE
    cause: str = ""
    threshold: str = ""  # up to which the input arrives whole


def ranked(cause: str, *, is_breaking: bool = True) -> dict[str, str]:
    return {"severity": BREAKING, "cause": cause} if is_breaking else {}
