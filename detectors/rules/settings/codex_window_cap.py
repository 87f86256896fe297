from collections.abc import Iterator

from ....host.wires import RESPONSES
from ...findings import Cut, Told
from ...rule import Rule, never, on
from ...tracking.trackers.windows import PromptCounted

CAP = 272_000


def detect(prompt: PromptCounted) -> Iterator[Cut]:
    is_capped = prompt.window == CAP and prompt.mode == RESPONSES.api_mode and "gpt-" in prompt.model
    if is_capped and prompt.settings.pinned_window != CAP:
        yield Cut(None, None, "tokens", subject=prompt.model)


RULE = Rule(
    id="codex-window-cap",
    aliases=["codex-oauth-context-cap"],
    title="A custom Responses route gets Codex's smaller window",
    topic="settings",
    told=Told.NOBODY,
    emitter="agent/model_metadata.py",
    happens="Hermes takes a GPT model's window from Codex's figures, not from the server's own list, and so compacts "
    "far sooner. The matrix runs only a custom provider with `api_mode: codex_responses`, and its verdicts speak of "
    "that route alone. Every build was read to do the same when signed in to Codex.",
    fix="set `model.context_length` if the server accepts more, or pick the model's `-900k` form where /model has it.",
    gaps="The signed-in route asks the vendor for its catalogue, so it cannot be run offline. The rule knows the cap "
    "by its usual size, and not what the server would accept. The scenario shows an early compaction, not that size.",
    checks=[on(PromptCounted, detect, once=True)],
    tell=lambda cut: f"Hermes holds this model to Codex's window of {CAP:,} tokens, whatever its server lists",
    deserves_card=never,
)
