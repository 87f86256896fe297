from collections.abc import Iterator

from ..events import Hook
from ..findings import Cut, Told
from ..rule import Rule, never
from ._compaction_losses import SEEN_BY_COMPARING, removed_messages, tell_removed
from ._compaction_marks import is_fallback
from ._histories import Change, on_compaction


def detect(change: Change, _: Hook) -> Iterator[Cut]:
    if is_fallback(change.summary):
        yield removed_messages(change)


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
    checks=on_compaction(detect),
    tell=lambda cut: tell_removed(cut, "a stopgap, because no summary could be had"),
    deserves_card=never,
)
