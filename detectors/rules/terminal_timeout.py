import re
from collections.abc import Iterator

from ..events import ToolResult
from ..findings import Cut, Finding, Told
from ..follow_ups import instruction
from ..rule import Rule, on_result
from ..values import string

NOTICE = re.compile(r"\[Command timed out after [0-9.]{1,12}s\]\s*\Z")
TIMED_OUT = 124


def detect(result: ToolResult) -> Iterator[Cut]:
    # Not the `hint`: newer builds add that to any command that exits with this code.
    if result.count("exit_code") == TIMED_OUT and NOTICE.search(result.text("output")[-60:]):
        yield Cut(None, None, "output", kind="asked" if result.asked("timeout") else "imposed")


def made_good_by(finding: Finding, later: ToolResult) -> bool:
    command = string(finding.arguments.get("command")).strip()
    return bool(command) and command in instruction(later)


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
    checks=[on_result(detect, "terminal")],
    tell=lambda cut: "the command was killed at its time limit, before it had finished",
    deserves_card=lambda cut: cut.kind == "imposed",
    made_good_by=made_good_by,
    rest=lambda finding: "Run that command again in the background, and wait for it to finish.",
)
