"""What every source of history yields."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

MOST_ROW_CHARS = 20_000_000
TOO_LARGE, UNREADABLE = f"over {MOST_ROW_CHARS // 1_000_000} million characters", "not a readable message"

Message = Mapping[str, Any]


@dataclass
class StoredSession:
    id: str
    messages: Iterable[Message]  # in Hermes's own (chat) shape, oldest first; read them before the next session
    cwd: str = ""
    system_prompt_chars: int | None = None
    input_tokens: int | None = None  # as the provider counted them, over the whole session


@dataclass
class Reading:
    """Counts kept while a source is read."""

    rows: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
