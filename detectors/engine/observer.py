"""Finds the turn that each hook belongs to. One process serves many sessions, subagents and background reviews."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ...base.values import string
from ...host.machine import Machine
from ..rule import Rule
from ..tracking.trackers.exchanges import SUBAGENT_TASKS
from .conversation import Conversation
from .dispatch import Dispatcher
from .slow_work import SlowWork
from .turn import Turn

MOST_CONVERSATIONS = 128
# The background review runs under the user's own session id, and opens with one of these.
REVIEW_PROMPTS = ("Review the conversation above and consider saving", "Review the conversation above and update")


class Observer:
    def __init__(
        self, rules: Iterable[Rule], machine: Machine, on_close: Callable[[Turn], None], *, live: bool = False
    ) -> None:
        """`on_close` gets each turn once: at its end hook, or when it is found to have died without one.

        `live` says that a user is waiting, so that slow checks run beside the turn.
        """
        self.dispatcher = Dispatcher(rules)
        self._machine, self._on_close, self._live = machine, on_close, live
        self._conversations: OrderedDict[str, Conversation] = OrderedDict()
        self._open: dict[Conversation, Turn] = {}
        self.by_id: dict[str, Turn] = {}  # the open turns, on a build that names them
        self._by_task: dict[str, Turn] = {}  # on the others, once a hook has led to them
        self._lock = threading.RLock()

    def feed(self, hook: str, payload: Mapping[str, Any]) -> Turn | None:
        """Returns the turn that the hook belongs to, if it belongs to one that is watched."""
        if hook == "post_compaction":
            return self._follow_compaction(payload)
        if hook == "pre_llm_call":
            turn = None if _is_a_review(payload) else self._begin(payload)
        else:
            turn = self._find_parent(payload) if hook == "subagent_start" else self.turn_of(payload)
        if turn is None:
            return None
        turn.feed(hook, payload)
        if hook == "on_session_end":
            turn.ended = True
            self._close(turn)
        return turn

    def turn_named_by(self, payload: Mapping[str, Any]) -> Turn | None:
        """By its id, or by that of its task on a build that names no turn. A fork has ids of its own."""
        if type(turn_id := payload.get("turn_id")) is str:
            turn = self.by_id.get(turn_id)
        else:
            turn = self._by_task.get(task_id) if type(task_id := payload.get("task_id")) is str else None
        return turn if turn and turn.session_id == payload.get("session_id") else None

    def turn_of(self, payload: Mapping[str, Any]) -> Turn | None:
        """Also for a hook that lacks the id of its turn or of its session, or has a new one."""
        if turn := self.turn_named_by(payload):
            return turn
        with self._lock:
            turn = None if _is_a_review(payload) else self._find(payload)
        if turn and (session_id := string(payload.get("session_id"))) and session_id != turn.session_id:
            turn.take_request()  # a compaction opened a new session in mid-turn, and this was sent in the old one
            with self._lock:
                turn.session_id = session_id
                self._remember(session_id, known_as=turn.conversation)
        return turn

    def conversation(self, session_id: str) -> Conversation | None:
        return self._conversations.get(session_id)

    def open_turn(self, conversation: Conversation) -> Turn | None:
        return self._open.get(conversation)

    def session_ids(self) -> list[str]:
        with self._lock:
            return list(self._conversations)

    def forget(self, session_id: str) -> None:
        with self._lock:
            self._conversations.pop(session_id, None)

    def close_all(self, session_id: str | None = None) -> None:
        """Close the turns still open, in one session or in all."""
        with self._lock:
            turns = list(self._open.values())
        for turn in turns:
            if session_id in (None, turn.session_id):
                self._close(turn)

    def _close(self, turn: Turn) -> None:
        with self._lock:
            if self._open.get(turn.conversation) is not turn:
                return
            del self._open[turn.conversation]
            self.by_id.pop(turn.turn_id, None)
            self._by_task.pop(turn.task_id, None)
            if turn.conversation.is_subagent and not turn.conversation.parent:
                # The oldest builds do not name the parent, but it waits for its subagents.
                waiting = [each for each in self._open if not each.is_subagent]
                turn.conversation.parent = waiting[0] if len(waiting) == 1 else None
        with turn.lock:
            turn.take_request()
            turn.take_slow_findings()
            turn.conversation.end_turn()
        self._on_close(turn)

    def _begin(self, payload: Mapping[str, Any]) -> Turn:
        with self._lock:
            conversation = self._remember(string(payload.get("session_id")))
            died = [self._open[conversation]] if conversation in self._open else []
            died += list(self._open.values())[: max(0, len(self._open) - MOST_CONVERSATIONS)]
        for turn in died:
            self._close(turn)
        turn = Turn(conversation, payload, self.dispatcher)
        if conversation.slow_work:
            conversation.slow_work.begin_turn()
        with self._lock:
            conversation.is_subagent |= turn.platform == "subagent" or turn.task_id.startswith(SUBAGENT_TASKS)
            self._open[conversation] = turn
            if turn.turn_id:
                self.by_id[turn.turn_id] = turn
        return turn

    def _remember(self, session_id: str, known_as: Conversation | None = None) -> Conversation:
        conversation = known_as or self._conversations.get(session_id)
        conversation = conversation or Conversation(session_id, self._machine, SlowWork() if self._live else None)
        self._conversations[session_id] = conversation
        self._conversations.move_to_end(session_id)
        if len(self._conversations) > MOST_CONVERSATIONS:
            self._conversations.popitem(last=False)
        return conversation

    def _find(self, payload: Mapping[str, Any]) -> Turn | None:
        session_id, turn_id = string(payload.get("session_id")), string(payload.get("turn_id"))
        if not session_id and "line" in payload:  # of the log, from a thread that does not know its session
            return next(iter(self._open.values())) if len(self._open) == 1 else None
        if not turn_id:
            return self._find_without_turn_id(session_id, string(payload.get("task_id")))
        return self.by_id.get(turn_id)  # one that no `pre_llm_call` announced is a background fork's

    def _find_without_turn_id(self, session_id: str, task_id: str) -> Turn | None:
        conversation = self._conversations.get(session_id)
        if conversation is None:  # a call that a script made, or the first hook after a compaction
            return next((turn for turn in reversed(self._open.values()) if task_id and turn.task_id == task_id), None)
        turn = self._open.get(conversation)
        if turn and task_id and not turn.task_id:
            turn.task_id = task_id  # the oldest builds name it only from the first request on
            conversation.is_subagent |= task_id.startswith(SUBAGENT_TASKS)
        if turn and task_id and task_id == turn.task_id:
            self._by_task[task_id] = turn
        return turn if turn and task_id in ("", turn.task_id) else None

    def _find_parent(self, payload: Mapping[str, Any]) -> Turn | None:
        with self._lock:
            parent = self._conversations.get(string(payload.get("parent_session_id")))
            if parent and (child_id := string(payload.get("child_session_id"))):
                child = self._remember(child_id)
                child.parent, child.is_subagent = parent, True
            return self._open.get(parent) if parent else None

    def _follow_compaction(self, payload: Mapping[str, Any]) -> Turn | None:
        """It can come between two turns, and give the session a new id."""
        session_id = string(payload.get("session_id"))
        with self._lock:
            conversation = self._conversations.get(string(payload.get("old_session_id")) or session_id)
            if conversation is None:
                return None
            self._remember(session_id or conversation.id, known_as=conversation)
        with conversation.lock:
            if turn := self._open.get(conversation):
                turn.take_request()
            for read in conversation.readers_of("post_compaction"):
                read(payload, None)
        return self._open.get(conversation)


def _is_a_review(payload: Mapping[str, Any]) -> bool:
    return "user_message" in payload and string(payload["user_message"]).startswith(REVIEW_PROMPTS)
