from collections.abc import Iterator

from ...findings import Cut, Told
from ...rule import Rule, never, on
from ...tracking.trackers.windows import WentUncompacted

# Above both of these no known floor is the reason.
HIGHEST_SHARE, FEWEST_TOKENS = 0.85, 64_000


def detect(event: WentUncompacted) -> Iterator[Cut]:
    prompt = event.prompt
    threshold = prompt.settings.threshold
    window = prompt.window or (prompt.settings.pinned_window if prompt.for_default_model else None)
    if window and threshold:
        asked = int(threshold * window)
        if asked <= prompt.tokens < max(HIGHEST_SHARE * window, FEWEST_TOKENS):
            yield Cut(prompt.tokens, asked, "tokens")


RULE = Rule(
    id="compaction-threshold-floor",
    aliases=["compaction-trigger-floor-and-codex-autoraise"],
    title="A low compaction threshold is raised",
    topic="settings",
    told=Told.NOBODY,
    emitter="agent/context_compressor.py",
    happens="Hermes compacts later than `compression.threshold` asks: not below 64,000 tokens, and on newer builds "
    "not below three quarters of a window under 512,000. For some models on the Codex route it waits for 85%, and "
    "says so once.",
    fix="run /compress yourself, or set `compression.threshold_tokens` on a build that has it.",
    gaps="It is seen once a session, when a turn goes on past the threshold. It needs the window, which most builds "
    "do not give a plugin: there `model.context_length` must be set. A compaction that Hermes put off for another "
    "reason looks the same. The raise on the Codex route was read, and not run.",
    checks=[on(WentUncompacted, detect, once=True)],
    tell=lambda cut: f"Hermes did not compact at {cut.seen:,} tokens, though the threshold comes to {cut.total:,}",
    deserves_card=never,
)
