from dataclasses import replace

from ....inputs.dye import Text
from ....measures.pictures import OnlyToHelper
from ....rig.sandbox import WORK
from ....scenario import Case, Format, Role, Scenario
from ....script import call
from ...shared.vision import one_loaded, seeing


def watching(name: str, chars: int, path: str = "") -> Case:
    """Hermes goes by a video's name alone, so its bytes are dye."""
    script = [call("video_analyze", video_url=f"{WORK}/{path or name}", question='Is "success": true?')]
    case = seeing([], script, [OnlyToHelper(Text(chars))], toolsets=("video",))
    return replace(case, files={name: Text(chars)})


SCENARIO = Scenario(
    "video-helper-only",
    [
        Format(
            "video_analyze",
            extra=[
                one_loaded(),
                watching("clip.mp4", 90, "gone.mp4").named("a video that does not exist", Role.QUOTE),
                watching("clip.mp4", 90).named("a video", Role.FAR_OVER),
                watching("talk.webm", 300).named("a longer one in another format"),
            ],
        )
    ],
)
