from ....inputs.dye import Joined, Text
from ....measures.count import Count
from ....rig.probe import TOOLSET
from ....scenario import Case, Format, Role, Scenario
from ....script import call


def failing(chars: int, ending: str = "", separator: str = " ") -> Case:
    text = Text(chars, per_line=0, separator=separator, after=ending)
    files = {"result": Joined(('{"error": "', text, '"}'))}
    measures = [Count(text, ["end"], total_knowable=False)]
    return Case("", [call("probe_read", path="result")], measures, files=files, toolsets=[TOOLSET])


SCENARIO = Scenario(
    "error-text-clip",
    [
        Format(
            "marker",
            extra=[
                failing(300).named("a short error", Role.WITNESS),
                failing(2_048, "… [truncated]").named("an error at the cap that ends in the marker", Role.QUOTE),
                failing(8_192).named("8,192 chars", Role.FAR_OVER),
                failing(2_300, separator="語").named("a little over the cap, with wide characters"),
            ],
        )
    ],
)
