from ...inputs.images import Png
from ...measures.pictures import Images
from ...scenario import Format, Role, Scenario
from ...script import DONE, Ask
from ..shared.vision import OTHER, SMALL, attach, load, seeing, seen_over
from ..shared.wires import on_every_wire

BOTH = [SMALL, OTHER]
THREE = [Png(8, 60 + number) for number in range(3)]
RESUME = Ask(options={"resume": True})

SCENARIO = Scenario(
    "image-resume-loss",
    on_every_wire(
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
                seeing(
                    THREE,
                    [attach(*THREE[:2]), DONE, attach(THREE[2]), DONE, RESUME, DONE],
                    [Images(THREE)],
                    stored=True,
                ).named("three images attached over two turns"),
            ],
        ),
        seen_over,
    ),
)
