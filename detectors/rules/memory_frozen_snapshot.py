from ..findings import Told
from ..machine import Machine
from ..rule import Rule, never
from ._edited_since import on_additions
from ._rules_files import BETWEEN_ENTRIES, PROMPT_GAP, memory_path

ID = "memory-frozen-snapshot"


def paths(prompt: str, machine: Machine) -> list[str]:
    return [memory_path(name, machine) for name in ("MEMORY.md", "USER.md")]


RULE = Rule(
    id=ID,
    title="What is saved to memory reaches the prompt only in a later session",
    topic="context",
    told=Told.NOBODY,
    emitter="tools/memory_tool.py; later tools/memory_tool_store.py",
    happens="Memory is copied into the system prompt when a session starts. An entry that another session writes "
    "afterwards is on disk, but not in that copy.",
    fix="start a new session.",
    gaps=f"{PROMPT_GAP} Only entries that were added between two turns of one process count, and only to a file that "
    "was not empty at the start.",
    checks=on_additions(ID, paths, BETWEEN_ENTRIES, "entries"),
    tell=lambda cut: f"the model has {cut.seen} of {cut.total} memories; the rest were saved after the session began",
    deserves_card=never,  # the background review saves some in most long sessions
)
