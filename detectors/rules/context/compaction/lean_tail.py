from ....findings import Told
from ....rule import Rule, never, on
from ....tracking.trackers.compactions import Compacted
from ...shared.compactions import SEEN_BY_COMPARING, ask_again, emptied_results, of_size

RULE = Rule(
    id="lean-tail",
    aliases=["lean-tail-small-verbatim-window-after-compaction"],
    title="Compaction also empties results among the recent messages",
    topic="context",
    told=Told.MODEL,
    emitter="agent/context_compressor.py",
    happens="Of the recent messages that a compaction keeps, only the last few tool steps keep their larger results. "
    "The others become pointers to the session's history, and the summary does not cover them either.",
    fix="ask the agent to read again what it still needs, or set `compression.tail_mode` to `legacy`.",
    gaps=f"{SEEN_BY_COMPARING} That the lean mode also keeps fewer messages shows only under `compaction-summary`.",
    checks=[on(Compacted, lambda event: emptied_results(event, "demoted"))],
    tell=lambda cut: f"a compaction replaced this recent result{of_size(cut)} with a pointer",
    deserves_card=never,
    rest=ask_again,
)
