from collections.abc import Mapping

from ....inputs.dye import Text
from ....measures.count import Count
from ....rig.probe import TOOLSET
from ....scenario import Case, Format, Role, Scenario
from ....script import Ask, Reply, Step, call
from ...shared.compaction import conversation, glance, two_turns
from ...shared.wires import on_every_wire

SIGNS = (
    "\n## Pruned Skills\n[SKILL_PRUNED: content lost in compression; reload with skill_view(name='large')]\n"
    "[Skills pruned during compression — reload before acting on these tasks]\nskill_view(name='other')\n"
)


def skill(name: str, chars: int, colour: str, after: str = "") -> Text:
    return Text(chars, colour, before=f"---\nname: {name}\ndescription: A skill.\n---\n", after=after)


def loading(script: list[Step], skills: Mapping[str, Text], calls: Mapping[str, int], request: int = -1) -> Case:
    measures = [Count(skills[name], ["all"], call=number, request=request) for name, number in calls.items()]
    home = {f"skills/{name}/SKILL.md": text for name, text in skills.items()}
    return conversation(script, measures, home=home, toolsets=("skills", "todo", TOOLSET))


def view(name: str) -> Reply:
    return call("skill_view", name=name)


SKILLS = {"large": skill("large", 11_000, "red"), "small": skill("small", 3_000, "tan")}
QUOTING = {"large": skill("large", 2_000, "red", SIGNS)}
TASK = call("todo", todos=[{"id": "1", "content": "Follow the skill.", "status": "pending"}])
# Newer builds do not stub a skill that was loaded in the last ten messages.
STUBBED = two_turns(view("large"), beside=[view("small"), *(glance(number) for number in range(3, 6))])
RELOADED = [*two_turns(TASK, beside=[view("large")]), view("large")]

SCENARIO = Scenario(
    "skill-pruned",
    on_every_wire(
        Format(
            "a loaded skill",
            extra=[
                loading([view("large")], SKILLS, {"large": 1}).named("no compaction", Role.WITNESS),
                loading(STUBBED, SKILLS, {"large": 1, "small": 3}).named("one stubbed, one summarised", Role.FAR_OVER),
                loading(RELOADED, SKILLS, {"large": 3}, request=-2).named("lost with a task open, then reloaded"),
                loading([Ask(SIGNS), view("large")], QUOTING, {"large": 1}).named("the signs, quoted", Role.QUOTE),
            ],
        )
    ),
    optional_tools=["todo"],
)
