from ...findings import Told
from ...rule import Rule
from ...tracking.trackers.images import How
from ..shared.images import left_out, lost_by

RULE = Rule(
    id="image-too-large-request",
    aliases=["413-triggers-compaction-not-shrink"],
    title="An oversized request is sent again without the tools' images",
    topic="images",
    told=Told.NOBODY,
    emitter="agent/conversation_loop.py; later agent/turn_overflow.py",
    happens="Hermes answers HTTP 413 by compacting the conversation. Where that does not help, newer builds send the "
    "request again without the images that tools loaded. An attachment is never shrunk, so the turn can still fail.",
    fix="make the image smaller, and ask again in a new session.",
    gaps="Images that the compaction itself removes belong to `image-compaction-loss`, and a turn that fails to "
    "`reply-failed`. It was recorded on the chat wire alone.",
    checks=[lost_by(How.OVERSIZED)],
    tell=lambda cut: f"the request was too large for the provider, so the model answered without {left_out(cut)}",
)
