from collections.abc import Iterator

from ....events import ToolResult
from ....findings import Cut, Told, share
from ....rule import Rule, on_result
from ....tracking.view.lacks import Unfinished
from ....tracking.view.pieces import output_of
from ...shared.outputs import as_it_arrived

HEADING = b"\n--- stderr ---\n"
CAP = 10_000
LEAST_LEFT, MASK_SLACK = 5_000, 500
NEAR = 100  # a whole stderr hardly ever ends so close to the cap, and a cut can fall at the end of a line
SPLIT_CHARACTER = 2  # one that the cut falls in is replaced, by up to this many more bytes


def detect(result: ToolResult) -> Iterator[Cut]:
    output = result.text("output")[-2 * CAP :].encode(errors="replace")
    if HEADING in output[-CAP - SPLIT_CHARACTER - len(HEADING) : -CAP]:
        yield _cut_of(output[-CAP:], result)
    elif output.count(HEADING) == 1 and "kernel" not in result.data:
        stderr = output.partition(HEADING)[2]
        # What may be left of the cap, once colour codes have gone and secrets are masked.
        stops_short = LEAST_LEFT <= len(stderr) <= CAP + MASK_SLACK and not stderr.endswith(b"\n")
        if stops_short or CAP - NEAR <= len(stderr) <= CAP:
            yield _cut_of(stderr, result)


def _cut_of(stderr: bytes, result: ToolResult) -> Cut:
    cut = Cut(len(stderr), None, "bytes", certain=False, lacks=[Unfinished(output_of(result))])
    return as_it_arrived(cut, stderr.decode(errors="ignore"))


def note(cut: Cut) -> str:
    return (
        f"Only the first {cut.seen} bytes of stderr are kept, so the real error may be missing. "
        "Catch it and print it, or send stderr to a file."
    )


RULE = Rule(
    id="script-stderr-cut",
    title="execute_code keeps only the start of a script's stderr",
    topic="tools",
    told=Told.NOBODY,
    emitter="tools/code_execution_tool.py; later tools/code_kernel.py",
    happens="Stderr is cut at a fixed size without a marker, so after many warnings the traceback is what gets lost. "
    "Builds with a lasting kernel cut only what bypasses `sys.stderr`, as a subprocess's does.",
    fix="ask the agent to silence the warnings, or to send stderr to a file and read its end.",
    gaps="The cut is known only by a size at or just under the cap, or by a long stderr that stops in the middle "
    "of a line, so it is `possible`. It is missed where a kernel adds a traceback or the script's own stderr to it.",
    checks=[on_result(detect, "execute_code")],
    tell=lambda cut: f"the script's stderr stops at {share(cut)}, and the error itself may be missing",
    note=note,
    rest=lambda finding: "Run that script again with its stderr sent to a file, and read the end of the file.",
)
