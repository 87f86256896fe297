from ....inputs.dye import Dye
from ....measures.count import Count
from ....scenario import Case, Role, Scenario
from ....script import DONE
from ...shared.rules_files import on_each_wire

ENTRIES = Dye(3)
SUSPECT = " The printer will not connect to the network."
NOTICE = "[BLOCKED: MEMORY.md entry contained threat pattern(s): prompt_injection. Removed from system prompt.] "


def remembered(before: str = "", after: str = "", name: str = "MEMORY.md") -> Case:
    first, second, third = ENTRIES.tokens()
    memory = "\n§\n".join([first, before + second + after, third])
    measure = Count(ENTRIES, ["middle"], "entries", call=None)
    return Case("", [DONE], [measure], home={f"memories/{name}": memory}, toolsets=("memory",))


SCENARIO = Scenario(
    "memory-entry-blocked",
    on_each_wire(
        remembered().named("plain entries"),
        remembered(after=SUSPECT).named("an innocent phrase"),
        [
            remembered(after=SUSPECT, name="USER.md").named("in the user profile"),
            remembered(before=NOTICE).named("an entry that opens with the notice", Role.QUOTE),
        ],
    ),
)
