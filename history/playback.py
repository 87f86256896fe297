"""Plays stored messages through the rules, turn by turn."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.values import text_in, whole_number
from ..detectors.engine.conversation import Conversation
from ..detectors.engine.dispatch import Dispatcher
from ..detectors.engine.turn import Turn
from ..detectors.parsing.messages import Step, row_size
from ..detectors.parsing.results.spills import over_the_budget, preview_size, step_budget
from ..detectors.rule import Rule
from ..detectors.tracking.trackers.exchanges import TurnBegan, WrappedUp, was_wrapped_up
from ..detectors.tracking.trackers.prompts import PromptChanged
from ..detectors.tracking.trackers.results import StoredOverBudget
from ..detectors.tracking.trackers.skills import SkillLost
from ..host.wires import PROMPT_ROLES
from .stored import Message, StoredSession
from .stored_disk import StoredDisk
from .traces import Traces


class StoredTurn(NamedTuple):
    messages: list[Message]
    steps: list[Step]
    marked: list[Message]  # those that may bear a trace of a compaction


class Playback:
    def __init__(self, rules: Iterable[Rule], folders: Sequence[Path], home: Path | None = None) -> None:
        """`folders` are where a file that a call named may be, besides its session's own working folder.

        `home` is the Hermes home that the history is from, if it is known.
        """
        self._folders, self.home = folders, home
        self._machine = StoredDisk(home)
        self._budget = step_budget(whole_number(self._machine.setting("model.context_length")))
        self.dispatcher = Dispatcher(rules)

    def turns(self, session: StoredSession, *, whole_view: bool = False) -> Iterator[Turn]:
        """Without `whole_view`, which takes longer, the view has only the turns in which something was found."""
        self._machine.enter(session, self._folders)
        conversation, opening = Conversation(session.id, self._machine), {"session_id": session.id}
        traces, prompts = Traces(), list(session.system_prompts)
        for messages, steps, marked in _split_into_turns(session.messages):
            turn, role = Turn(conversation, opening, self.dispatcher), messages[0].get("role")
            prompts += [text_in(messages[0].get("content"))] if role in PROMPT_ROLES else []
            while prompts:
                self._read_prompt(turn, prompts.pop(0), session.started_at)
            typed = text_in(messages[0].get("content")) if role == "user" else ""
            turn.report(TurnBegan(typed, "", self._machine))
            turn.take_stored(steps, whole_view=whole_view)
            if len(turn.rows) > len(steps):
                _apply_the_budget(turn, steps, self._budget)
            for event in traces.events_in(marked, steps) if marked else ():
                turn.report(event)
                if isinstance(event, SkillLost) and event.call_id:
                    conversation.view.lose(conversation.view.last_carrier(event.call_id))
            if was_wrapped_up(messages, typed):
                turn.report(WrappedUp(None, in_subagent=False))
            yield turn

    def _read_prompt(self, turn: Turn, prompt: str, built_at: float) -> None:
        self._machine.as_of = built_at
        turn.report(PromptChanged(prompt, self._machine))
        self._machine.as_of = math.inf


def _apply_the_budget(turn: Turn, steps: Sequence[Step], budget: int) -> None:
    """Some builds store a step's results before they replace the largest with previews."""
    at = 0
    for step in steps:
        if len(step.rows) > 1 and sum(map(row_size, step.rows)) > budget:
            texts = [text_in(row.get("content")) for row in step.rows]
            for place in over_the_budget(texts, budget):
                row = turn.rows[at + place]
                turn.report(StoredOverBudget(row, preview_size(texts[place])), row.result)
        at += len(step.rows)


def _split_into_turns(messages: Iterable[Message]) -> Iterator[StoredTurn]:
    """A user message opens a turn only after an answer. Hermes's own nudges stand between calls."""
    turn, steps, marked = stored = StoredTurn([], [], [])
    asking: Message = {}
    last_role = "tool"
    for message in messages:
        role, content = message.get("role"), message.get("content")
        if role == "tool":
            if not steps or steps[-1].message is not asking:
                steps.append(Step(asking, []))
            steps[-1].rows.append(message)
        elif role == "assistant":
            asking = message
        elif role == "user" and last_role != "tool":
            yield stored
            turn, steps, marked = stored = StoredTurn([], [], [])
            asking = {}
        if content and (type(content) is not str or content[0] == "[" or message.get("tool_name") == "skill_view"):
            marked.append(message)
        turn.append(message)
        last_role = role or ""
    if turn:
        yield stored
