"""Finds the turn that each hook belongs to. One process serves many sessions, subagents and background reviews."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .dispatch import Dispatcher
from .machine import Machine
from .rule import Rule
from .turn import Conversation, Turn
from .values import string

MOST_CONVERSATIONS = 128
# The background review runs under the user's own session id, and opens with one of these.
REVIEW_PROMPTS = ("Review the conversation above and consider saving", "Review the conversation above and update")
SUBAGENT_TASKS = ("sa-", "subagent-")


class Observer:
    def __init__(self, rules: Iterable[Rule], machine: Machine, on_close: Callable[[Turn], None]) -> None:
        """`on_close` gets each turn once: at its end hook, or when it is found to have died without one."""
        self.dispatcher = Dispatcher(rules)
        self._machine, self._on_close = machine, on_close
        self._conversations: OrderedDict[str, Conversation] = OrderedDict()
        self._open: list[Turn] = []
        self._lock = threading.RLock()

    def feed(self, hook: str, payload: Mapping[str, Any]) -> Turn | None:
        """Returns the turn that the hook belongs to, if it belongs to one that is watched."""
        if string(payload.get("user_message")).startswith(REVIEW_PROMPTS):
            return None
        if hook == "pre_llm_call":
            turn: Turn | None = self._begin(payload)
        else:
            with self._lock:
                turn = self._find(hook, payload)
        if turn is None:
            return None
        turn.feed(hook, payload)
        if hook == "on_session_end":
            turn.ended = True
            self._close(turn)
        return turn

    def conversation(self, session_id: str) -> Conversation | None:
        return self._conversations.get(session_id)

    def session_ids(self) -> list[str]:
        with self._lock:
            return list(self._conversations)

    def forget(self, session_id: str) -> None:
        with self._lock:
            self._conversations.pop(session_id, None)

    def close_all(self, session_id: str | None = None) -> None:
        """Close the turns still open, in one session or in all."""
        for turn in list(self._open):
            if session_id in (None, turn.session_id):
                self._close(turn)

    def _close(self, turn: Turn) -> None:
        with self._lock:
            if turn not in self._open:
                return
            self._open.remove(turn)
            turn.conversation.turn = None
        self._on_close(turn)

    def _begin(self, payload: Mapping[str, Any]) -> Turn:
        with self._lock:
            conversation = self._remember(string(payload.get("session_id")))
            died = [conversation.turn] if conversation.turn else []
            died += self._open[: max(0, len(self._open) - MOST_CONVERSATIONS)]
        for turn in died:
            self._close(turn)
        turn = Turn(conversation, payload, self.dispatcher, self._machine)
        with self._lock:
            conversation.is_subagent |= turn.platform == "subagent" or turn.task_id.startswith(SUBAGENT_TASKS)
            conversation.turn = turn
            self._open.append(turn)
        return turn

    def _remember(self, session_id: str, known_as: Conversation | None = None) -> Conversation:
        conversation = known_as or self._conversations.get(session_id) or Conversation(session_id)
        self._conversations[session_id] = conversation
        self._conversations.move_to_end(session_id)
        if len(self._conversations) > MOST_CONVERSATIONS:
            self._conversations.popitem(last=False)
        return conversation

    def _find(self, hook: str, payload: Mapping[str, Any]) -> Turn | None:
        if hook in ("subagent_start", "subagent_stop"):
            return self._find_parent(payload)
        session_id, turn_id = string(payload.get("session_id")), string(payload.get("turn_id"))
        task_id = string(payload.get("task_id"))
        if turn_id:
            # A turn id that no `pre_llm_call` announced is a background fork's.
            turn = next((turn for turn in self._open if turn.turn_id == turn_id), None)
        else:
            turn = self._find_without_turn_id(session_id, task_id)
        if turn and session_id and session_id != turn.session_id:
            turn.session_id = session_id  # a compaction opened a new session in mid-turn
            self._remember(session_id, known_as=turn.conversation)
        return turn

    def _find_without_turn_id(self, session_id: str, task_id: str) -> Turn | None:
        conversation = self._conversations.get(session_id)
        if conversation is None:  # a call that a script made, or the first hook after a compaction
            return next((turn for turn in reversed(self._open) if task_id and turn.task_id == task_id), None)
        turn = conversation.turn
        if turn and task_id and not turn.task_id:
            turn.task_id = task_id  # the oldest builds name it only from the first request on
            conversation.is_subagent |= task_id.startswith(SUBAGENT_TASKS)
        return turn if turn and task_id in ("", turn.task_id) else None

    def _find_parent(self, payload: Mapping[str, Any]) -> Turn | None:
        parent = self._conversations.get(string(payload.get("parent_session_id")))
        if parent and (child_id := string(payload.get("child_session_id"))):
            child = self._remember(child_id)
            child.parent, child.is_subagent = parent, True
        return parent.turn if parent else None
