from collections.abc import Mapping
from typing import Any

from ..findings import Told
from ..rule import Rule, never
from ._asked_again import RESPONSES_WIRE, after_a_reply, how_often, is_empty

ID = "incomplete-reply-ladder"


def is_unfinished(reply: Mapping[str, Any]) -> bool:
    # Builds differ in whether they call a reply of only reasoning `incomplete`. All of them ask again.
    return reply.get("api_mode") == RESPONSES_WIRE and (reply.get("finish_reason") == "incomplete" or is_empty(reply))


RULE = Rule(
    id=ID,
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
    checks=after_a_reply(ID, is_unfinished),
    tell=lambda cut: f"the model's reply was unfinished, and Hermes asked again {how_often(cut)}",
    deserves_card=never,
    supersedes=[ID],
)
