"""Follows a turn from the user's message to the answer."""

import itertools
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ....base.values import field_of, items, mapping, string, strings_in, text_in, whole_number
from ....host.machine import Machine
from ..changes import Change
from .tracker import Payload, Tracker

SUBAGENT_TASKS = ("sa-", "subagent-")
WRAP_UP = "You've reached the maximum number of tool-calling iterations allowed."
CLOSING_TAG = re.compile(r"</(?:tool_calls?|tool_result|function(?:_calls?)?)>", re.IGNORECASE)
REASONING_TAG = re.compile(r"<(think|thinking|reasoning|thought|REASONING_SCRATCHPAD)>", re.IGNORECASE)
MOST_TAGS = 20
LONGEST_TAG = 25  # inside a line, only the tag itself is removed


class TurnBegan(NamedTuple):
    message: str  # empty where it has parts, such as images
    surface: str
    machine: Machine


class MessageSent(NamedTuple):
    """The user's message as the turn's first request has it, with whatever plugins have added."""

    text: str
    typed: str
    machine: Machine


class SentWithoutCap(NamedTuple):
    """A session's first request set no cap on the reply."""

    machine: Machine


class SummaryAskedFor(NamedTuple):
    text: str  # all that the summariser is given


class ToolsetsListed(NamedTuple):
    """The toolsets that have a tool, once a session's first turn is answered."""

    names: Sequence[str]
    machine: Machine


class WrappedUp(NamedTuple):
    """Hermes stopped the turn at its iteration cap, and asked the model to sum up."""

    steps: int | None
    in_subagent: bool


class AnswerShrank(NamedTuple):
    """The answer is shorter than the reply that the model wrote, and has no tool markup."""

    chars: int  # that are missing
    reasoning_chars: int  # that were kept beside it, and may have been written inline
    had_markup: bool | None  # None where no hook gave the reply's text


class AnswerCutAtTag(NamedTuple):
    """Part of the answer was taken for reasoning, from a tag that the model only quoted."""

    reply: str  # as the model wrote it
    start: int  # of the tag
    kept: int


class ExchangeTracker(Tracker):
    def begin_session(self) -> None:
        self._has_sent = False

    def begin_turn(self) -> None:
        self._last_request: Payload | None = None
        self._last_reply: Payload | None = None

    def pre_llm_call(self, payload: Payload, change: Change | None) -> None:
        # `user_message` is what will be stored, which a front end may have worded otherwise.
        last = mapping(change.messages[-1]) if change and change.messages else {}
        message = string(last.get("content") if last.get("role") == "user" else "") or string(
            payload.get("user_message")
        )
        self.emit(TurnBegan(message, string(payload.get("platform")), self.machine))

    def pre_api_request(self, payload: Payload, change: Change | None) -> None:
        is_first, self._last_request = self._last_request is None, payload
        if is_first:
            if messages := items(payload.get("request_messages")):
                text = text_in(mapping(messages[-1]).get("content"))
                self.emit(MessageSent(text, text_in(payload.get("user_message")), self.machine))
            if not self._has_sent and payload.get("max_tokens", 0) is None:
                self.emit(SentWithoutCap(self.machine))
            self._has_sent = True

    def pre_auxiliary_call(self, payload: Payload, change: Change | None) -> None:
        if payload.get("aux_task") == "compression" and not payload.get("retry_count"):
            self.emit(SummaryAskedFor("\n".join(strings_in(payload.get("request_messages")))))

    def tool_registry(self, payload: Payload, change: Change | None) -> None:
        self.emit(ToolsetsListed(items(payload.get("toolsets")), self.machine))

    def post_api_request(self, payload: Payload, change: Change | None) -> None:
        self._last_reply = payload

    def post_llm_call(self, payload: Payload, change: Change | None) -> None:
        if not change or not change.messages:
            return
        if was_wrapped_up(change.messages, text_in(payload.get("user_message"))):
            request = self._last_request or {}
            task_id = string(payload.get("task_id") or request.get("task_id"))  # the oldest builds name it only there
            in_subagent = payload.get("platform") == "subagent" or task_id.startswith(SUBAGENT_TASKS)
            self.emit(WrappedUp(whole_number(request.get("api_call_count")), in_subagent))
        if self._last_reply:
            self._compare(self._last_reply, string(payload.get("assistant_response")), mapping(change.messages[-1]))

    def _compare(self, reply: Payload, answer: str, stored: Payload) -> None:
        missing = (whole_number(reply.get("assistant_content_chars")) or 0) - len(
            string(stored.get("content")) or answer
        )
        text = field_of(reply.get("assistant_message"), "content")
        if (
            missing > LONGEST_TAG
            and isinstance(text, str)
            and (start := _quoted_tag_in(text))
            and text[start:].strip() not in answer
        ):
            self.emit(AnswerCutAtTag(text, start, len(text) - missing))
        elif missing > 0 and not CLOSING_TAG.search(answer):
            had_markup = bool(CLOSING_TAG.search(text)) if isinstance(text, str) else None
            self.emit(AnswerShrank(missing, len(string(stored.get("reasoning"))), had_markup))


def _quoted_tag_in(reply: str) -> int:
    """Where it stands, or 0. Real reasoning comes before the answer, or at least is closed and is not set as code."""
    for tag in itertools.islice(REASONING_TAG.finditer(reply), MOST_TAGS):
        before = reply[: tag.start()]
        if before.strip() and (before.count("`") % 2 or f"</{tag[1]}>" not in reply[tag.end() :]):
            return tag.start()
    return 0


def was_wrapped_up(messages: Sequence[Any], typed: str) -> bool:
    for message in map(mapping, messages[:-4:-1]):
        if (role := message.get("role")) != "assistant":
            asked = role == "user" and text_in(message.get("content")).startswith(WRAP_UP)
            return asked and not typed.startswith(WRAP_UP)
    return False
