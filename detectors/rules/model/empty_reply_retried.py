from ...findings import Told
from ...rule import Rule, never
from ...tracking.trackers.model_calls import Refusal
from ..shared.requests import asked_again, how_often

RULE = Rule(
    id="empty-reply-retried",
    aliases=["empty-response-retries"],
    title="An empty reply is asked for again",
    topic="model",
    told=Told.NOBODY,
    emitter="agent/turn_empty_response.py",
    happens="After a reply with no text and no tool call, Hermes sends the whole conversation again: with a nudge if "
    "a tool has just run, with the model's reasoning if there was some, or else unchanged. Each request is paid for. "
    "The oldest builds print a line each time, and later ones only if no answer ever comes.",
    fix="if it keeps happening, run /compress or pick another model with /model.",
    gaps="A reply of only spaces, inline reasoning or markup is retried too, but does not look empty to a plugin. On "
    "the Responses wire, `incomplete-reply-ladder` counts these requests.",
    checks=[asked_again(Refusal.EMPTY)],
    tell=lambda cut: f"the model's reply was empty, and Hermes asked again {how_often(cut)}",
    deserves_card=never,
    is_running_total=True,
)
