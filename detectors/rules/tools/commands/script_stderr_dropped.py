import re
from collections.abc import Iterator

from .....base.values import string
from ....events import ToolResult
from ....findings import Cut, Told
from ....rule import Rule, never, on_result

# A statement that is not indented runs whenever the script gets that far, and so whenever it succeeds.
WRITES_TO_STDERR = re.compile(
    r"^(?:print\([^\n]{0,500}file ?= ?sys\.stderr|sys\.stderr\.write\(|warnings\.warn\(|logging\.(?:warning|error)\()",
    re.MULTILINE,
)


def detect(result: ToolResult) -> Iterator[Cut]:
    succeeded = result.data.get("status") == "success" and "--- stderr ---" not in result.text("output")
    if succeeded and WRITES_TO_STDERR.search(string(result.arguments.get("code"))):
        yield Cut(0, None, "chars", certain=False)


RULE = Rule(
    id="script-stderr-dropped",
    title="A script that succeeds loses all of its stderr",
    topic="tools",
    told=Told.NOBODY,
    emitter="tools/code_execution_tool.py",
    happens="execute_code returns stderr only if the script failed, so the warnings of one that exits 0 are lost.",
    fix="ask the agent to print warnings to stdout.",
    gaps="The result is the same as that of a script that wrote no stderr, so this goes by the script's code, and is "
    "only ever `possible`. What a library, a subprocess or an indented line writes is missed.",
    checks=[on_result(detect, "execute_code")],
    tell=lambda cut: "the script writes to stderr, and the model got none of that",
    deserves_card=never,
    note=lambda cut: "The stderr of a script that succeeds is not returned. Print to stdout what you need to see.",
)
