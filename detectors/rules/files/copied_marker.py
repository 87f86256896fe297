from collections.abc import Iterator

from ...findings import Cut, Told
from ...parsing.results.reads import path_of
from ...rule import RestIs, Rule, on
from ...tracking.trackers.compactions import MarkerWritten
from ...tracking.view.lacks import Unfinished
from ...tracking.view.pieces import write_of


def detect(event: MarkerWritten) -> Iterator[Cut]:
    lacks = [Unfinished(write_of(event.result))]
    yield Cut(event.chars, None, "chars", certain=False, subject=path_of(event.result), lacks=lacks)


RULE = Rule(
    id="copied-marker",
    title="The model copies a compaction's marker into a file",
    topic="files",
    told=Told.NOBODY,
    emitter="agent/context_compressor.py",
    happens="After a compaction the model reads its own earlier calls with their arguments cut short. If it copies or "
    "imitates one, the file gets the start of the text and then the marker.",
    fix="look at the end of the file, and have the agent write it again in full.",
    gaps="A file may be meant to end so, which makes this only ever `possible`. A marker in the middle of the text, "
    "or written by a command, is missed. So is one copied in the turn of the compaction, on builds whose request hook "
    "carries no messages.",
    checks=[on(MarkerWritten, detect)],
    tell=lambda cut: f"the text that was written may be cut short: it ends in a marker after {cut.seen:,} chars",
    note=lambda cut: (
        "The text just written ends in a truncation marker like those that compaction left in your earlier calls. "
        "Unless that was meant, write it again in full."
    ),
    rest=lambda finding: f"{finding.cut.subject} ends in a truncation marker. Write it again in full.",
    rest_is=RestIs.TASK,
)
