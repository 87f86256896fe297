from collections.abc import Iterator

from ....findings import Cut, Told, share
from ....parsing.compaction_marks import is_fallback
from ....rule import Rule, never, on
from ....tracking.trackers.compactions import Compacted
from ...shared.compactions import SEEN_BY_COMPARING

LONGEST_WHOLE, KEPT = 6_000, 5_500
# Under this heading stand digests that further requests made from the uncut messages.
DIGESTS = "\n## Detailed Session Log (chunked digests"


def detect(event: Compacted) -> Iterator[Cut]:
    if not event.removed or is_fallback(event.summary) or DIGESTS in event.summary:
        return
    for message in event.removed:
        # Most long tool results are stubs by the time that the summariser reads them.
        if message.role != "tool" and message.chars > LONGEST_WHOLE:
            yield Cut(KEPT, message.chars, "chars", certain=False)


RULE = Rule(
    id="summary-input-cap",
    aliases=["summarizer-input-capped-and-sampled"],
    title="The summariser reads only the two ends of a long message",
    topic="context",
    told=Told.NOBODY,
    emitter="agent/context_compressor.py",
    happens="Each long message loses its middle before the summariser reads it, so nothing said there can reach the "
    "summary. `summary-total-cap` is the cap on the whole input.",
    fix="put long material in a file that the agent can read again, and not in a message.",
    gaps="The summariser's request is not looked at. The cut is inferred from the length of a message that was "
    "summarised away, so it is only ever `possible`. "
    f"{SEEN_BY_COMPARING}",
    checks=[on(Compacted, detect)],
    tell=lambda cut: f"the summary of a long message may rest on only {share(cut)}",
    deserves_card=never,
)
