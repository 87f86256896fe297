"""How the scripted model answers on each wire. Each file renders one `Said`, whole or as a stream of events."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Event = tuple[str, dict[str, Any] | str]  # a server-sent event: its name, if any, and its data


@dataclass(frozen=True)
class Said:
    model: str
    text: str
    calls: Sequence[tuple[str, str, dict[str, Any] | str]]  # id, tool, arguments
    cut_off: bool
    reasoning: str
    prompt_tokens: int
    cached_tokens: int = 0
    completion_tokens: int = 10
