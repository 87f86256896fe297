from ....findings import Told
from ....rule import Rule, never, on
from ....tracking.trackers.compactions import Compacted
from ...shared.compactions import SEEN_BY_COMPARING, ask_again, emptied_results, of_size

RULE = Rule(
    id="compaction-stub",
    aliases=["compaction-stubs-old-tool-results-before-summary"],
    title="Compaction replaces old tool results with one line",
    topic="context",
    told=Told.BOTH,
    emitter="agent/context_compressor.py",
    happens="Before it summarises, a compaction replaces each older tool result with a line that names the call. "
    "That line is all that the summariser reads of it, and all that the model has from then on. The user is told of "
    "the compaction, and not of which results it took.",
    fix="ask the agent to read again what it still needs.",
    gaps=f"{SEEN_BY_COMPARING} A result that is removed altogether is counted by `compaction-summary`.",
    checks=[on(Compacted, lambda event: emptied_results(event, "stub"))],
    tell=lambda cut: f"a compaction replaced this result{of_size(cut)} with one line",
    deserves_card=never,
    rest=ask_again,
)
