import re
from collections.abc import Iterator

from .....base.values import NUMBER, number, string
from ....events import ToolResult
from ....findings import Cut, Finding, Told, share, under_half
from ....rule import Rule, on_result
from ....tracking.view.lacks import Lack, OnlyEnds, Unfinished
from ....tracking.view.pieces import output_of
from ....tracking.view.sources import Name
from ...shared.outputs import as_it_arrived, counted_with_masks

NOTICE = re.compile(rf"\n\n\.\.\. \[OUTPUT TRUNCATED - ({NUMBER}) chars omitted out of ({NUMBER}) total\] \.\.\.\n\n")
ANY_NOTICE = re.compile(r"\n\n\.\.\. \[OUTPUT TRUNCATED - [^\n]{1,100}\] \.\.\.\n\n")
CAP, HEAD = 50_000, 20_000  # bytes
SLACK = 500  # masked secrets and stripped colour codes
LEAST_LEFT = 15_000  # of the cap, once colour codes are gone
STARTS_A_PROGRAM = re.compile(r"\bsubprocess\.(?:run|call|check_call|Popen)\b|\bos\.system\b")
STDERR = "\n--- stderr ---\n"
UNFLAGGED, SAVED = "end, unflagged", "middle, saved"


def detect(result: ToolResult) -> Iterator[Cut]:
    output, total = result.text("output"), result.count("stdout_bytes_total")
    if result.data.get("stdout_truncated") is True or result.count("stdout_bytes_omitted"):
        seen, saved = result.count("stdout_bytes_captured"), result.text("stdout_spill_path")
        # Masks can lengthen what the kernel had already cut at the cap, and its total is then of that part only.
        was_cut_before = "kernel" in result.data and (total or 0) <= CAP + SLACK and _starts_a_program(result)
        total = None if was_cut_before else total
        lacks = [_ends_of(result, seen, total, saved)]
        yield _recounted(Cut(seen, total, "bytes", kind=SAVED if saved else "middle", saved=saved, lacks=lacks), result)
    elif total and "kernel" in result.data and _stops_at_the_cap(result, total):
        lacks = [Unfinished(output_of(result))]
        yield _recounted(Cut(total, None, "bytes", False, UNFLAGGED, Told.NOBODY, lacks=lacks), result)
    elif total is None:
        yield from (_recounted(cut, result) for cut in _by_notice(output, output_of(result)))


def _recounted(cut: Cut, result: ToolResult) -> Cut:
    """A kernel cleans the output before it counts, and older builds do so afterwards."""
    stdout = ANY_NOTICE.sub("", result.text("output").partition(STDERR)[0], count=1)
    return counted_with_masks(cut, stdout) if "kernel" in result.data else as_it_arrived(cut, stdout)


def _stops_at_the_cap(result: ToolResult, total: int) -> bool:
    """The kernel counts a subprocess's output only after it has dropped the excess, and then the colour codes."""
    if total >= CAP - SLACK or total < LEAST_LEFT:
        return CAP - SLACK <= total <= CAP
    return not result.text("output").endswith("\n") and _starts_a_program(result)


def _starts_a_program(result: ToolResult) -> bool:
    return bool(STARTS_A_PROGRAM.search(string(result.arguments.get("code"))))


def _ends_of(result: ToolResult, seen: int | None, total: int | None, saved: str) -> Lack:
    """Hermes counts this output in bytes, and the view in characters."""
    output = result.text("output")
    notice = ANY_NOTICE.search(output, HEAD // 4, HEAD + SLACK)
    if not notice or not seen or not total:
        return Unfinished(output_of(result))
    head = output[: notice.start()]
    rest = output[notice.end() :].encode(errors="replace")[: max(seen - len(head.encode(errors="replace")), 0)]
    tail = rest.decode(errors="ignore")
    return OnlyEnds(output_of(result), head, tail, total * (len(head) + len(tail)) // seen, saved)


def _by_notice(output: str, source: Name) -> Iterator[Cut]:
    for notice in NOTICE.finditer(output, HEAD // 4, HEAD + SLACK):
        lost, total, head = number(notice[1]), number(notice[2]), output[: notice.start()]
        in_place = len(head.encode(errors="replace")) >= HEAD - SLACK
        # A quoted notice describes some other text. Stderr may follow, so this one can be longer than was kept.
        if in_place and total > CAP and len(head) < total - lost <= min(CAP, len(output) + SLACK):
            tail = output[notice.end() :][: total - lost - len(head)]
            yield Cut(total - lost, total, "chars", kind="middle", lacks=[OnlyEnds(source, head, tail, total)])
            return


def tell(cut: Cut) -> str:
    if cut.kind == UNFLAGGED:
        return f"the script's output stops at {share(cut)}, and there may have been more"
    return f"the model saw {share(cut)} of the script's output; the middle was cut"


def rest(finding: Finding) -> str:
    if finding.cut.saved:
        return f"Read the omitted middle of that script's output from {finding.cut.saved}."
    return "Run that script again with its output sent to a file, and read the file in pages."


RULE: Rule = Rule(
    id="script-stdout-cut",
    aliases=["execute-code-fd-output-head-only"],
    title="Long execute_code output loses its middle or its end",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/code_execution_tool.py; later also tools/code_kernel.py",
    happens="Of a script's long output the start and the end are kept, with a notice between them. Builds with a "
    "lasting kernel keep only the start of what a subprocess writes, and then say `stdout_truncated: false`.",
    fix="ask the agent to print a summary, or to send the output to a file and search that.",
    gaps="The unflagged form is known only by its size, or by a long output of a subprocess that stops in the middle "
    "of a line, so it is `possible`. A kernel's total is too low where it had already dropped output. Builds without "
    "`stdout_truncated` are judged by the notice's place, which heavy colour codes move.",
    checks=[on_result(detect, "execute_code")],
    tell=tell,
    deserves_card=lambda cut: cut.kind == UNFLAGGED or under_half(cut),
    fix_for=lambda cut: "ask the agent to search or page the saved output." if cut.kind == SAVED else RULE.fix,
    rest=rest,
)
