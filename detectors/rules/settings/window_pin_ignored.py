from collections.abc import Iterator

from ...findings import Cut, Told
from ...rule import Rule, never, on
from ...tracking.trackers.windows import PromptCounted, WentUncompacted

WINDOW = "tokens of window"


def by_the_window(prompt: PromptCounted) -> Iterator[Cut]:
    if not prompt.window or not (pin := prompt.settings.pinned_window) or prompt.window == pin:
        return
    # The configured model's window also shrinks when its server rejects a prompt.
    if prompt.window > pin or not prompt.for_default_model:
        yield Cut(prompt.window, pin, WINDOW, subject=prompt.model)


def by_the_prompt(event: WentUncompacted) -> Iterator[Cut]:
    """Where no hook gives the window, a conversation that outgrows the pin shows that it is not in force."""
    prompt = event.prompt
    pin = None if prompt.window else prompt.settings.pinned_window
    if pin and prompt.tokens >= pin and not prompt.for_default_model:
        yield Cut(prompt.tokens, pin, "tokens", subject=prompt.model)


def tell(cut: Cut) -> str:
    shown = "Hermes gave it a window of" if cut.unit == WINDOW else "the conversation went on uncompacted at"
    return f"the pinned window of {cut.total:,} tokens does not hold for this model: {shown} {cut.seen:,}"


RULE = Rule(
    id="window-pin-ignored",
    aliases=["context-length-pin-ignored"],
    title="A pinned context window is dropped with another model",
    topic="settings",
    told=Told.NOBODY,
    emitter="agent/agent_init.py",
    happens="`model.context_length` is dropped when a backup model takes over, and on newer builds also when the "
    "session starts with another model or address than the configured one. Hermes then compacts by the window that "
    "it looks up for that model.",
    fix="give that model a `context_length` of its own under `custom_providers`, or make it the default model.",
    gaps="Where no hook gives the window, it is seen only once a turn goes on past the pin with another model. A "
    "window that the user set for the other model is reported too.",
    checks=[on(PromptCounted, by_the_window, once=True), on(WentUncompacted, by_the_prompt, once=True)],
    tell=tell,
    deserves_card=never,
)
