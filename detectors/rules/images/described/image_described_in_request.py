from ....findings import Told
from ....rule import Rule
from ....tracking.trackers.images import How
from ...shared.images import left_out, lost_by

RULE = Rule(
    id="image-described-in-request",
    title="Images already in a conversation are described for a text-only model",
    topic="images",
    told=Told.MODEL,
    emitter="run_agent.py; later agent/vision_message_prep.py",
    happens="For a model that Hermes does not know to see, as after a switch or a fallback, each image in the "
    "conversation is replaced in the request by a helper's description. The conversation keeps the pixels.",
    fix="switch to a model that can see, with /model.",
    gaps="The scenario starts with such a model; a switch to one was read, and not run.",
    checks=[lost_by(How.DESCRIBED)],
    tell=lambda cut: f"the model got a helper's description in place of {left_out(cut)}",
)
