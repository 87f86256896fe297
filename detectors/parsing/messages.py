"""Reads tool calls and their rows out of a conversation in Hermes's own (chat) shape."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...base.values import leading_object, mapping, string, text_in

WRAPPER_START, WRAPPER_END = '<untrusted_tool_result source="', "\n</untrusted_tool_result>"
SUMMARY_START = "[CONTEXT COMPACTION"


class Step(NamedTuple):
    """A model message and the tool rows that answer it."""

    message: Mapping[str, Any]
    rows: list[Mapping[str, Any]]

    def calls(self) -> dict[str, Mapping[str, Any]]:
        return calls_in(self.message)


def steps_newest_first(messages: Sequence[Any]) -> Iterator[Step]:
    rows: list[Mapping[str, Any]] = []
    for message in reversed(messages):
        role = message.get("role") if isinstance(message, dict) else None
        if role == "tool":
            rows.append(message)
        elif role == "assistant":
            yield Step(message, rows[::-1])
            rows = []
    if rows:
        yield Step({}, rows[::-1])


def calls_in(message: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """The `function` of each call, by its id."""
    calls: dict[str, Mapping[str, Any]] = {}
    made = message.get("tool_calls")
    for call in made if isinstance(made, list) else ():
        if isinstance(call, dict):
            call_id, function = call.get("id"), call.get("function")
            calls[call_id if isinstance(call_id, str) else ""] = function if isinstance(function, dict) else {}
    return calls


def arguments_of(function: Mapping[str, Any]) -> Mapping[str, Any]:
    arguments = function.get("arguments")
    return leading_object(arguments.lstrip()) if isinstance(arguments, str) else mapping(arguments)


def subject_of(arguments: Mapping[str, Any]) -> str:
    """The file or the first URL that a call names."""
    path, urls = arguments.get("path"), arguments.get("urls")
    return path if path and isinstance(path, str) else string(urls[0]) if urls and isinstance(urls, list) else ""


def row_text(row: Mapping[str, Any]) -> str:
    content = row.get("content")
    text = content if type(content) is str else text_in(content)
    return unwrapped(text) if text[:1] == "<" else text


def row_size(row: Mapping[str, Any]) -> int:
    content = row.get("content")
    return len(content if type(content) is str else text_in(content))


def unwrapped(text: str) -> str:
    if text.startswith(WRAPPER_START):
        start, end = text.find("\n\n", 0, 1000), text.rfind(WRAPPER_END)
        if 0 <= start < end:
            return text[start + 2 : end]
    return text
