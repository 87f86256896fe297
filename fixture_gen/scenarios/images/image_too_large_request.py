from ...measures.pictures import Images
from ...scenario import Format, Role, Scenario
from ...script import DONE, Fail
from ..shared.vision import BUSY, OTHER, SMALL, load, one_loaded, seeing

TOO_LARGE = "Request Entity Too Large"
BOTH = [SMALL, OTHER]
ARRIVED = [Images([SMALL])]

SCENARIO = Scenario(
    "image-too-large-request",
    [
        Format(
            "chat",
            extra=[
                one_loaded(),
                seeing([SMALL], [load(SMALL), Fail(413, TOO_LARGE), DONE], ARRIVED, exact=False).named(
                    "HTTP 413 after a load", Role.FAR_OVER
                ),
                seeing([SMALL], [load(SMALL, question=TOO_LARGE), BUSY, DONE], ARRIVED).named(
                    "a retry of a question that quotes the error", Role.QUOTE
                ),
                seeing(BOTH, [load(SMALL), load(OTHER), Fail(413, TOO_LARGE), DONE], [Images(BOTH)], exact=False).named(
                    "HTTP 413 after two steps that load"
                ),
            ],
        )
    ],
)
