from ...findings import Told, share
from ...rule import Rule, never
from ...tracking.trackers.images import How
from ..shared.images import lost_by

RULE = Rule(
    id="image-rejection-shrink",
    aliases=["provider-reject-shrink-ladder"],
    title="After a size rejection, each large image is shrunk",
    topic="images",
    told=Told.USER,
    emitter="run_agent.py; later agent/conversation_compression.py",
    happens="When the provider calls an image too large, Hermes halves each heavy image until it fits, prints a line "
    "and tries once more. The model is not told. Older builds keep the small copy; newer ones start from the original "
    "for each request.",
    fix="crop the image to the part that matters, and attach it again.",
    gaps="The numbers sum the images that got smaller. A lower quality at the same size is not reported.",
    checks=[lost_by(How.SHRUNK)],
    tell=lambda cut: f"the provider rejected an image as too large, and the retry carried {share(cut)}",
    deserves_card=never,
)
