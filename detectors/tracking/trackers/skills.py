"""Notices when the view loses a skill."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ....base.values import leading_object, string, text_in
from ...parsing.results.skills import marks_as_lost, skills_said_to_be_lost
from ..changes import Change
from ..outline import EMPTIED, Call
from ..view.pieces import CHARS, whole_text
from ..view.sources import Kind, Name, Part, Source
from .tracker import Payload, Tracker

MOST_SKILLS = 500


class SkillLost(NamedTuple):
    name: str
    chars: int | None  # not known of one that was loaded before we were watching
    call_id: str
    certain: bool
    is_marked: bool  # whether the model can read that it went


class SkillTracker(Tracker):
    def begin_session(self) -> None:
        self._newest: dict[str, Part] = {}  # each skill's last load that a hook has shown, or shown to be gone
        self._lost: set[Part] = set()

    def pre_api_request(self, payload: Payload, change: Change | None, *, at_the_end: bool = False) -> None:
        if change is None or not (self.view.skills or change.now.compacted or change.now.has_skills):
            return
        named = dict(sign for message in change.fresh for sign in self._signs_in(message, change))
        for name, source in list(self.view.skills.items()):
            if source.parts:
                self._check(name, source, change, said_lost=name in named, at_the_end=at_the_end)
        for name, certain in named.items():
            if name not in self.view.skills and len(self.view.skills) < MOST_SKILLS:
                self._lost.add(load := Part("", None))
                load.gone = True
                self.view.source(Name(Kind.SKILL, name), CHARS).add(load)
                self.emit(SkillLost(name, None, "", certain, _is_marked(name, change)))

    pre_llm_call = pre_api_request

    def post_llm_call(self, payload: Payload, change: Change | None) -> None:
        self.pre_api_request(payload, change, at_the_end=True)

    def _check(self, name: str, source: Source, change: Change, *, said_lost: bool, at_the_end: bool) -> None:
        load, earlier = source.parts[-1], self._newest.get(name)
        self._newest[name] = load
        if load.gone and load not in self._lost:
            if said_lost or change.summary or load.carrier in change.now.rows:
                self._lost.add(load)
                self.emit(SkillLost(name, source.total, load.carrier, True, _is_marked(name, change)))
            else:  # the user took the turn back
                self.view.forget(source)
                del self._newest[name]
        elif at_the_end and load is not earlier and len(source.parts) > 1:
            # Where requests show no messages, a loss and its reload come to light together, in unknown order.
            first = source.parts[-2]
            if first not in self._lost and any(message.name == first.carrier for message in change.removed):
                self.emit(SkillLost(name, source.total, first.carrier, False, _is_marked(name, change)))

    def _signs_in(self, message: Mapping[str, Any], change: Change) -> Iterator[tuple[str, bool]]:
        """The skills that a message says were lost, and whether only Hermes can have said it."""
        if message.get("role") != "tool":
            yield from ((name, False) for name in skills_said_to_be_lost(message) if change.now.compacted)
            return
        call_id = string(message.get("tool_call_id"))
        name = change.now.calls.get(call_id, Call()).skill
        if name and change.now.rows[call_id].form in EMPTIED:
            yield name, True
        elif name and name not in self.view.skills and len(self.view.skills) < MOST_SKILLS:
            self._add_earlier_load(name, call_id, text_in(message.get("content")))

    def _add_earlier_load(self, name: str, call_id: str, row: str) -> None:
        """One from before this process began."""
        if content := string(leading_object(row).get("content")):
            carried = self.view.new_carrier(call_id)
            carried.chars = len(row)
            self.view.add(whole_text(Name(Kind.SKILL, name), content), call_id, carried)


def _is_marked(name: str, change: Change) -> bool:
    return any(marks_as_lost(message, name) for message in change.fresh)
