import re
from collections.abc import Iterator

from .....host.machine import Machine
from ....findings import Cut, Told
from ....rule import Rule, on
from ....tracking.trackers.exchanges import TurnBegan
from ....tracking.view.lacks import Missing
from ....tracking.view.sources import Kind, Name

INVOKED = re.compile(r'\[(?:IMPORTANT|SYSTEM): The user has invoked the "([^"\n]{1,1000})" (stacked )?skill')
# The rest of what was typed comes before a stack's skills, and after a single one.
LEFT_OVER = re.compile(r"\n(?:User instruction|The user has provided the following [^:\n]{1,60}): ([^\n]*)")
COMMANDS = re.compile(r"(?:/[\w-]{1,100}(?: +|\Z)){0,50}")
MOST_CATEGORIES = 200


def detect(event: TurnBegan) -> Iterator[Cut]:
    if not (invoked := INVOKED.match(event.message)) or not (rests := LEFT_OVER.findall(event.message)):
        return
    loaded = invoked[1].replace("/", "").split() if invoked[2] else [invoked[1]]
    typed = COMMANDS.match(rests[0 if invoked[2] else -1])
    names = [name for name in (typed[0] if typed else "").replace("/", "").split() if name not in loaded]
    if left_out := [name for name in dict.fromkeys(names) if _is_a_skill(name, event.machine)]:
        lacks = [Missing(Name(Kind.SKILL, name)) for name in left_out]
        yield Cut(len(loaded), len(loaded) + len(left_out), "skills", subject=", ".join(left_out), lacks=lacks)


def _is_a_skill(name: str, machine: Machine) -> bool:
    root = f"{machine.home()}/skills"
    categories = ["", *(f"/{each}" for each in list(machine.entries(root))[:MOST_CATEGORIES])]
    return any(machine.read(f"{root}{category}/{name}/SKILL.md", 1) for category in categories)


RULE = Rule(
    id="stacked-skills-cap",
    aliases=["stacked-slash-skills-cap-5"],
    title="One message can load only so many skills",
    topic="tools",
    told=Told.NOBODY,
    emitter="agent/skill_commands.py",
    happens="Of several `/skill` commands at the start of a message the first five are loaded, or on older builds the "
    "first. The rest stay in the message as plain words.",
    fix="load the others in a second message.",
    gaps="A skill is known by a folder of its name under the profile's own `skills`, so one from elsewhere is missed.",
    checks=[on(TurnBegan, detect)],
    tell=lambda cut: f"not loaded: Hermes took only {cut.seen} of the {cut.total} skills that your message names",
)
