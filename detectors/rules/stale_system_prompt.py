from ..findings import Told
from ..follow_ups import names
from ..machine import Machine
from ..rule import Rule
from ._edited_since import on_additions
from ._rules_files import NAMES, PROMPT_GAP, SOUL, path_of

ID = "stale-system-prompt"


def paths(prompt: str, machine: Machine) -> list[str]:
    return [*(name for name in NAMES if f"## {name}\n\n" in prompt), path_of(SOUL, machine)]


RULE = Rule(
    id=ID,
    aliases=["stale-system-prompt-and-pinned-tools-on-resume"],
    title="A session keeps the rules files that it began with",
    topic="context",
    told=Told.NOBODY,
    emitter="run_agent.py; later agent/conversation_loop.py",
    happens="The system prompt is built once and stored with the session. Later edits to a rules file or to the "
    "persona file do not reach that session until a compaction builds the prompt again.",
    fix="start a new session, or ask the agent to read the file again.",
    gaps=f"{PROMPT_GAP} Only lines that were added or changed between two turns of one process count: not a deleted "
    "line, a new file, an edit during a turn, or one made before a resume.",
    checks=on_additions(ID, paths, "\n", "lines"),
    tell=lambda cut: f"this file was edited, and the model has only {cut.seen} of its {cut.total} lines",
    made_good_by=lambda finding, later: later.tool == "read_file" and names(later, finding.cut.subject),
    rest=lambda finding: f"I have edited {finding.cut.subject}. Read it again and follow it.",
)
