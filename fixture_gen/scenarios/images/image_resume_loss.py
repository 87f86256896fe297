from ...measures.pictures import Images
from ...scenario import Format, Role, Scenario
from ...script import DONE, Ask
from ..shared.vision import OTHER, SMALL, attach, load, seeing

BOTH = [SMALL, OTHER]
RESUME = Ask(options={"resume": True})

SCENARIO = Scenario(
    "image-resume-loss",
    [
        Format(
            "session store",
            extra=[
                seeing(BOTH, [attach(SMALL), load(OTHER), Ask(), DONE], [Images(BOTH)], stored=True).named(
                    "a second turn without a break", Role.WITNESS
                ),
                seeing(
                    BOTH, [attach(SMALL), load(OTHER), RESUME, DONE, Ask(), DONE], [Images(BOTH)], stored=True
                ).named("an attached and a loaded image, then a resume", Role.FAR_OVER),
                seeing([], [Ask("It printed:\n[screenshot]"), DONE, RESUME, DONE], [Images([])], stored=True).named(
                    "a resumed message that quotes the placeholder", Role.QUOTE
                ),
            ],
        )
    ],
)
