import re
from collections.abc import Iterator

from ..events import ToolResult
from ..findings import Cut, Finding, Told, share, under_half
from ..follow_ups import brings_new_text, read_the_copy
from ..rule import Rule, on_result
from ..values import NUMBER, number

NOTICE = re.compile(rf"\n\n\.\.\. \[OUTPUT TRUNCATED - ({NUMBER}) chars omitted out of ({NUMBER}) total\] \.\.\.\n\n")
CAP, HEAD = 50_000, 20_000  # bytes
SLACK = 500  # masked secrets and stripped colour codes
UNFLAGGED = "end, unflagged"


def detect(result: ToolResult) -> Iterator[Cut]:
    output, total = result.text("output"), result.count("stdout_bytes_total")
    if result.data.get("stdout_truncated") is True:
        seen, saved = result.count("stdout_bytes_captured"), result.text("stdout_spill_path")
        yield Cut(seen, total, "bytes", kind="middle", saved=saved, kept=output)
    elif total == CAP and "kernel" in result.data:
        # The kernel counts a subprocess's output only after it has dropped the excess.
        yield Cut(CAP, None, "bytes", certain=False, kind=UNFLAGGED, told=Told.NOBODY, kept=output)
    elif total is None:
        yield from _by_notice(output)


def _by_notice(output: str) -> Iterator[Cut]:
    for notice in NOTICE.finditer(output, HEAD // 4, HEAD + SLACK):
        lost, total, head = number(notice[1]), number(notice[2]), output[: notice.start()]
        in_place = len(head.encode(errors="replace")) >= HEAD - SLACK
        # A quoted notice describes some other text. Stderr may follow, so this one can be longer than was kept.
        if in_place and total > CAP and len(head) < total - lost <= min(CAP, len(output) + SLACK):
            yield Cut(total - lost, total, "chars", kind="middle", kept=output)
            return


def tell(cut: Cut) -> str:
    if cut.kind == UNFLAGGED:
        return f"the script's output stops at {share(cut)}, and there may have been more"
    return f"the model saw {share(cut)} of the script's output; the middle was cut"


def made_good_by(finding: Finding, later: ToolResult) -> bool:
    return read_the_copy(finding, later) or (
        later.tool == "execute_code" and brings_new_text(later, finding.cut.kept, finding.cut.saved)
    )


def rest(finding: Finding) -> str:
    if finding.cut.saved:
        return f"Read the omitted middle of that script's output from {finding.cut.saved}."
    return "Run that script again with its output sent to a file, and read the file in pages."


RULE = Rule(
    id="script-stdout-cut",
    aliases=["execute-code-fd-output-head-only"],
    title="Long execute_code output loses its middle or its end",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/code_execution_tool.py; later also tools/code_kernel.py",
    happens="Of a script's long output the start and the end are kept, with a notice between them. Builds with a "
    "lasting kernel keep only the start of what a subprocess writes, and then say `stdout_truncated: false`.",
    fix="ask the agent to print a summary, or to send the output to a file and search that.",
    gaps="The unflagged form is known only by its exact size, so it is `possible`, and is missed where colour codes or "
    "masked secrets change that size. A kernel's total is too low where it had already dropped output. Builds without "
    "`stdout_truncated` are judged by the notice's place, which heavy colour codes move.",
    checks=[on_result(detect, "execute_code")],
    tell=tell,
    deserves_card=lambda cut: cut.kind == UNFLAGGED or under_half(cut),
    made_good_by=made_good_by,
    rest=rest,
)
