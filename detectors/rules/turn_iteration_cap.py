from collections.abc import Iterable

from ..events import Hook
from ..findings import Cut, Told
from ..rule import Rule, never
from ._wrap_ups import in_subagent, on_wrap_up, stopped


def detect(cut: Cut, hook: Hook) -> Iterable[Cut]:
    return () if in_subagent(hook) else [cut]


RULE = Rule(
    id="turn-iteration-cap",
    aliases=["turn-and-subagent-caps"],
    title="A turn is stopped at its iteration cap",
    topic="tools",
    told=Told.BOTH,
    emitter="agent/chat_completion_helpers.py; earlier run_agent.py",
    happens="When a turn has used up its model calls, Hermes asks the model, in the user's name, to sum up without "
    "tools. The answer can read like finished work.",
    fix="tell the agent to carry on, or raise `agent.max_turns`.",
    gaps="How many more steps the work needed is unknown. A turn whose wrap-up brings no answer can be missed.",
    checks=on_wrap_up(detect),
    tell=lambda cut: f"the turn {stopped(cut)}",
    deserves_card=never,
    rest=lambda finding: "Carry on from where the iteration cap stopped you.",
)
