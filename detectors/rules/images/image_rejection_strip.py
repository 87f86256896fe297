from ...findings import Told
from ...rule import Rule, never
from ...tracking.trackers.images import How
from ..shared.images import left_out, lost_by

RULE = Rule(
    id="image-rejection-strip",
    aliases=["image-strip-after-rejection"],
    title="One rejection of an image removes all of them",
    topic="images",
    told=Told.USER,
    emitter="run_agent.py; later agent/message_sanitization.py",
    happens="When the provider answers that it takes no images, Hermes prints a warning and sends the request again "
    "with none, and with nothing in their place. Older builds delete them from the conversation. Newer ones keep them, "
    "and leave them out of every later request to that model.",
    fix="switch to a model that can see, and attach the images again.",
    gaps="No hook reports this rejection, so it is inferred from a retry that has lost every image. Where hooks show "
    "no request, an image that was loaded in the same turn is not counted.",
    checks=[lost_by(How.STRIPPED)],
    tell=lambda cut: f"the provider rejected images, so the model answered without {left_out(cut)}",
    deserves_card=never,
    is_running_total=True,
)
