from collections.abc import Iterator

from ....findings import Cut, Told
from ....parsing.compaction_marks import is_fallback
from ....rule import Rule, never, on
from ....tracking.trackers.compactions import Compacted
from ...shared.compactions import SEEN_BY_COMPARING, removed_messages, tell_removed


def detect(event: Compacted) -> Iterator[Cut]:
    if event.summary and not is_fallback(event.summary):
        yield removed_messages(event)


RULE = Rule(
    id="compaction-summary",
    title="Compaction replaces the middle of a conversation with a summary",
    topic="context",
    told=Told.BOTH,
    emitter="agent/context_compressor.py",
    happens="When the context fills, the messages between the first few and the most recent are removed, and a "
    "model's summary of them takes their place.",
    fix="say again whatever must hold word for word, or keep it in a file that the agent can read.",
    gaps=f"{SEEN_BY_COMPARING} The count is then too low, or unknown. What the summary left out is not judged.",
    checks=[on(Compacted, detect)],
    tell=lambda cut: tell_removed(cut, "a summary"),
    deserves_card=never,
)
