from collections.abc import Sequence
from dataclasses import replace

from ...inputs.images import Png
from ...measures.pictures import SomeImages
from ...rig.sandbox import HOME
from ...scenario import Case, Format, Role, Scenario
from ...script import call
from ..shared.mcp import SERVER, TOOL, TOOLSET
from ..shared.vision import HEADERS_ONLY, seeing

QUOTE = f"MEDIA:{HOME}/cache/images/img_0123456789ab.png"
IMAGE_NAME = (r"img_[0-9a-f]{12}", "img_000000000000")


def serving(images: Sequence[Png], words: str) -> Case:
    script = [call(TOOL, path="words", images=[image.name for image in images])]
    case = seeing(images, script, [SomeImages(images, call=1)], config=SERVER, toolsets=[TOOLSET], driver="with_mcp")
    return replace(case, files={**case.files, "words": words}, scrub=[*HEADERS_ONLY, IMAGE_NAME])


def pictures(count: int) -> Case:
    return serving([Png(40 + number) for number in range(count)], "Pictures.")


SCENARIO = Scenario(
    "mcp-image-cap",
    [
        Format(
            "stdio server",
            extra=[
                serving([], "No picture.").named("words alone", Role.WITNESS),
                serving([Png(40)], QUOTE).named("words that quote a path", Role.QUOTE),
                pictures(4).named("4 images"),
                pictures(16).named("16 images", Role.FAR_OVER),
                serving([Png(8, 90 + number) for number in range(5)], "Five\ntall\nones.").named("5 tall images"),
            ],
        )
    ],
    packages=["mcp"],
)
