from ....inputs.dye import Joined, Text
from ....measures.skill_index import Descriptions
from ....scenario import Case, Role, Scenario
from ....script import DONE
from ...shared.rules_files import on_each_wire


def described(*texts: Text) -> Case:
    home = {
        f"skills/{text.colour}/SKILL.md": Joined((f"---\nname: {text.colour}\ndescription: ", text, "\n---\nSteps.\n"))
        for text in texts
    }
    return Case("", [DONE], [Descriptions(texts)], home=home, toolsets=("skills",))


SHORT = Text(60, "sky", per_line=0)

SCENARIO = Scenario(
    "skill-description-clip",
    on_each_wire(
        described(SHORT).named("60 chars"),
        described(SHORT, Text(61, "tan", per_line=0), Text(240, per_line=0)).named("60, 61 and 240 chars"),
        [
            described(Text(52, per_line=0, after="...")).named("one that ends in dots", Role.QUOTE),
            described(Text(900, per_line=0, separator="é")).named("one of 900 chars, with accents"),
        ],
    ),
)
