"""Notices that a conversation went on without a compaction, and how large the server said it was."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from ..events import Hook
from ..findings import Cut
from ..rule import Check, nothing, on_found
from ..values import items, mapping, string, whole_number
from ._histories import only_grew

LAST_REQUEST, LAST_PROMPT, SETTINGS = "overdue request", "overdue prompt", "overdue settings"
FEWEST_ROWS = 8  # a shorter conversation has no middle to summarise


class Settings(NamedTuple):
    pinned_window: int | None
    default_model: str
    threshold: float | None  # None where a model may have one of its own
    compacts: bool


class Prompt(NamedTuple):
    tokens: int
    model: str
    window: int | None  # where the build tells a plugin
    settings: Settings

    @property
    def for_default_model(self) -> bool:
        return self.model == self.settings.default_model


def prompt_of(reply: Hook) -> Prompt:
    payload, memory = reply.payload, reply.turn_memory
    tokens = whole_number(mapping(payload.get("usage")).get("prompt_tokens")) or 0
    # Once a turn, because Hermes copies its whole config for each reader.
    settings = memory.get(SETTINGS) or memory.setdefault(SETTINGS, _settings_in(reply.machine.config()))
    return Prompt(tokens, string(payload.get("model")), whole_number(payload.get("context_length")), settings)


def uncompacted(detect: Callable[[Prompt, Hook], Iterable[Cut]]) -> list[Check]:
    """Checks that give `detect` each prompt after which Hermes could have compacted, and did not."""
    return [*on_found(_at_reply, nothing, "post_api_request"), *on_found(_at_request, detect, "pre_api_request")]


def _settings_in(config: Mapping[str, Any]) -> Settings:
    model, compression = mapping(config.get("model")), mapping(config.get("compression"))
    threshold = None if compression.get("model_thresholds") else compression.get("threshold")
    built_in = mapping(config.get("context")).get("engine") in (None, "compressor")
    return Settings(
        whole_number(model.get("context_length")) or None,
        string(model.get("default")),
        threshold if isinstance(threshold, float) and 0 < threshold < 1 else None,
        built_in and compression.get("enabled") is not False,
    )


def _at_reply(hook: Hook) -> None:
    if hook.payload.get("assistant_tool_call_count"):  # Hermes decides once the tools have run
        hook.turn_memory[LAST_PROMPT] = prompt_of(hook)


def _at_request(hook: Hook) -> Prompt | None:
    rows = hook.turn_memory.get(LAST_REQUEST, 0)
    hook.turn_memory[LAST_REQUEST] = now = len(items(hook.payload.get("conversation_history")))
    prompt: Prompt | None = hook.turn_memory.pop(LAST_PROMPT, None)
    went_on = only_grew(hook) and FEWEST_ROWS <= rows < now
    return prompt if prompt and went_on and prompt.settings.compacts else None
