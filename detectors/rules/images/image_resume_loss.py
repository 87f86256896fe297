from ...findings import Told
from ...rule import Rule
from ...tracking.trackers.images import ATTACHED, How
from ..shared.images import left_out, lost_by

RULE = Rule(
    id="image-resume-loss",
    aliases=["history-rebuild-drops-images"],
    title="A conversation that is read back from the store has lost its images",
    topic="images",
    told=Told.NOBODY,
    emitter="run_agent.py, as it writes to hermes_state.py",
    happens="The session store keeps the word `[screenshot]` in place of each image. A resumed session gets that word, "
    "beside text which still says that the image is there.",
    fix="attach the image again, or ask the agent to load it again.",
    gaps="An attachment is known by the line that names its file, so one that was sent without that line is missed. "
    "A card is shown once after a resume, whether or not the answer needed the image, and none where a host reads the "
    "store between turns.",
    checks=[lost_by(How.RESUMED)],
    tell=lambda cut: f"the conversation came back from the session store without {left_out(cut)}",
    deserves_card=lambda cut: cut.kind == ATTACHED,
)
