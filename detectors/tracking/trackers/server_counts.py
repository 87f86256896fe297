"""Holds the server's count of a prompt against the text that was sent, without knowing its tokenizer."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ....base.values import mapping, string, text_in, whole_number
from ...parsing.messages import calls_in
from ..changes import Change
from .prompts import prompt_in
from .tracker import Payload, Tracker

WINDOWS = [2**power for power in range(11, 19)]  # that local servers are run with
EXACTLY, NEARLY = 4, 0.85  # a server that drops whole messages stays a little under its window
FEWEST_TOKENS = 1_000
CHARS_A_TOKEN, MOST_CHARS_A_TOKEN, FEWEST_CHARS_A_TOKEN = 4, 6, 1.5
FEWEST_TOKENS_A_WORD = 0.75  # even for a tokenizer whose tokens span words
CHARS_A_TOOL, WORDS_A_TOOL = 800, 60  # well under the mean of Hermes's own schemas
SMALLEST_GROWTH = 1_000
WORD = re.compile(r"\w+")


class PromptTruncated(NamedTuple):
    counted: int
    sent: int  # an estimate, in tokens
    certain: bool


class CountRose(NamedTuple):
    """The server counted more than what was taken for its window."""


class Counted(NamedTuple):
    model: str
    tokens: int
    messages: int
    suspect: bool


class ServerCountTracker(Tracker):
    def begin_session(self) -> None:
        self._last = Counted("", 0, 0, False)

    def begin_turn(self) -> None:
        self._messages: Sequence[Any] = ()
        self._count = self._tools = 0
        self._prompt = ""

    def pre_llm_call(self, payload: Payload, change: Change | None) -> None:
        if change:
            self._messages, self._count = change.messages, len(change.messages)
            if change.rewritten:
                self._last = self._last._replace(tokens=0, suspect=False)

    def pre_api_request(self, payload: Payload, change: Change | None) -> None:
        self.pre_llm_call(payload, change)
        self._tools = whole_number(payload.get("tool_count")) or 0
        self.llm_execution(payload, change)

    def llm_execution(self, payload: Payload, change: Change | None) -> None:
        self._prompt = prompt_in(payload) or self._prompt

    stored_prompt = llm_execution

    def post_api_request(self, payload: Payload, change: Change | None) -> None:
        usage, model = mapping(payload.get("usage")), string(payload.get("model"))
        tokens, last = whole_number(usage.get("prompt_tokens")) or 0, self._last
        last = last if last.model == model else Counted(model, 0, 0, False)
        if last.suspect and tokens > last.tokens / NEARLY:
            self.emit(CountRose())
        window = next((each for each in WINDOWS if NEARLY * each <= tokens <= each + EXACTLY), 0)
        suspect = False
        if tokens >= FEWEST_TOKENS and (window or tokens == last.tokens):
            # A server may leave cached tokens out of its count, and say how many those were.
            suspect = self._weigh(tokens, window, last, whole_number(usage.get("cache_read_tokens")) or 0)
        self._last = Counted(model, tokens, self._count, suspect)

    def _weigh(self, tokens: int, window: int, last: Counted, cached: int) -> bool:
        texts = list(map(_text_of, self._messages[: self._count]))
        chars = len(self._prompt) + sum(map(len, texts)) + CHARS_A_TOOL * self._tools
        if chars <= MOST_CHARS_A_TOKEN * (tokens + cached):
            return False
        new = "\n".join(texts[last.messages :]) if last.tokens else ""
        stalled = abs(tokens - last.tokens) <= EXACTLY and (len(new) >= SMALLEST_GROWTH or last.suspect)
        # One that does not say so counts about what is new since the last request.
        if not stalled and _fewest_tokens(new) <= tokens <= len(new) / FEWEST_CHARS_A_TOKEN:
            return False
        fewest = _fewest_tokens(self._prompt, *texts) + WORDS_A_TOOL * self._tools
        impossible, exact = fewest > tokens + cached, abs(window - tokens) <= EXACTLY
        if stalled or (exact and impossible):
            self.emit(PromptTruncated(tokens, chars // CHARS_A_TOKEN, True))
        elif exact or (impossible and last.suspect and last.tokens >= NEARLY * window):
            self.emit(PromptTruncated(tokens, chars // CHARS_A_TOKEN, False))
        return stalled or exact or impossible


def _text_of(message: Any) -> str:
    message = mapping(message)
    arguments = (string(function.get("arguments")) for function in calls_in(message).values())
    return "".join([text_in(message.get("content")), *arguments])


def _fewest_tokens(*texts: str) -> float:
    return FEWEST_TOKENS_A_WORD * sum(WORD.subn("", text)[1] for text in texts)
