"""Limits of subagents and of memory that have no detector."""

from ..findings import Told
from ..rule import Reference

LIMITS = [
    Reference(
        id="subagent-blank-start",
        aliases=["subagent-no-memory-no-project-context"],
        title="A subagent knows nothing of your memory or your conversation",
        topic="tools",
        told=Told.MODEL,
        happens="A subagent starts with the goal and the context that its parent wrote for it. It gets neither the "
        "conversation nor the memory, and up to 0.19 not the project's rules files either.",
        fix="ask the agent to put the rules and facts that matter into each task that it delegates.",
        builds="0.13 to 0.22",
        no_detector="It holds for every subagent, and nothing shows whether a task needed what was left out.",
    ),
]
