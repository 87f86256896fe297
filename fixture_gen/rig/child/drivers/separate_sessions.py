"""Runs each turn in a new session, so that only what Hermes stored can carry over."""

from typing import Any

from .turns import new_agent


def run(job: dict[str, Any]) -> None:
    for number, ask in enumerate(job["asks"], 1):
        new_agent(job, session_id=f"s{number}").run_conversation(ask["text"], task_id="task")
