from collections.abc import Iterator

from ....findings import Cut, Told
from ....rule import Rule, on
from ....tracking.witnesses.losses import SummaryNotSent


def detect(summary: SummaryNotSent) -> Iterator[Cut]:
    yield Cut(0, 1, "summaries")


RULE = Rule(
    id="summary-not-sent",
    title="A compaction's summary never reaches the model",
    topic="context",
    told=Told.NOBODY,
    emitter="agent/codex_responses_adapter.py",
    happens="A compaction can join its summary to one of the model's own messages. On the Responses wire Hermes sends "
    "that message as the provider first returned it, without the summary. The model then has neither the earlier "
    "messages nor their summary.",
    fix="say again what the model must know of the earlier conversation, or start a new session.",
    gaps="It needs a request hook that carries the messages.",
    checks=[on(SummaryNotSent, detect)],
    tell=lambda cut: "a compaction removed earlier messages, and their summary is missing from the request",
)
