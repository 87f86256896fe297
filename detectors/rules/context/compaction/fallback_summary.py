from collections.abc import Iterator

from ....findings import Cut, Told
from ....parsing.compaction_marks import is_fallback
from ....rule import Rule, never, on
from ....tracking.trackers.compactions import Compacted
from ...shared.compactions import SEEN_BY_COMPARING, removed_messages, tell_removed


def detect(event: Compacted) -> Iterator[Cut]:
    if is_fallback(event.summary):
        yield removed_messages(event)


RULE = Rule(
    id="fallback-summary",
    aliases=["deterministic-fallback-summary"],
    title="Messages are removed even though their summary failed",
    topic="context",
    told=Told.BOTH,
    emitter="agent/context_compressor.py",
    happens="If the request for a summary fails, the compaction can go ahead all the same. In place of the messages "
    "stands a bare notice or, on newer builds, a short outline put together from scraps of them.",
    fix="mend the model under `auxiliary.compression`, and say again what the agent must know.",
    gaps=f"{SEEN_BY_COMPARING} The count is then too low, or unknown. The fallback is known by its wording: a "
    "reworded one is reported as `compaction-summary`.",
    checks=[on(Compacted, detect)],
    tell=lambda cut: tell_removed(cut, "a stopgap, because no summary could be had"),
    deserves_card=never,
)
