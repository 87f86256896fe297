"""Runs one turn on top of a short earlier conversation, so that Hermes has a middle to summarise."""

from typing import Any

from .turns import new_agent

EXCHANGES = 4


def run(job: dict[str, Any]) -> dict[str, Any]:
    history = [
        {"role": role, "content": f"{word} {number}."}
        for number in range(EXCHANGES)
        for role, word in (("user", "Question"), ("assistant", "Answer"))
    ]
    (ask,) = job["asks"]
    outcome = new_agent(job).run_conversation(ask["text"], conversation_history=history, task_id="task")
    return {"answers": [outcome.get("final_response")]}
