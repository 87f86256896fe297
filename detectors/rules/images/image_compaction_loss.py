from ...findings import Told
from ...rule import Rule
from ...tracking.trackers.images import ATTACHED, How
from ..shared.images import left_out, lost_by

RULE = Rule(
    id="image-compaction-loss",
    aliases=["history-image-retirement"],
    title="A compaction removes older images",
    topic="images",
    told=Told.MODEL,
    emitter="agent/context_compressor.py",
    happens="The summary is text, so images in the messages that it replaces are gone. Older images in the messages "
    "that stay become placeholders, on some builds even one that was only just loaded. "
    "Hermes announces the compaction, but not that it cost any images.",
    fix="attach the image again, or ask the agent to load it again.",
    gaps="It knows only images that this process has seen in the conversation. A card is shown for an attachment, "
    "whether or not the answer needed it, and none for an image that the agent can load again by itself.",
    checks=[lost_by(How.COMPACTED)],
    tell=lambda cut: f"a compaction removed {left_out(cut)} from the conversation",
    deserves_card=lambda cut: cut.kind == ATTACHED,
    is_running_total=True,
)
