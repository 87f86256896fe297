"""Makes events of what a compaction has left in stored messages, where no hook saw it happen."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..base.values import NUMBER, number, string
from ..detectors.parsing.compaction_marks import summary_in
from ..detectors.parsing.messages import Step, arguments_of, row_text, subject_of
from ..detectors.parsing.results.skills import marks_as_lost, skill_asked_for, skills_said_to_be_lost
from ..detectors.tracking.outline import EMPTIED, Call, form_of_row
from ..detectors.tracking.trackers.compactions import Compacted, Emptied
from ..detectors.tracking.trackers.skills import SkillLost
from .stored import Message

SIZE = re.compile(rf"({NUMBER}) chars")
LONGEST_STUB = 2_000


class Traces:
    """One for each session."""

    def __init__(self) -> None:
        self._summaries: set[int] = set()  # a later compaction may copy one
        self._retired: dict[str, str] = {}  # by skill, the call that loaded it, if its row is no longer sent
        self._lost: set[str] = set()  # skills

    def events_in(self, marked: Sequence[Message], steps: Sequence[Step]) -> Iterator[Any]:
        """`marked` has a turn's messages that open with a bracket, and its loads of skills."""
        calls = {call_id: function for step in steps for call_id, function in step.calls().items()}
        for message in marked:
            if message.get("role") == "tool":
                yield from self._of_a_row(message, calls.get(string(message.get("tool_call_id")), {}))
            elif (summary := summary_in(message)) and hash(summary) not in self._summaries:
                self._summaries.add(hash(summary))
                yield Compacted(summary, (), (), ())
                named = skills_said_to_be_lost(message)
                for name in sorted({*self._retired, *named} - self._lost):
                    yield self._lose(name, None, self._retired.get(name, ""), is_marked=name in named)

    def _of_a_row(self, row: Message, function: Message) -> Iterator[Any]:
        text, tool, call_id = row_text(row), string(row.get("tool_name")), string(row.get("tool_call_id"))
        arguments, form = arguments_of(function), form_of_row(text)
        skill = skill_asked_for(tool, arguments)
        # A tool's own plain text may open with some other word in brackets.
        if form in EMPTIED and len(text) <= LONGEST_STUB and text.startswith((f"[{tool}", "[Old tool output")):
            chars = number(size[1]) if (size := SIZE.search(text)) else None
            if skill and skill not in self._lost:
                yield self._lose(skill, chars, call_id, is_marked=marks_as_lost(row, skill))
            elif not skill:
                yield Compacted("", (), [Emptied(call_id, Call(tool, subject_of(arguments)), chars, form, ())], ())
        elif skill and '"content"' in text:
            self._lost.discard(skill)
            self._retired.pop(skill, None)
            self._retired |= {} if row.get("in_context", True) else {skill: call_id}

    def _lose(self, name: str, chars: int | None, call_id: str, *, is_marked: bool) -> SkillLost:
        self._lost.add(name)
        return SkillLost(name, chars, call_id, bool(call_id), is_marked)
