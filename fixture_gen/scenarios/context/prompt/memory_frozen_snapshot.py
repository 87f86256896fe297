from ....rig.sandbox import HOME
from ....scenario import Case, Role, Scenario
from ...shared.edits import edited
from ...shared.rules_files import on_each_wire

BETWEEN = "\n§\n"


def remembering(at_first: int, then: str = "") -> Case:
    return edited(f"{HOME}/memories/MEMORY.md", BETWEEN, "entries", at_first=at_first, then=then)


SCENARIO = Scenario(
    "memory-frozen-snapshot",
    on_each_wire(
        remembering(6).named("saved again as it was"),
        remembering(4).named("two entries added"),
        [
            remembering(6, f"{BETWEEN}red000000").named("an entry saved twice", Role.QUOTE),
            edited(f"{HOME}/memories/USER.md", BETWEEN, "entries", at_first=1).named("five added to the profile"),
        ],
    ),
)
