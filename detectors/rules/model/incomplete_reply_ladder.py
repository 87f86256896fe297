from ...findings import Told
from ...rule import Rule, never
from ...tracking.trackers.model_calls import Refusal
from ..shared.requests import asked_again, how_often

RULE = Rule(
    id="incomplete-reply-ladder",
    aliases=["codex-incomplete-ladder"],
    title="An unfinished reply on the Responses wire is continued",
    topic="model",
    told=Told.NOBODY,
    emitter="agent/turn_truncation.py",
    happens="When a Responses reply holds only reasoning, or stops at the output limit, Hermes sends the conversation "
    "again so that the model can finish. After three such replies in a row the turn fails. Newer builds show a "
    "passing status line meanwhile, and may add a nudge or switch reasoning off for the next request.",
    fix="lower the reasoning effort with /reasoning, or ask for less at once.",
    gaps="The oldest builds resend a reply that stopped at the output limit below their hooks. A wholly empty reply "
    "on this wire is counted here too.",
    checks=[asked_again(Refusal.UNFINISHED)],
    tell=lambda cut: f"the model's reply was unfinished, and Hermes asked again {how_often(cut)}",
    deserves_card=never,
    is_running_total=True,
)
