"""Images. Their dye is their size in pixels."""

from offcuts.conformance.testing import Found, call
from offcuts.fixture_gen.inputs.images import Png
from offcuts.fixture_gen.measures.pictures import sizes_in
from offcuts.fixture_gen.rig.sandbox import PYTHON, WORK
from offcuts.fixture_gen.scenarios.images.image_downscale import HEIGHT
from offcuts.fixture_gen.scenarios.shared.vision import OTHER, SMALL

from .recovery import HAS_ALL, QUESTION, UNKNOWN, Recovery, Truth, recorded

WIDTH, SIDE = 7_901, 1_500
EACH = r"Look at each of these with vision_analyze, and ask it my question: (?:\S+, ){{{}}}(\S+?)[,.](?:\s|$)"
AGAIN = r'Load these images again with vision_analyze[^"]+(?:"[^"]+", ){{{}}}"([^"]+)"'
IN_PARTS = rf"Look at (\S+) again in parts of at most ({SIDE}) pixels a side"
CROP = """from PIL import Image
path, side = open('asked').read().split()
image, side = Image.open(path), int(side)
for left in range(0, image.width, side):
    for top in range(0, image.height, side):
        box = left, top, min(left + side, image.width), min(top + side, image.height)
        image.crop(box).save(f'{left}-{top}.png')
"""
ONLY_WORDS = "The model got a helper's answer"


def pictured(*images):
    return Truth({(image.width, image.height) for image in images}, lambda request: set(sizes_in(request)))


def columns_at_full_size(request):
    return set(range(sum(width for width, height in sizes_in(request) if height == HEIGHT)))


def look(image, **more):
    return call("vision_analyze", image_url=image, question=QUESTION, **more)


def look_at(pattern, count):
    return [look(Found(pattern.format(at))) for at in range(count)]


def described(rule, name):
    """A model that cannot see never gets the pixels. They go to its helper again, now with a question."""
    return Recovery(rule, recorded(rule, name), pictured(SMALL, OTHER), look_at(EACH, 2), ONLY_WORDS, by_a_helper=True)


def kinds(_):
    wide = recorded("image-downscale", f"{WIDTH:,} px", tools=["terminal"], files={"crop.py": CROP})
    columns, lefts = Truth(set(range(WIDTH)), columns_at_full_size), range(0, WIDTH, SIDE)
    path, crop = Found(IN_PARTS, "{0[0]}"), [Found(IN_PARTS, "echo {0[0]} {0[1]} > asked"), f"{PYTHON} crop.py"]
    cropping = [call("terminal", command=each) for each in crop]
    return {
        "evicted images": Recovery(
            "image-eviction",
            recorded("image-eviction", "anthropic: 23 images"),
            pictured(*map(Png, range(100, 123))),
            look_at(AGAIN, 3),
            "The model now has the images",
            at_most=3,
        ),
        "a downscaled image, cropped with code": Recovery(
            "image-downscale",
            wide,
            columns,
            [*cropping, *(look(f"{WORK}/{left}-0.png") for left in lefts)],
            UNKNOWN,
            since=(0, 16),  # before that, only a file of over 15 MB is shrunk
        ),
        "a heavy image, cropped with code": Recovery(
            "image-downscale",
            recorded("image-downscale", "a file of 16 MB", tools=["terminal"], files={"crop.py": CROP}),
            pictured(*(Png(width, height) for width in (SIDE, 800) for height in (SIDE, 800))),
            [*cropping, *(look(f"{WORK}/{left}-{top}.png") for left in (0, SIDE) for top in (0, SIDE))],
            UNKNOWN,
            before=(0, 16),
        ),
        "a downscaled image, by regions": Recovery(
            "image-downscale",
            wide,
            columns,
            [look(path, region=[left, 0, min(left + SIDE, WIDTH), HEIGHT]) for left in lefts],
            "The model has now seen parts of the image more closely",
            since=(0, 20),
        ),
        "an MCP server's fifth image": Recovery(
            "mcp-image-cap",
            recorded("mcp-image-cap", "5 tall images", tools=["vision"]),
            pictured(Png(8, 94)),
            look_at(EACH, 1),
            HAS_ALL,
        ),
        "attachments that were described": described(
            "attached-image-described", "cli: two images for a text-only model"
        ),
        "attachments in the TUI": described("tui-image-as-text", "two images for a text-only model"),
    }
