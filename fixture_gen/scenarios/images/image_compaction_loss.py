from dataclasses import replace

from ...inputs.dye import Text
from ...inputs.images import Png
from ...measures.pictures import Images
from ...scenario import Format, Role, Scenario
from ...script import DONE, Ask, Reply
from ..shared.vision import HEADERS_ONLY, SMALL, attach, load, one_loaded, seeing, seen_over
from ..shared.wires import on_every_wire

QUOTED = "[CONTEXT COMPACTION — REFERENCE ONLY]\n[Attached image — stripped after compression]\n[screenshot removed to save context]"
IMAGES = ATTACHED, FIRST, SECOND, NEWEST = [Png(50 + number) for number in range(4)]
SHORT_TAIL = {"compression.protect_last_n": 2, "compression.target_ratio": 0.1}
# It holds the date, and is no part of this limit.
SUMMARY_PROMPT = (r"(?s)\AYou are a summarization agent.*", "(the request for a summary)")
# The opening exchange is never summarised, and the long replies push the images out of the tail that is kept.
SCRIPT = [
    DONE,
    Ask(),
    DONE,
    attach(ATTACHED),
    load(FIRST, SECOND),
    Reply(Text(60_000)),
    Ask(),
    Reply(Text(60_000, "tan")),
    Ask(),
    replace(load(NEWEST), prompt_tokens=190_000),
]
FEWER = [ATTACHED, FIRST, NEWEST]
ONLY_ATTACHED = [*SCRIPT[:3], attach(ATTACHED, FIRST), *SCRIPT[5:]]

SCENARIO = Scenario(
    "image-compaction-loss",
    on_every_wire(
        Format(
            "history",
            extra=[
                one_loaded(),
                seeing(
                    IMAGES, SCRIPT, [Images(IMAGES)], config=SHORT_TAIL, scrub=(*HEADERS_ONLY, SUMMARY_PROMPT)
                ).named("four images and a full window", Role.FAR_OVER),
                seeing([SMALL], [attach(SMALL), DONE, Ask(QUOTED), DONE], [Images([SMALL])]).named(
                    "a message that quotes a summary", Role.QUOTE
                ),
                seeing(
                    FEWER, ONLY_ATTACHED, [Images(FEWER)], config=SHORT_TAIL, scrub=(*HEADERS_ONLY, SUMMARY_PROMPT)
                ).named("two images attached to one message"),
            ],
        ),
        seen_over,
    ),
)
