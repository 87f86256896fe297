"""Follows how large the server says the prompt is, and whether Hermes compacted after it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ....base.values import mapping, string, whole_number
from ..changes import Change
from .tracker import Payload, Tracker

FEWEST_MESSAGES = 8  # a shorter conversation has no middle to summarise


class Settings(NamedTuple):
    pinned_window: int | None
    default_model: str
    threshold: float | None  # None where a model may have one of its own
    compacts: bool


class PromptCounted(NamedTuple):
    """A reply came, with the server's count of the prompt."""

    tokens: int
    model: str
    mode: str  # Hermes's name for the wire
    window: int | None  # where the build tells a plugin
    settings: Settings

    @property
    def for_default_model(self) -> bool:
        return self.model == self.settings.default_model


class WentUncompacted(NamedTuple):
    """Hermes could have compacted after this prompt, and did not."""

    prompt: PromptCounted


class WindowTracker(Tracker):
    def begin_turn(self) -> None:
        self._settings: Settings | None = None
        self._messages = 0
        self._prompt: PromptCounted | None = None

    def post_api_request(self, payload: Payload, change: Change | None) -> None:
        # Once a turn, because Hermes copies its whole config for each reader.
        self._settings = self._settings or _settings_in(self.machine.config())
        prompt = PromptCounted(
            whole_number(mapping(payload.get("usage")).get("prompt_tokens")) or 0,
            string(payload.get("model")),
            string(payload.get("api_mode")),
            whole_number(payload.get("context_length")),
            self._settings,
        )
        self.emit(prompt)
        if payload.get("assistant_tool_call_count"):  # Hermes decides once the tools have run
            self._prompt = prompt

    def pre_api_request(self, payload: Payload, change: Change | None) -> None:
        prompt, before, self._prompt = self._prompt, self._messages, None
        # The oldest build gives only a count, which includes the system prompt.
        self._messages = len(change.messages) if change else (whole_number(payload.get("message_count")) or 1) - 1
        went_on = not (change and change.rewritten) and FEWEST_MESSAGES <= before < self._messages
        if prompt and went_on and prompt.settings.compacts:
            self.emit(WentUncompacted(prompt))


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
