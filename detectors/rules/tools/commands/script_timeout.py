from collections.abc import Iterator

from ....events import ToolResult
from ....findings import Cut, Told
from ....rule import RestIs, Rule, on_result
from ....tracking.view.lacks import Unfinished
from ....tracking.view.pieces import output_of


def detect(result: ToolResult) -> Iterator[Cut]:
    if result.text("status") == "timeout":
        kind = "state lost" if "kernel" in result.data else "script killed"
        yield Cut(None, None, "output", kind=kind, lacks=[Unfinished(output_of(result))])


def tell(cut: Cut) -> str:
    lost = ", and its variables were lost" if cut.kind == "state lost" else ""
    return f"the script was killed at its time limit{lost}"


RULE = Rule(
    id="script-timeout",
    aliases=["execute-code-timeout-call-cap"],
    title="execute_code kills a script that runs too long",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/code_execution_tool.py; later tools/code_kernel.py",
    happens="A script still running at the time limit is killed. Older builds return what it had printed. Newer builds "
    "run scripts in a lasting kernel, and lose the printed output and every variable with it.",
    fix="ask the agent to work in smaller steps that save their results.",
    unproved_setting="code_execution.timeout",
    gaps="How much work was left undone cannot be known.",
    checks=[on_result(detect, "execute_code")],
    tell=tell,
    rest=lambda finding: "Finish that script's work in smaller steps, and save each step's result to a file.",
    rest_is=RestIs.TASK,
)
