from ....inputs.images import Png
from ....measures.pictures import Images
from ....scenario import Format, Role, Scenario
from ...shared.vision import BLIND_MODEL, SMALL, load, one_loaded, seeing

QUOTED = '{\n  "success": true,\n  "analysis": "A black strip."\n}'
TALL = Png(300, 900)
ARRIVAL = [Images([SMALL], call=1)]

SCENARIO = Scenario(
    "image-helper-description",
    [
        Format(
            "vision_analyze",
            extra=[
                one_loaded(),
                seeing([SMALL], [load(SMALL)], ARRIVAL, config=BLIND_MODEL).named("a text-only model", Role.FAR_OVER),
                seeing([SMALL], [load(SMALL, question=QUOTED)], ARRIVAL).named(
                    "a question that quotes a description", Role.QUOTE
                ),
                seeing(
                    [SMALL, TALL],
                    [load(SMALL), load(TALL, question="What does it say?")],
                    [*ARRIVAL, Images([TALL], call=2)],
                    config=BLIND_MODEL,
                ).named("two images, one after the other"),
            ],
        )
    ],
)
