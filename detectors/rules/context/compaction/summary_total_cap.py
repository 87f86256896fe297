import re
from collections.abc import Iterator

from .....base.values import NUMBER, number
from ....findings import Cut, Told, share
from ....rule import Rule, on
from ....tracking.trackers.exchanges import SummaryAskedFor

CAP = 160_000
ELISION = re.compile(
    rf"\n\n\.\.\.\[(?:records [0-9,-]{{1,30}}: |summary input truncated: omitted )({NUMBER}) chars [^\n]+\n\n"
)


def detect(request: SummaryAskedFor) -> Iterator[Cut]:
    if len(request.text) > CAP // 2 and (left_out := sum(map(number, ELISION.findall(request.text)))):
        seen = min(len(request.text), CAP)  # the sample fills the cap, and the rest is instructions
        yield Cut(seen, seen + left_out, "chars")


RULE = Rule(
    id="summary-total-cap",
    title="The summariser reads only a sample of a very long conversation",
    topic="context",
    told=Told.NOBODY,
    emitter="agent/context_compressor.py",
    happens="The summariser's input is capped at 160,000 characters. Beyond that it gets the two ends or, on newer "
    "builds, evenly spaced runs of messages. Nothing in the rest can reach the summary.",
    fix="say again what must hold, and compact earlier with /compress or start a new session for each task.",
    gaps="It needs the hook that shows the summariser's request, which only newer builds have. A long conversation "
    "that quotes Hermes's notice passes for one that was cut.",
    checks=[on(SummaryAskedFor, detect)],
    tell=lambda cut: f"the summary of this compaction rests on only {share(cut)} of what it replaced",
)
