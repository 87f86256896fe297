from collections.abc import Iterator

from ....findings import Cut, Told, share
from ....rule import Rule, never, on
from ....tracking.trackers.compactions import Compacted
from ...shared.compactions import SEEN_BY_COMPARING


def detect(event: Compacted) -> Iterator[Cut]:
    for call_id, call, chars in event.arguments:
        yield Cut(call.chars, chars, "chars", subject=call.subject, tool=call.tool, call_id=call_id)


RULE = Rule(
    id="old-arguments-cut",
    title="Compaction cuts the arguments of the model's earlier calls",
    topic="context",
    told=Told.MODEL,
    emitter="agent/context_compressor.py",
    happens="A compaction keeps only the start of each long argument of an older call. The model no longer has the "
    "text of a file that it wrote. The file itself is untouched.",
    fix="ask the agent to read a file again before it rewrites it.",
    gaps=SEEN_BY_COMPARING,
    checks=[on(Compacted, detect)],
    tell=lambda cut: f"a compaction left the model {share(cut)} of what it had sent in this call",
    deserves_card=never,
)
