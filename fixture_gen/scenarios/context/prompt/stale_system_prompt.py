from ....rig.sandbox import HOME, WORK
from ....scenario import Role, Scenario
from ...shared.edits import edited
from ...shared.rules_files import RULES, on_each_wire

PATH = f"{WORK}/{RULES}"

SCENARIO = Scenario(
    "stale-system-prompt",
    on_each_wire(
        edited(PATH, "\n", "lines", at_first=6).named("saved again as it was"),
        edited(PATH, "\n", "lines", at_first=4).named("two lines added"),
        [
            edited(f"{HOME}/SOUL.md", "\n", "lines", at_first=4).named("the persona file"),
            edited(PATH, "\n", "lines", at_first=6, then="  \n\n").named("only white space added", Role.QUOTE),
        ],
    ),
)
