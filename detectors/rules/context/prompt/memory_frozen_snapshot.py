from collections.abc import Iterator

from ....findings import Cut, Told
from ....rule import Rule, never, on
from ....tracking.trackers.prompts import PromptFileGrew
from ....tracking.view.lacks import Missing
from ....tracking.view.pieces import file_named
from ...shared.prompts import PROMPT_GAP


def detect(event: PromptFileGrew) -> Iterator[Cut]:
    if event.is_memory:
        yield Cut(event.in_prompt, event.total, "entries", subject=event.path, lacks=[Missing(file_named(event.path))])


RULE = Rule(
    id="memory-frozen-snapshot",
    title="What is saved to memory reaches the prompt only in a later session",
    topic="context",
    told=Told.NOBODY,
    emitter="tools/memory_tool.py; later tools/memory_tool_store.py",
    happens="Memory is copied into the system prompt when a session starts. An entry that another session writes "
    "afterwards is on disk, but not in that copy.",
    fix="start a new session.",
    gaps=f"{PROMPT_GAP} Only entries that were added between two turns of one process count, and only to a file that "
    "was not empty at the start.",
    checks=[on(PromptFileGrew, detect)],
    tell=lambda cut: f"the model has {cut.seen} of {cut.total} memories; the rest were saved after the session began",
    deserves_card=never,  # the background review saves some in most long sessions
)
