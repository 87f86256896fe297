"""What the scenarios about subagents and iteration caps share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...inputs.dye import Dye
from ...measures import Measure
from ...scenario import Case
from ...script import DONE, Answer, call

GOAL = "Survey the zebras"
WRAP_UP = (
    "You've reached the maximum number of tool-calling iterations allowed. Please provide a final response "
    "summarizing what you've found and accomplished so far, without calling any more tools."
)
SCRUB = (
    (r'(duration_seconds": )[0-9.]+', r"\g<1>0"),
    (r"deleg_[0-9a-f]{8}", "deleg_00000000"),
    # The stand-in for a subagent's task id loses the prefix by which alone the oldest builds mark a subagent.
    (r"^task-([0-9]+)$", r"sa-\1"),
    (r"\bsa-([0-9]+)-[0-9a-f]{8}", r"sa-\1-00000000"),
    (r"[0-9]{8}_[0-9]{6}_[0-9]{6}\.txt", "00000000_000000_000000.txt"),
    (r"Dispatched: .*", "Dispatched: earlier"),
    (r"(duration: |Duration: |, )[0-9.]+s\b", r"\g<1>0s"),
)


def delegating(script: Sequence[Any], subagents: Mapping[str, Sequence[Answer]], measure: Measure, **more: Any) -> Case:
    toolsets = ("delegation", "probe")
    return Case(
        "",
        script,
        [measure],
        subagents=subagents,
        toolsets=toolsets,
        exact=False,
        driver="delegation",
        scrub=SCRUB,
        **more,
    )


def step_files(dye: Dye) -> dict[str, str]:
    return {f"step-{number}": token for number, token in enumerate(dye.tokens())}


def steps(dye: Dye) -> list[Answer]:
    """Each step also has words, because some builds take the next scripted answer for their wrap-up."""
    return [*(replace(call("probe_read", path=name), text="Still working.") for name in step_files(dye)), DONE]
