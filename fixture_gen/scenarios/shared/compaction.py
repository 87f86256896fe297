"""What the scenarios about compaction share. The scripted model brings one on by reporting a full context."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...inputs.dye import Text
from ...inputs.recipes import Input, Words
from ...measures import Measure
from ...rig.probe import TOOLSET
from ...scenario import WINDOW, Case
from ...script import Ask, Reply, Step, call, together

TAG = "[CONTEXT COMPACTION — REFERENCE ONLY]"
# Longer than all that a compaction keeps of the recent messages, so that whatever comes before it counts as old.
PADDING = Text(64_000, "pad")
SMALL_TAIL = {"model.context_length": 64_000, "compression.target_ratio": 0.1, "compression.protect_last_n": 3}
HERMES_PROSE = (
    (r"(?<=\[CONTEXT COMPACTION — REFERENCE ONLY\]) Earlier turns[^\n]+", " (preamble)"),
    (r"(?s)\AYou are a summarization agent.*?\nTURNS TO SUMMARIZE:\n", "(instructions)\n"),
    (r"(?s)\n\nUse this exact structure:.*", "\n\n(template)"),
    (r"(?s)\AYou are writing one segment.*?\nTRANSCRIPT SEGMENT:\n", "(instructions)\n"),
)


def glance(number: int, words: Words = "") -> Reply:
    """A step whose result is too small for any limit."""
    return replace(call("probe_read", path=f"note-{number}"), text=words)


def full(reply: Reply) -> Reply:
    return replace(reply, prompt_tokens=WINDOW - 10_000)


def two_turns(first: Reply, *, said: Words = PADDING, beside: Sequence[Reply] = ()) -> list[Step]:
    """`first` stays at the head, the step that says `said` is summarised, and the second turn is kept.

    The oldest builds show the conversation only between turns, so what is lost belongs to the first.
    """
    middle = replace(together(glance(1), *beside), text=said)
    return [Ask("Begin."), first, middle, Reply(Text(19, "end")), Ask("Carry on."), full(glance(2))]


def conversation(
    script: Sequence[Step], measures: Sequence[Measure], files: Mapping[str, Input] | None = None, **changes: Any
) -> Case:
    notes = {f"note-{number}": f"Note {number}." for number in range(10)}
    case = Case("", script, measures, files={**notes, **(files or {})}, config=SMALL_TAIL, scrub=HERMES_PROSE)
    return replace(case, **{"toolsets": (TOOLSET,), **changes})
