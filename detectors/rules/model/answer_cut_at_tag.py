from collections.abc import Iterator

from ...findings import Cut, Told, share
from ...rule import Rule, on
from ...tracking.trackers.exchanges import AnswerCutAtTag


def detect(answer: AnswerCutAtTag) -> Iterator[Cut]:
    yield Cut(answer.kept, len(answer.reply), "chars", text=answer.reply[answer.start :])


RULE = Rule(
    id="answer-cut-at-tag",
    title="An answer that quotes a reasoning tag loses what follows",
    topic="model",
    told=Told.NOBODY,
    emitter="run_agent.py; later agent/agent_runtime_helpers.py",
    happens="Hermes removes a model's inline reasoning from its answer. It takes a line that starts with `<think>` or "
    "a like tag for the start of such reasoning, also inside a code block, and deletes all from there to the closing "
    "tag or the end.",
    fix="`/limits last` shows the rest, for as long as Hermes is running.",
    gaps="Only a turn's last reply is examined. A quoted pair of tags counts only where it is set as code. On the "
    "oldest build, which does not give the reply's text, it is a `possible` finding of `tool-markup-stripped`.",
    checks=[on(AnswerCutAtTag, detect)],
    tell=lambda cut: f"you got {share(cut)} of the answer; Hermes took a tag in it for the start of reasoning",
)
