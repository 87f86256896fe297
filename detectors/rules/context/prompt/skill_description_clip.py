import re
from collections.abc import Iterator

from .....base.labels import printable
from .....host.machine import Machine
from ....findings import Cut, Told
from ....rule import Rule, never, on
from ....tracking.trackers.prompts import PromptChanged
from ...shared.prompts import PROMPT_GAP

KEPT = 57
ENTRY = re.compile(rf"^  ([^\s:][^:\n]{{0,200}}):|^ +- ([^\s]{{1,200}}): ([^\n]{{{KEPT}}})\.\.\.$", re.MULTILINE)
DESCRIPTION = re.compile(r"^description:[ \t]*(?:[>|][+-]?\n)?(.*(?:\n[ \t].*)*)", re.MULTILINE)
MOST_NAMED, LONGEST_QUOTE, FRONT_MATTER_BYTES = 3, 60, 8_000


def detect(event: PromptChanged) -> Iterator[Cut]:
    index, closed, _rest = event.prompt.partition("<available_skills>\n")[2].partition("</available_skills>")
    clipped, category = [], ""
    for heading, name, shown in ENTRY.findall(index) if closed else ():
        category = heading or category
        clipped += [(category, name, shown)] if name else []
    if clipped:
        # One finding for the whole index: many of the skills that Hermes ships are clipped, in every session.
        shipped = "\n" + (event.machine.read(f"{event.machine.home()}/skills/.bundled_manifest", 100_000) or "")
        clipped.sort(key=lambda skill: f"\n{skill[1]}:" in shipped)
        detail = "; ".join(_what_went(event.machine, *skill) for skill in clipped[:MOST_NAMED])
        yield Cut(None, len(clipped), "descriptions", subject=", ".join(name for _, name, _ in clipped), detail=detail)


def _what_went(machine: Machine, category: str, name: str, shown: str) -> str:
    for folder in (f"{category}/{name}", name):
        found = DESCRIPTION.search(machine.read(f"{machine.home()}/skills/{folder}/SKILL.md", FRONT_MATTER_BYTES) or "")
        whole, start = " ".join(found[1].split()).strip("'\"") if found else "", " ".join(shown.split())
        if whole.startswith(start):
            return f"{name} lost “…{printable(whole[len(start) :], LONGEST_QUOTE)}”"
    return f"{name} stops after “{shown[-20:]}”"


def tell(cut: Cut) -> str:
    which = "this skill's description" if cut.total == 1 else f"{cut.total:,} skills' descriptions"
    return f"the skill index shows only the first {KEPT} chars of {which}"


RULE = Rule(
    id="skill-description-clip",
    aliases=["skill-index-description-clip-and-hiding"],
    title="The skill index shows only the start of each description",
    topic="context",
    told=Told.MODEL,
    emitter="agent/skill_utils.py",
    happens="The model chooses skills from an index in which each long description is cut after a few words, so "
    "what it says later about when to use the skill is never seen. A skill for another platform, or one whose tools "
    "are missing, is left out of the index unmarked.",
    fix="say when to use the skill in the first 57 characters of its description.",
    gaps=f"{PROMPT_GAP} Skills that are left out are not detected. A description of exactly 60 characters that ends "
    "in three dots passes for a clipped one.",
    checks=[on(PromptChanged, detect, once=True)],
    tell=tell,
    deserves_card=never,
)
