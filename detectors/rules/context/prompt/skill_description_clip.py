import re
from collections.abc import Iterator

from ....findings import Cut, Told
from ....rule import Rule, never, on
from ....tracking.trackers.prompts import PromptChanged
from ...shared.prompts import PROMPT_GAP

KEPT = 57
CLIPPED = re.compile(rf"^ +- ([^\s]{{1,200}}): [^\n]{{{KEPT}}}\.\.\.$", re.MULTILINE)


def detect(event: PromptChanged) -> Iterator[Cut]:
    index, closed, _rest = event.prompt.partition("<available_skills>\n")[2].partition("</available_skills>")
    if closed and (names := CLIPPED.findall(index)):
        # One finding for the whole index: many of the skills that Hermes ships are clipped, in every session.
        yield Cut(None, len(names), "descriptions", subject=", ".join(names))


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
    tell=lambda cut: f"the skill index shows only the first {KEPT} chars of {cut.total:,} of its descriptions",
    deserves_card=never,
)
