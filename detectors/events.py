"""What detectors are handed. Live hooks, recordings and stored history all become these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .machine import Machine
from .values import leading_object, mapping, string, whole_number


class ToolResult:
    """What a tool's handler returned, before Hermes spilled, wrapped or annotated it."""

    __slots__ = ("_data", "arguments", "call_id", "machine", "memory", "raw", "tool")

    def __init__(
        self, tool: str, call_id: str, arguments: Mapping[str, Any], raw: Any, machine: Machine, memory: dict[str, Any]
    ) -> None:
        self.tool = tool
        self.call_id = call_id  # empty for a call that a script made
        self.arguments = arguments
        self.raw = raw  # a string, or an object where it holds images
        self.machine = machine
        self.memory = memory  # lasts as long as the session; a rule keeps what it needs under its own id
        self._data: Mapping[str, Any] | None = None

    @property
    def data(self) -> Mapping[str, Any]:
        """The result as an object, parsed once for all rules. Empty if it is plain text."""
        if self._data is None:
            self._data = leading_object(self.raw) if isinstance(self.raw, str) else mapping(self.raw)
        return self._data

    @property
    def failed(self) -> bool:
        # Not the hook's `status`: some builds call any result an error that has an `error` key near its start.
        return bool(self.data.get("error") or self.data.get("exit_code") or self.data.get("success") is False)

    def text(self, key: str) -> str:
        return string(self.data.get(key))

    def count(self, key: str) -> int | None:
        return whole_number(self.data.get(key))

    def asked(self, argument: str) -> int | None:
        return whole_number(self.arguments.get(argument))


@dataclass(frozen=True, slots=True)
class Row:
    """A tool result as it entered the conversation."""

    text: str  # without the wrapper that Hermes puts around untrusted results
    result: ToolResult  # made from the row itself where no hook carried it
    hooked: bool  # whether `result` is the handler's own
    step: Sequence[str]  # the text of every row that answers the same model message, this one included

    @property
    def tool(self) -> str:
        return self.result.tool

    @property
    def intact(self) -> bool:
        """Known to hold all that the handler returned."""
        return self.hooked and isinstance(self.result.raw, str) and self.result.raw in self.text


@dataclass(frozen=True, slots=True)
class Hook:
    """Any other hook, as Hermes called it. Its payload is Hermes's own, and must not be changed."""

    name: str
    payload: Mapping[str, Any]
    machine: Machine
    memory: dict[str, Any]  # as in `ToolResult`
    turn_memory: dict[str, Any]  # the same, for this turn alone
