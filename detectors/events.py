"""A tool's result, and its row in the conversation. Live hooks, recordings and stored history all become these."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..base.values import leading_object, mapping, whole_number
from ..host.machine import Machine


class ToolResult:
    """What a tool's handler returned, before Hermes spilled, wrapped or annotated it."""

    __slots__ = ("arguments", "call_id", "data", "machine", "raw", "tool")

    def __init__(self, tool: str, call_id: str, arguments: Mapping[str, Any], raw: Any, machine: Machine) -> None:
        self.tool = tool
        self.call_id = call_id  # empty for a call that a script made
        self.arguments = arguments
        self.raw = raw  # a string, or an object where it holds images
        self.machine = machine
        self.data = leading_object(raw) if isinstance(raw, str) else mapping(raw)  # empty for plain text

    @property
    def failed(self) -> bool:
        # Not the hook's `status`: some builds call any result an error that has an `error` key near its start.
        return bool(self.data.get("error") or self.data.get("exit_code") or self.data.get("success") is False)

    def text(self, key: str) -> str:
        value = self.data.get(key)
        return value if isinstance(value, str) else ""

    def count(self, key: str) -> int | None:
        value = self.data.get(key)
        return value if value is None or (type(value) is int and 0 <= value < 10**9) else whole_number(value)

    def asked(self, argument: str) -> int | None:
        return whole_number(self.arguments[argument]) if argument in self.arguments else None


class Row:
    """A tool result as it entered the conversation."""

    __slots__ = ("hooked", "result", "step", "text")

    def __init__(self, text: str, result: ToolResult, hooked: bool, step: Sequence[str]) -> None:
        self.text = text  # without the wrapper that Hermes puts around untrusted results
        self.result = result  # made from the row itself where no hook carried it
        self.hooked = hooked  # whether `result` is the handler's own
        self.step = step  # the text of every row that answers the same model message, this one included

    @property
    def tool(self) -> str:
        return self.result.tool

    @property
    def intact(self) -> bool:
        """Known to hold all that the handler returned."""
        raw = self.result.raw
        if not self.hooked or not isinstance(raw, str):
            return False
        # A note of ours goes in after the opening brace.
        return raw is self.text or raw in self.text or (self.text[:1] == raw[:1] == "{" and raw[1:] in self.text)
