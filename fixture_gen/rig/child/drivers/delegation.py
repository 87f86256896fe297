"""Runs one turn that delegates, without a race between the parent and its subagents.

Newer builds detach a subagent unless the channel says that it cannot deliver a result later, as the API server does.
With the option `detached` the channel can, and the result opens a second turn, as it does in the CLI.
The option `one_shot` marks the run as `hermes chat -q` does, and with `stuck_on` a subagent whose goal has those words
never answers.
"""

import importlib
import inspect
import os
import threading
from typing import Any

from . import turns

SECONDS, TIMEOUT_SECONDS = 60, 3


def run(job: dict[str, Any]) -> dict[str, Any] | None:
    if job["asks"][0].get("one_shot"):
        os.environ["HERMES_SINGLE_QUERY_SESSION"] = "1"
    if words := job["asks"][0].get("stuck_on"):
        _hang_on(words)
    if job["asks"][0].get("detached") and _can_detach():
        _run_detached(job)
        return None
    keep_subagents_inline()
    return turns.run(job)


def keep_subagents_inline() -> None:
    from gateway.session_context import set_session_vars

    if _can_detach():
        set_session_vars(async_delivery=False)


def _hang_on(words: str) -> None:
    from run_agent import AIAgent

    converse, tool = AIAgent.run_conversation, vars(importlib.import_module("tools.delegate_tool"))
    # Hermes allows no timeout under 30 seconds, which every recording would have to wait out.
    tool["_get_child_timeout"] = lambda: TIMEOUT_SECONDS

    def converse_or_hang(agent: Any, user_message: Any, *arguments: Any, **options: Any) -> Any:
        if words in str(user_message):
            threading.Event().wait(SECONDS)
        return converse(agent, user_message, *arguments, **options)

    AIAgent.run_conversation = converse_or_hang


def _can_detach() -> bool:
    from gateway.session_context import set_session_vars

    return "async_delivery" in inspect.signature(set_session_vars).parameters


def _run_detached(job: dict[str, Any]) -> None:
    from tools.process_registry import process_registry

    parent, parent_is_idle = turns.new_agent(job), threading.Event()
    converse = type(parent).run_conversation

    def converse_later(child: Any, *arguments: Any, **options: Any) -> Any:
        parent_is_idle.wait(SECONDS)
        return converse(child, *arguments, **options)

    type(parent).run_conversation = converse_later
    history = converse(parent, job["asks"][0]["text"], task_id="task")["messages"]
    parent_is_idle.set()
    queue = process_registry.completion_queue
    queue.put(queue.get(timeout=SECONDS))  # waits for the result, and leaves it there
    owner = {"owns_event": lambda event: True}
    takes_owner = "owns_event" in inspect.signature(process_registry.drain_notifications).parameters
    # The first only: nothing here acknowledges it, so newer builds also restore it from their ledger.
    _, text = process_registry.drain_notifications(**(owner if takes_owner else {}))[0]
    converse(parent, text, conversation_history=history, task_id="task")
