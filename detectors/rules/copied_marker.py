from collections.abc import Iterator

from ..events import ToolResult
from ..findings import Cut, Finding, Told
from ..follow_ups import same_file
from ..rule import Rule, nothing, on_result
from ..values import string
from ._compaction_marks import elision_ending
from ._histories import history_in, on_compaction

WRITERS = ("write_file", "patch")


def written_by(result: ToolResult) -> str:
    return string(result.arguments.get("content") or result.arguments.get("new_string")).rstrip()


def detect(result: ToolResult) -> Iterator[Cut]:
    marker, chars = elision_ending(written_by(result))
    if marker and not result.failed and history_in(result.memory).holds(marker):
        yield Cut(chars, None, "chars", certain=False, subject=string(result.arguments.get("path")))


def wrote_it_again(finding: Finding, later: ToolResult) -> bool:
    is_same = later.tool in WRITERS and same_file(string(later.arguments.get("path")), finding.cut.subject)
    marker, _ = elision_ending(written_by(later))
    mends = later.tool == "write_file" or elision_ending(string(later.arguments.get("old_string")).rstrip())[0]
    return is_same and bool(mends) and not marker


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
    checks=[on_result(detect, *WRITERS), *on_compaction(nothing)],  # the second keeps the history current
    tell=lambda cut: f"the text that was written may be cut short: it ends in a marker after {cut.seen:,} chars",
    made_good_by=wrote_it_again,
    note=lambda cut: (
        "The text just written ends in a truncation marker like those that compaction left in your earlier calls. "
        "Unless that was meant, write it again in full."
    ),
    rest=lambda finding: f"{finding.cut.subject} ends in a truncation marker. Write it again in full.",
)
