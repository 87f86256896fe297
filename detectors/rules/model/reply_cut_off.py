from ...findings import Told
from ...rule import Rule, never
from ...tracking.trackers.model_calls import Refusal
from ..shared.requests import asked_again, how_often

RULE = Rule(
    id="reply-cut-off",
    aliases=["output-cap-and-length-continuation"],
    title="A reply that hits the output limit is continued in pieces",
    topic="model",
    told=Told.BOTH,
    emitter="agent/turn_truncation.py",
    happens="When a reply stops at the output limit, Hermes asks the model to go on and joins the pieces. After three "
    "or four pieces that were all cut off, the turn ends unfinished. Newer builds no longer send `model.max_tokens`.",
    fix="ask for a shorter answer, or for a long one to be written to a file in parts.",
    gaps="The last piece of a turn that ends unfinished fires no hook, and is not counted. A tool call that is cut "
    "off is sent again instead, which `hidden-retries` counts.",
    checks=[asked_again(Refusal.CUT_OFF)],
    tell=lambda cut: f"the reply hit the output limit, and Hermes asked for more {how_often(cut)}",
    deserves_card=never,
    is_running_total=True,
)
