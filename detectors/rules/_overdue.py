"""Notices that a conversation went on without a compaction, and how large the server said it was."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ..events import Hook
from ..findings import Cut
from ..machine import Machine
from ..rule import Check, on_hook
from ..values import items, mapping, string, whole_number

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


def uncompacted(rule_id: str, detect: Callable[[Hook, Prompt], Iterable[Cut]]) -> list[Check]:
    """Checks that give `detect` each prompt after which Hermes could have compacted, and did not."""
    last_request, last_prompt = f"{rule_id} request", f"{rule_id} prompt"

    def at_reply(hook: Hook) -> tuple[()]:
        if hook.payload.get("assistant_tool_call_count"):  # Hermes decides once the tools have run
            hook.turn_memory[last_prompt] = prompt_of(hook)
        return ()

    def at_request(hook: Hook) -> Iterable[Cut]:
        history = items(hook.payload.get("conversation_history"))
        rows, outline = hook.turn_memory.get(last_request, (0, None))
        hook.turn_memory[last_request] = len(history), _outline(history, len(history))
        prompt = hook.turn_memory.pop(last_prompt, None)
        only_grew = FEWEST_ROWS <= rows < len(history) and _outline(history, rows) == outline
        return detect(hook, prompt) if prompt and only_grew and _compacts(hook.machine) else ()

    return [on_hook(at_reply, "post_api_request"), on_hook(at_request, "pre_api_request")]


def _outline(history: Sequence[Any], rows: int) -> int:
    sample = map(mapping, [*history[: min(rows, HEAD)], *history[rows - 1 : rows]])
    return hash(tuple((string(row.get("content")), string(row.get("tool_call_id"))) for row in sample))


def _compacts(machine: Machine) -> bool:
    built_in = machine.setting("context.engine") in (None, "compressor")
    return built_in and machine.setting("compression.enabled") is not False
