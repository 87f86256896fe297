"""What every source of history takes and yields."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

MOST_ROW_BYTES = 20_000_000
TOO_LARGE, UNREADABLE = f"over {MOST_ROW_BYTES // 1_000_000} MB", "not a readable message"
UNMATCHED = "from an unknown tool"
STRUCTURED = "\x00json:"  # how Hermes stores content that is not a string

# In Hermes's own (chat) shape. A tool's row has `tool_name`. `in_context` says whether the model still has this very
# message, unchanged; it is false for one that was summarised, replaced by a stub, or undone.
Message = Mapping[str, Any]


@dataclass(frozen=True)
class Selection:
    since: float = 0  # seconds since the epoch; a message without a time is always taken
    session: str = ""  # an id, or the start of one
    backwards: bool = False  # a database's newest session comes first


@dataclass
class StoredSession:
    """A session, with those that continue it after a compaction."""

    id: str
    messages: Iterable[Message]  # as first written, oldest first; read them before the next session
    cwd: str = ""
    system_prompts: Sequence[str] = ()  # a compaction may build another
    # As the provider counted them, over the whole session. Zero where Hermes stored none.
    input_tokens: int = 0
    output_tokens: int = 0
    started_at: float = 0
    read_present: Callable[[], list[Message]] | None = None  # None where `messages` is itself the present context

    @property
    def system_prompt_bytes(self) -> int:
        return max((len(prompt.encode(errors="replace")) for prompt in self.system_prompts), default=0)

    def present_context(self) -> list[Message]:
        """What a resume would load, with its stubs and its summary. Ask before you read `messages`."""
        if self.read_present:
            return self.read_present()
        self.messages = list(self.messages)
        return self.messages


@dataclass
class Reading:
    """Counts kept while a source is read."""

    rows: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    may_be_empty: bool = False  # a database need not hold anything from the period
    doubt: str = ""  # why the source may be incomplete
    on_progress: Callable[[int], None] = lambda rows: None

    def skipped_rows(self) -> str:
        return ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items())
