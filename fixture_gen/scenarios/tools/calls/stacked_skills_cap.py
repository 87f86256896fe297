from ....inputs.dye import Dye
from ....measures.count import Count
from ....scenario import Case, Format, Role, Scenario
from ....script import DONE, Ask, Step

NAMES = ("one", "two", "three", "four", "five", "six", "seven", "eight")


def naming(count: int, words: str = "Go on.", category: str = "") -> Case:
    dye = Dye(count)
    home = {
        f"skills/{category}{name}/SKILL.md": f"---\nname: {name}\ndescription: A skill.\n---\n{token}\n"
        for name, token in zip(NAMES, dye.tokens(), strict=False)
    }
    script: list[Step] = [Ask("invoked", {"typed": " ".join([*(f"/{name}" for name in NAMES[:count]), words])}), DONE]
    measure = Count(dye, ["end"], "skills", call=None)
    return Case("", script, [measure], home=home, toolsets=("probe",), driver="skill_commands", exact=False)


SCENARIO = Scenario(
    "stacked-skills-cap",
    [
        Format(
            "slash commands",
            extra=[
                naming(1).named("one skill", Role.WITNESS),
                naming(1, "/tmp is full.").named("one skill, and then a path", Role.QUOTE),
                naming(8).named("eight skills", Role.FAR_OVER),
                naming(6, "", "work/").named("six skills of one category, and no other words"),
            ],
        )
    ],
    direct_call="a front end expands the commands before the turn begins, so the functions that they all use are "
    "called, and a real turn gets the message that those return",
)
