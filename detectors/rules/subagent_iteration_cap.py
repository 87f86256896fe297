from collections.abc import Iterable

from ..events import Hook
from ..findings import Cut, Told
from ..rule import Rule, never
from ._wrap_ups import in_subagent, on_wrap_up, stopped


def detect(cut: Cut, hook: Hook) -> Iterable[Cut]:
    # Not the parent's `exit_reason`: older builds give the same one to a subagent that finished on its last step.
    return [cut] if in_subagent(hook) else ()


RULE = Rule(
    id="subagent-iteration-cap",
    title="A subagent is stopped at its own iteration cap",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/delegate_tool.py; later tools/delegate_tool_child_run.py",
    happens="A subagent has a budget of model calls of its own. When that runs out it is told to sum up, and its "
    "parent gets the summary with the status `completed`, beside an exit reason that names the cap.",
    fix="ask the agent to delegate smaller tasks, or raise `delegation.max_iterations`.",
    gaps="It is found in the subagent's own turn, where no card can be shown. In stored history, a subagent that "
    "is not marked as one is taken for the main agent.",
    checks=on_wrap_up(detect),
    tell=lambda cut: f"a subagent {stopped(cut)}",
    deserves_card=never,
    rest=lambda finding: "A subagent ran out of iterations. Check what it left undone, and finish that.",
)
