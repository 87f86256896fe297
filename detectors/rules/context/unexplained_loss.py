from collections.abc import Iterator

from ...findings import Cut, Told, share
from ...rule import Rule, on
from ...tracking.witnesses.losses import LossWitnessed, Stage

WHERE = {
    Stage.SOURCE: "the rest is in the file, and not in the tool's result",
    Stage.ROW: "the tool returned the rest, and the conversation lacks it",
    Stage.HISTORY: "the rest left the conversation without a compaction",
    Stage.REQUEST: "the conversation has the rest, and the request lacks it",
    Stage.PROMPT: "the rest is not in the system prompt",
}


def detect(loss: LossWitnessed) -> Iterator[Cut]:
    yield Cut(
        loss.seen, loss.total, loss.unit, loss.certain, str(loss.stage), subject=loss.subject, lacks=loss.lacks,
        suspects=loss.suspects, tool=loss.tool, call_id=loss.call_id,
    )  # fmt: skip


def tell(cut: Cut) -> str:
    if cut.kind == Stage.LENGTH:
        return f"the model got {share(cut)}, which is as long as a cap, so there may be more"
    return f"the model {'has' if cut.certain else 'may have'} only {share(cut)}; {WHERE[Stage(cut.kind)]}"


def fix_for(cut: Cut) -> str:
    if cut.kind == Stage.PROMPT:
        return "ask the agent to read that file."
    return "ask the agent to fetch it again in smaller parts, or repeat what it must know."


RULE = Rule(
    id="unexplained-loss",
    title="Text is missing, and no other rule says why",
    topic="context",
    told=Told.UNKNOWN,
    emitter="any file, such as run_agent.py; its scenario plants the cuts",
    happens="A new build can cut in a new place, or reword the marker that a rule knows. So Offcuts also compares, "
    "without reading any marker, a result with its file, the conversation with the result, the conversation with its "
    "last state, the request with the conversation, and a new prompt with the rules files and memories. On a build "
    "without shipped evidence, a text that is as long as a cap is a `possible` loss.",
    fix="ask the agent to fetch it again in smaller parts. Please report the build, so that the limit gets a rule.",
    gaps="Only read_file, skill_view, a plain `cat` and the last file of a search have a source to compare with, up to "
    "1 MB. A loss of under 50 letters and digits is missed, as is one in a call's arguments, in a message with images, "
    "or after the last hook before the provider. Stored history has no witnesses.",
    no_distinct_limit="It stands for every limit that has no rule yet.",
    checks=[on(LossWitnessed, detect)],
    tell=tell,
    fix_for=fix_for,
)
