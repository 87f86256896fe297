"""Runs one turn on top of a short earlier conversation, so that Hermes has a middle to summarise.

The ask's option `earlier` names a file whose lines are the earlier messages instead, each followed by `ending`.
"""

import itertools
from pathlib import Path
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
    if "earlier" in ask:
        lines = Path(ask["earlier"]).read_text(encoding="utf-8").splitlines()
        roles = itertools.cycle(("user", "assistant"))
        history = [{"role": role, "content": line + ask["ending"]} for role, line in zip(roles, lines, strict=False)]
    outcome = new_agent(job).run_conversation(ask["text"], conversation_history=history, task_id="task")
    return {"answers": [outcome.get("final_response")]}
