from collections.abc import Iterator

from ....findings import Cut, Told
from ....rule import Rule, on
from ....tracking.trackers.skills import SkillLost
from ....tracking.view.lacks import Missing
from ....tracking.view.sources import Kind, Name


def detect(skill: SkillLost) -> Iterator[Cut]:
    lacks = [Missing(Name(Kind.SKILL, skill.name))]
    yield Cut(
        0,
        skill.chars,
        "chars",
        skill.certain,
        told=Told.MODEL if skill.is_marked else Told.NOBODY,
        subject=skill.name,
        lacks=lacks,
        tool="skill_view",
        call_id=skill.call_id,
    )


def tell(cut: Cut) -> str:
    size = f" ({cut.total:,} chars)" if cut.total else ""
    return f"a compaction {'took' if cut.certain else 'may have taken'} this skill's instructions{size} from the model"


RULE = Rule(
    id="skill-pruned",
    title="Compaction takes a loaded skill's instructions away",
    topic="context",
    told=Told.MODEL,
    emitter="agent/context_compressor.py",
    happens="A loaded skill is a tool result like any other, so a compaction stubs it or summarises it away. Newer "
    "builds leave the model a marker that asks for a reload, but only for larger skills. Older ones leave none. The "
    "user is not told which skills went.",
    fix="ask the agent to load the skill again, and then to check its open tasks against it.",
    gaps="A skill that came in by a slash command or was preloaded is not followed. Of a skill loaded before the "
    "plugin was watching, only Hermes's own signs tell: a stub, a marker in the summary or the reload header. The "
    "last two are `possible`, and name 20 skills at most, so their absence is no all-clear.",
    checks=[on(SkillLost, detect)],
    tell=tell,
    rest=lambda finding: f"Load the skill {finding.cut.subject} again, then check your open tasks against it.",
)
