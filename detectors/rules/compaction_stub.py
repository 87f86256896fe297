from ..findings import Told
from ..rule import Rule, never
from ._compaction_losses import SEEN_BY_COMPARING, ask_again, read_it_again, replaced_results
from ._histories import on_compaction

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
    checks=on_compaction(lambda change, _: replaced_results(change, "stub")),
    tell=lambda cut: f"a compaction replaced this result of {cut.total:,} chars with one line",
    deserves_card=never,
    made_good_by=read_it_again,
    rest=ask_again,
)
