"""Notices that a conversation went on without a compaction, and how large the server said it was."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ..events import Hook
from ..findings import Cut
from ..machine import Machine
from ..rule import Check, nothing, on_found
from ..values import items, mapping, string, whole_number

LAST_REQUEST, LAST_PROMPT = "overdue request", "overdue prompt"
HEAD = 12  # a summary takes the place of rows near the start
FEWEST_ROWS = 8  # a shorter conversation has no middle to summarise


class Prompt(NamedTuple):
    tokens: int
    model: str
    window: int | None  # where the build tells a plugin


def pinned_window(machine: Machine) -> int | None:
    return whole_number(machine.setting("model.context_length")) or None


def is_default_model(machine: Machine, model: str) -> bool:
    return model == string(machine.setting("model.default"))


def prompt_of(reply: Hook) -> Prompt:
    tokens = whole_number(mapping(reply.payload.get("usage")).get("prompt_tokens")) or 0
    return Prompt(tokens, string(reply.payload.get("model")), whole_number(reply.payload.get("context_length")))


def uncompacted(detect: Callable[[Prompt, Hook], Iterable[Cut]]) -> list[Check]:
    """Checks that give `detect` each prompt after which Hermes could have compacted, and did not."""
    return [*on_found(_at_reply, nothing, "post_api_request"), *on_found(_at_request, detect, "pre_api_request")]


def _at_reply(hook: Hook) -> None:
    if hook.payload.get("assistant_tool_call_count"):  # Hermes decides once the tools have run
        hook.turn_memory[LAST_PROMPT] = prompt_of(hook)


def _at_request(hook: Hook) -> Prompt | None:
    history = items(hook.payload.get("conversation_history"))
    rows, head, last = hook.turn_memory.get(LAST_REQUEST, (0, None, None))
    outline = _outline(history[:HEAD])
    hook.turn_memory[LAST_REQUEST] = len(history), outline, _outline(history[-1:])
    prompt: Prompt | None = hook.turn_memory.pop(LAST_PROMPT, None)
    if not prompt or not FEWEST_ROWS <= rows < len(history):
        return None
    only_grew = outline[:rows] == head and _outline(history[rows - 1 : rows]) == last
    return prompt if only_grew and _compacts(hook.machine) else None


def _outline(rows: Sequence[Any]) -> list[tuple[object, object]]:
    return [
        (content if type(content := row.get("content")) is str else "", row.get("tool_call_id"))
        for row in rows
        if isinstance(row, dict)
    ]


def _compacts(machine: Machine) -> bool:
    built_in = machine.setting("context.engine") in (None, "compressor")
    return built_in and machine.setting("compression.enabled") is not False
