from collections.abc import Iterator

from ...findings import Cut, Told
from ...rule import Rule, on
from ...tracking.trackers.exchanges import AnswerShrank

SLACK = 60  # trimmed white space, and the tags around inline reasoning


def detect(answer: AnswerShrank) -> Iterator[Cut]:
    # Where the reply's own text came with a hook, it confirms or rules out what the lengths suggest.
    if answer.had_markup:
        yield Cut(0, answer.chars, "chars")
    elif answer.had_markup is None and (missing := answer.chars - answer.reasoning_chars) > SLACK:
        yield Cut(0, missing, "chars", certain=False)


RULE = Rule(
    id="tool-markup-stripped",
    aliases=["text-tool-call-markup-stripped"],
    title="A tool call written as text is removed, and never runs",
    topic="model",
    told=Told.NOBODY,
    emitter="agent/agent_runtime_helpers.py",
    happens="A model or server without working tool calls writes them into its reply as tagged text. Hermes deletes "
    "such blocks from the answer and from the conversation, runs nothing, and ends the turn.",
    fix="switch on tool-call parsing in the model's server, or pick a model that can call tools with /model.",
    gaps="Only a turn's last reply is examined. The size includes any inline reasoning. The oldest build gives only "
    "the reply's length, so there the finding is `possible`, and other removed text can also cause it.",
    checks=[on(AnswerShrank, detect)],
    tell=lambda cut: (
        f"the model {'wrote' if cut.certain else 'may have written'} a tool call as text, "
        f"and Hermes removed {cut.total:,} chars of the reply without running anything"
    ),
    deserves_card=lambda cut: cut.certain,
)
