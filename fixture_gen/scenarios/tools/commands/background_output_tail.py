from dataclasses import replace

from ....inputs.dye import Text
from ....measures.count import Count
from ....scenario import Case, Format, Role, Scenario
from ....script import Found, call

LONG_LOG = 450
# The shell's stray warning is then in the part that was cut, and shows only in the count.
WITH_A_STRAY_LINE = f'"total_lines": {LONG_LOG + 1}'
SCRUB = ((r"proc_[0-9a-f]{12}", "proc_000000000000"), (r'(\\?"pid\\?": )[0-9]+', r"\g<1>0"))


def waiting(text: Text, tool: str) -> Case:
    script = [
        call("terminal", command="cat output.txt", background=True),
        call(tool, action="wait", session_id=Found("proc_[0-9a-f]{12}")),
    ]
    measure = Count(text, ["start"], call=2, total_knowable=False)
    return Case("", script, [measure], files={"output.txt": text}, scrub=SCRUB)


def reading_the_log(lines: int, tool: str) -> Case:
    text = Text(10 * lines - 1, per_line=1)
    case, log = waiting(text, tool), call(tool, action="log", session_id=Found("proc_[0-9a-f]{12}"))
    measures = [
        Count(text, ["start"], call=2, total_knowable=False, request=2),
        Count(text.dye, ["start"], "lines", call=3),
    ]
    return replace(case, name=f"a log of {lines} lines", script=[*case.script, log], measures=measures)


def through(tool: str) -> Format:
    short = Case("", [call("terminal", command="cat a")], [Count(Text(500), ["start"])], files={"a": Text(500)})
    cases = [
        short.named("a short output in the foreground, which every build has", Role.WITNESS),
        waiting(Text(900, before='"output_cut": 5000\n'), tool).named("a short output that quotes the key", Role.QUOTE),
        waiting(Text(28_000), tool).named("28,000 chars", Role.FAR_OVER),
        waiting(Text(7_000, per_line=1), tool).named("700 short lines"),
        reading_the_log(150, tool),
        reading_the_log(LONG_LOG, tool),
    ]
    return Format(tool, extra=cases)


TOOLS = ("process", "process_manage")  # each build has one of them
SCENARIO = Scenario(
    "background-output-tail",
    [through(tool) for tool in TOOLS],
    optional_tools=TOOLS,
    signs_of_a_race=[WITH_A_STRAY_LINE],
)
