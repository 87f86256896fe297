import re
from collections.abc import Iterator

from .....base.values import string
from ....events import Row
from ....findings import Cut, Told
from ....rule import Rule, never, on_row

STUB = re.compile(r"\[hermes note: this result is byte-identical to the (\S{1,200}) result earlier this turn")


def detect(row: Row) -> Iterator[Cut]:
    if (stub := STUB.match(row.text)) and stub[1] == row.tool and not row.intact:
        notes = row.text.partition("\n\n")[0].split("\n")
        if row.hooked or all(line.startswith("[") for line in notes):  # else a result that only starts with a copy
            yield Cut(0, len(string(row.result.raw)) if row.hooked else None, "chars")


RULE = Rule(
    id="identical-result-stub",
    title="A repeated, identical result is replaced by a pointer",
    topic="tools",
    told=Told.MODEL,
    emitter="agent/tool_guardrails.py",
    happens="When a call is repeated at once and returns the same text, the tool still runs, but the model gets a note "
    "that points to the first result. Nothing is missing while that result is in the context.",
    fix="if the first result has been compacted away, ask the agent to repeat the call in a new turn.",
    gaps="In stored history the size is unknown, and a plain-text result that is nothing but a copy of the note passes "
    "for one.",
    no_distinct_limit="It loses nothing that the model lacks.",
    checks=[on_row(detect)],
    tell=lambda cut: "the model got a pointer to an identical earlier result",
    deserves_card=never,
    replaces_result=True,
)
