from collections.abc import Iterator

from ....findings import Cut, Told
from ....rule import Rule, on
from ....tracking.trackers.prompts import PromptFileGrew
from ....tracking.view.lacks import Missing
from ....tracking.view.pieces import file_named
from ...shared.prompts import PROMPT_GAP


def detect(event: PromptFileGrew) -> Iterator[Cut]:
    if not event.is_memory:
        yield Cut(event.in_prompt, event.total, "lines", subject=event.path, lacks=[Missing(file_named(event.path))])


RULE = Rule(
    id="stale-system-prompt",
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
    checks=[on(PromptFileGrew, detect)],
    tell=lambda cut: f"this file was edited, and the model has only {cut.seen} of its {cut.total} lines",
    rest=lambda finding: f"I have edited {finding.cut.subject}. Read it again and follow it.",
)
