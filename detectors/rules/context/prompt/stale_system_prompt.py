from collections.abc import Iterator

from ....findings import Cut, Told, share
from ....rule import RestIs, Rule, on
from ....tracking.trackers.prompts import PromptFileGrew
from ....tracking.view.lacks import Missing
from ....tracking.view.pieces import file_named
from ...shared.prompts import PROMPT_GAP

ALSO_CUT = "also cut"


def detect(event: PromptFileGrew) -> Iterator[Cut]:
    if not event.is_memory:
        kind, lacks = ALSO_CUT * (event.in_prompt + event.added < event.total), [Missing(file_named(event.path))]
        detail = f"{event.added:,} of those that it lacks {'is' if event.added == 1 else 'are'} new" if kind else ""
        yield Cut(event.in_prompt, event.total, "lines", kind=kind, subject=event.path, detail=detail, lacks=lacks)


def tell(cut: Cut) -> str:
    return f"this file was {'cut, and then ' * (cut.kind == ALSO_CUT)}edited, and the model has only {share(cut)}"


def fix_for(cut: Cut) -> str:
    return (
        "ask the agent to read the file, or shorten it and start a new session." if cut.kind == ALSO_CUT else RULE.fix
    )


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
    tell=tell,
    fix_for=fix_for,
    rest=lambda finding: f"Read {finding.cut.subject} again and follow it: it has changed since this session began.",
    rest_is=RestIs.RULES,
)
