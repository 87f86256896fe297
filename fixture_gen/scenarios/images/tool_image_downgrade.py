from ...measures.pictures import Images
from ...scenario import Format, Role, Scenario
from ...script import DONE, Fail
from ..shared.vision import OTHER, SMALL, load, one_loaded, seeing

QUOTED = "Image attached natively for the main model (0.1 KB). Answer using built-in vision."
REJECTION = Fail(400, "tool message content must be a string")


SCENARIO = Scenario(
    "tool-image-downgrade",
    [
        Format(
            "chat",
            extra=[
                one_loaded(),
                seeing(
                    [SMALL, OTHER],
                    [load(SMALL), REJECTION, load(OTHER)],
                    [Images([OTHER], call=2), Images([SMALL], request=2)],
                    exact=False,
                ).named("a load before a rejection and a load after it", Role.FAR_OVER),
                seeing([SMALL], [load(SMALL, question=QUOTED)], [Images([SMALL], call=1)]).named(
                    "a question that quotes the stand-in text", Role.QUOTE
                ),
                seeing(
                    [SMALL, OTHER], [load(SMALL, OTHER), REJECTION, DONE], [Images([SMALL, OTHER])], exact=False
                ).named("two loads in the step that is rejected"),
            ],
        )
    ],
)
