"""Turns a message of the chat, Anthropic or Responses shape into messages of the chat shape."""

import itertools
import json
from collections.abc import Iterable, Iterator
from typing import Any

from ...base.values import items, mapping, string
from ..database.originals import Draft
from ..stored import MOST_ROW_BYTES, STRUCTURED, TOO_LARGE, UNREADABLE, Message, Reading

ROLES = ("system", "developer", "user", "assistant", "tool", "session_meta")


def is_message(value: Any) -> bool:
    item = mapping(value)
    if _role_of(item) in ("user", "tool"):  # one that keeps its words under another key is of a shape unknown to us
        return "content" in item
    return _role_of(item) in ROLES or item.get("type") in ("function_call", "function_call_output", "reasoning")


def chat_messages(values: Iterable[Any], reading: Reading) -> Iterator[Draft]:
    calls: list[dict[str, Any]] = []  # Responses lists each call of a step as an item of its own
    for value in values:
        if not is_message(value):
            reading.skipped[UNREADABLE] += 1
            continue
        if len(string(value.get("content") or value.get("output"))) > MOST_ROW_BYTES:
            reading.skipped[TOO_LARGE] += 1
            continue
        try:
            message = _decoded(value)
        except (ValueError, RecursionError):
            reading.skipped[UNREADABLE] += 1
            continue
        reading.rows += 1
        if not reading.rows % 1_000:
            reading.on_progress(reading.rows)
        if value.get("type") == "function_call":
            calls.append(_call(value.get("call_id"), value.get("name"), value.get("arguments")))
            continue
        if calls:
            yield {"role": "assistant", "tool_calls": calls}
            calls = []
        if value.get("type") == "function_call_output":
            yield {"role": "tool", "tool_call_id": value.get("call_id"), "content": value.get("output")}
        elif message["role"]:
            yield from _split_blocks(message)
    if calls:
        yield {"role": "assistant", "tool_calls": calls}


def with_call_ids(messages: Iterable[Draft]) -> Iterator[Draft]:
    """Where calls have no ids, their results follow in the same order."""
    made_up = (f"call {number}" for number in itertools.count(1))
    waiting: list[str] = []
    for message in messages:
        if message["role"] == "assistant":
            calls = [mapping(call) for call in items(message.get("tool_calls"))]
            waiting = [] if any(call.get("id") for call in calls) else [next(made_up) for _ in calls]
            if waiting:
                message["tool_calls"] = [{**call, "id": each} for call, each in zip(calls, waiting, strict=True)]
        elif message["role"] == "tool" and waiting and not message.get("tool_call_id"):
            message["tool_call_id"] = waiting.pop(0)
        yield message


def _role_of(message: Message) -> str:
    return string(message.get("role")).strip().lower()


def _decoded(message: Message) -> Draft:
    """Rows that were dumped from a table hold JSON as text, and some programs parse a tool's JSON result."""
    content, calls = message.get("content"), message.get("tool_calls")
    if string(content).startswith(STRUCTURED):
        content = json.loads(string(content).removeprefix(STRUCTURED))
    elif isinstance(content, dict) and not content.get("_multimodal"):
        content = json.dumps(content, ensure_ascii=False)
    calls = json.loads(calls) if calls and string(calls) else calls
    return {**message, "role": _role_of(message), "content": content, "tool_calls": calls}


def _split_blocks(message: Draft) -> Iterator[Draft]:
    """Anthropic keeps calls and results among a message's content."""
    blocks = [mapping(block) for block in items(message.get("content"))]
    uses = [block for block in blocks if block.get("type") == "tool_use"]
    results = [block for block in blocks if block.get("type") == "tool_result"]
    for block in results:
        yield {"role": "tool", "tool_call_id": block.get("tool_use_id"), "content": block.get("content")}
    if uses:
        yield {**message, "tool_calls": [_call(use.get("id"), use.get("name"), use.get("input")) for use in uses]}
    elif not results:
        yield message
    elif others := [block for block in blocks if block.get("type") != "tool_result"]:
        yield {**message, "content": others}


def _call(call_id: Any, name: Any, arguments: Any) -> dict[str, Any]:
    return {"id": string(call_id), "function": {"name": name, "arguments": arguments}}
