from ...findings import Told
from ...rule import Rule
from ...tracking.trackers.images import THIS_TURN, How
from ..shared.images import left_out, lost_by

RULE = Rule(
    id="image-eviction",
    aliases=["outbound-image-eviction"],
    title="Older tool images are left out of the request",
    topic="images",
    told=Told.MODEL,
    emitter="agent/anthropic_adapter.py; later agent/image_eviction_policy.py",
    happens="The conversation keeps every image that a tool loaded, but the request carries only the newest. Each of "
    "the others becomes a short placeholder, even if the model has not yet seen it. Older builds do this on the "
    "Anthropic wire alone; newer ones on every wire, in batches.",
    fix="ask the agent to load a few images at a time, and to write down what it sees before it loads more.",
    gaps="A request that keeps no tool image at all, because attachments fill it, is missed. So is a request in a "
    "shape other than chat completions, Anthropic messages or Responses.",
    checks=[lost_by(How.EVICTED)],
    tell=lambda cut: f"{left_out(cut)} were left out of the request, oldest first",
    deserves_card=lambda cut: cut.kind == THIS_TURN,
    rest=lambda finding: "Load the images that were removed again, three at a time, and note what each one shows.",
    is_running_total=True,
)
