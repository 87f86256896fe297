import re
from collections.abc import Iterator

from ....events import ToolResult
from ....findings import Cut, Told
from ....rule import Rule, on_result
from ....tracking.view.lacks import Unfinished
from ....tracking.view.pieces import output_of

NOTICE = re.compile(r"\[Command timed out after [0-9.]{1,12}s\]\s*\Z")
TIMED_OUT = 124


def detect(result: ToolResult) -> Iterator[Cut]:
    # Not the `hint`: newer builds add that to any command that exits with this code.
    if result.count("exit_code") == TIMED_OUT and NOTICE.search(result.text("output")[-60:]):
        kind = "asked" if result.asked("timeout") else "imposed"
        yield Cut(None, None, "output", kind=kind, lacks=[Unfinished(output_of(result))])


RULE = Rule(
    id="terminal-timeout",
    title="The terminal tool kills a command that runs too long",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/environments/base.py",
    happens="A foreground command still running at its time limit is killed. The model gets the output so far, a "
    "notice, and exit code 124.",
    fix="ask the agent to run it in the background or with a longer timeout.",
    unproved_setting="terminal.timeout",
    gaps="A command that itself prints the notice last and exits 124 passes for a timeout. A backend that raises an "
    "error at its time limit is missed.",
    checks=[on_result(detect, "terminal", key="exit_code")],
    tell=lambda cut: "the command was killed at its time limit, before it had finished",
    deserves_card=lambda cut: cut.kind == "imposed",
    rest=lambda finding: "Run that command again in the background, wait for it to finish, and read its whole log.",
)
