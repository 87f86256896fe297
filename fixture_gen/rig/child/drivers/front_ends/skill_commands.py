"""Runs one turn whose message begins with `/skill` commands, expanded as Hermes's front ends do.

The ask's option `typed` is that message. Its text is a word of the expansion, by which the model server knows it.
"""

import importlib
from typing import Any

from .. import turns


def run(job: dict[str, Any]) -> dict[str, Any]:
    skills = importlib.import_module("agent.skill_commands")
    skills.scan_skill_commands()
    first, _, rest = job["asks"][0]["typed"].partition(" ")
    further, words = getattr(skills, "split_stacked_skill_commands", lambda rest: ([], rest))(rest)
    if further:
        message = skills.build_stacked_skill_invocation_message([first, *further], words, task_id="task")[0]
    else:
        message = skills.build_skill_invocation_message(first, rest.strip(), task_id="task")
    return turns.run(job | {"asks": [{"text": message}]})
