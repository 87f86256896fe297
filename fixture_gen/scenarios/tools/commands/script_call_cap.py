from ....inputs.dye import Dye, Joined, Lines
from ....measures.count import Count
from ....scenario import Case, Format, Role, Scenario
from ...shared.scripts import running

# One token for each call that ran. Like most scripts, it passes over a call that failed.
CALLING = """from hermes_tools import web_search
for line in text.splitlines():
    if web_search('dye').get('success'):
        print(line)
"""
READING = """from hermes_tools import read_file, search_files
print(len(read_file('log.txt')['content'].splitlines()), search_files('needle', path='haystack.txt')['total_count'])
print(text)
"""
REFUSAL = "Tool call limit reached (2). No more tool calls allowed in this execution.\n"


def calling(calls: int, ending: str = "") -> Case:
    dye = Dye(calls)
    return running(CALLING, Joined((Lines(dye), ending)), Count(dye, ["end"], "calls", total_knowable=False))


def under_a_lower_cap() -> Case:
    return calling(5).named("five calls where three are allowed", config={"code_execution.max_tool_calls": 3})


def with_cuts_inside() -> Case:
    """A control here. Its two calls are cut, which is for the rules about those tools to find."""
    case = running(READING, Lines(Dye(2)), Count(Dye(2), ["end"], "calls"))
    files = {"log.txt": Lines(Dye(3_000, "tan")), "haystack.txt": Lines(Dye(120, "sky"), prefix="needle ")}
    return case.named("a script that reads 3,000 lines and counts 120 hits", files={**case.files, **files})


SCENARIO = Scenario(
    "script-call-cap",
    [
        Format(
            "refused calls",
            extra=[
                calling(2).named("two calls", Role.WITNESS),
                calling(1, REFUSAL).named("two calls, and output that quotes the refusal", Role.QUOTE),
                calling(200).named("200 calls", Role.FAR_OVER),
                with_cuts_inside(),
                under_a_lower_cap(),
            ],
        )
    ],
    programs=["rg"],
)
