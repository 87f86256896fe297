from collections.abc import Iterator

from ..events import Hook
from ..findings import Cut, Told
from ..rule import Rule, never, on_hook
from ..values import string
from ._asked_again import RESPONSES_WIRE
from ._overdue import prompt_of

ID = "codex-window-cap"
CAP = 272_000


def detect(hook: Hook) -> Iterator[Cut]:
    if hook.payload.get("context_length") != CAP or hook.payload.get("api_mode") != RESPONSES_WIRE:
        return
    model = string(hook.payload.get("model"))
    if "gpt-" in model and ID not in hook.memory and prompt_of(hook).settings.pinned_window != CAP:
        hook.memory[ID] = True
        yield Cut(None, None, "tokens", subject=model)


RULE = Rule(
    id=ID,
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
    checks=[on_hook(detect, "post_api_request")],
    tell=lambda cut: f"Hermes holds this model to Codex's window of {CAP:,} tokens, whatever its server lists",
    deserves_card=never,
)
