"""Runs real turns through `run_agent.AIAgent`, Hermes's documented library API.

An ask's option `write` gives the text, by path, of files that change just before its turn.
"""

import importlib.util
import inspect
from pathlib import Path
from typing import Any


def run(job: dict[str, Any]) -> dict[str, Any]:
    agent = new_agent(job)
    history = None
    answers = []
    for ask in job["asks"]:
        write_files(ask)
        outcome = agent.run_conversation(ask["text"], conversation_history=history, task_id="task")
        history = outcome.get("messages")
        answers.append(outcome.get("final_response"))
    return {"answers": answers}


def write_files(ask: dict[str, Any]) -> None:
    for path, text in ask.get("write", {}).items():
        Path(path).write_bytes(text.encode())


def new_agent(job: dict[str, Any], **changes: Any) -> Any:
    from run_agent import AIAgent

    arguments = {
        "base_url": job["server"] + job["wire"]["base"],
        "api_key": job["api_key"],
        "provider": "custom",
        "api_mode": job["wire"]["api_mode"],
        "model": job["model"],
        "enabled_toolsets": job["toolsets"],
        "session_id": "session",
        "platform": "cli",
        "quiet_mode": True,
    }
    if "tool_delay" in inspect.signature(AIAgent.__init__).parameters:
        arguments["tool_delay"] = 0
    if job["stored"]:
        arguments["session_db"] = open_store(job)
    return AIAgent(**arguments | job["agent"] | changes)


def open_store(job: dict[str, Any]) -> Any:
    """Upstream means to remove `hermes_state`. Without it, an agent opens the store, as it does to search sessions."""
    if importlib.util.find_spec("hermes_state"):
        return importlib.import_module("hermes_state").SessionDB()
    return new_agent(job | {"stored": False})._get_session_db_for_recall()
