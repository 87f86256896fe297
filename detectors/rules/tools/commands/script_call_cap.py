from collections.abc import Iterator

from .....base.values import whole_number
from ....events import ToolResult
from ....findings import Cut, Told
from ....rule import RestIs, Rule, on_result
from ....tracking.view.lacks import Unfinished
from ....tracking.view.pieces import output_of

DEFAULT_CAP = 50


def detect(result: ToolResult) -> Iterator[Cut]:
    made = result.count("tool_calls_made")
    if made and made == (whole_number(result.machine.setting("code_execution.max_tool_calls")) or DEFAULT_CAP):
        yield Cut(made, None, "calls", certain=False, lacks=[Unfinished(output_of(result))])


def note(cut: Cut) -> str:
    return (
        f"This script used all {cut.seen} of its tool calls. Any further call returned an error and did not run, "
        "so check that its work is complete."
    )


RULE = Rule(
    id="script-call-cap",
    title="A script's tool calls are refused after a fixed number",
    topic="tools",
    told=Told.NOBODY,
    emitter="tools/code_execution_tool.py; later tools/code_execution_rpc.py",
    happens="Once an execute_code script has made its share of tool calls, each further one returns an error to the "
    "script alone. Unless the script checks, it carries on, and its result says `success`.",
    fix="ask the agent to do the rest in another script.",
    unproved_setting="code_execution.max_tool_calls",
    gaps="Refused calls reach no hook and are not counted, so a script that needed exactly its share looks the same, "
    "and the finding is `possible`. The cap is taken from today's config.",
    checks=[on_result(detect, "execute_code", key="tool_calls_made")],
    tell=lambda cut: f"the script used all {cut.seen:,} of its tool calls, and may have been refused more",
    note=note,
    rest=lambda finding: "Check which items that script did not reach, and do those in another script.",
    rest_is=RestIs.TASK,
)
