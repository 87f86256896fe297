import re
from collections.abc import Iterator

from .....base.values import NUMBER, number, rounded_up
from ....events import ToolResult
from ....findings import Cut, Finding, Told, share, under_half
from ....rule import Rule, Setting, on_result
from ....tracking.view.lacks import OnlyEnds
from ....tracking.view.pieces import output_of

WORDS = "... [OUTPUT TRUNCATED - "
NOTICE = re.compile(rf"\n\n\.\.\. \[OUTPUT TRUNCATED - ({NUMBER}) chars omitted out of ({NUMBER}) total\] \.\.\.\n\n")
HEAD_SHARE = 0.4
SLACK = 0.02  # of what was kept: trimmed whitespace, masked secrets, and the trailer that Hermes counts and removes
SMALLEST_CAP = 500


def detect(result: ToolResult) -> Iterator[Cut]:
    output, stated_total = result.text("output"), result.count("output_total_chars")
    if len(output) < SMALLEST_CAP and not stated_total:
        return
    # A real notice stands two fifths of the way in, so only that stretch is searched unless Hermes flags the cut.
    start, end = (0, len(output)) if stated_total else (int(0.3 * len(output)) - 100, int(0.5 * len(output)) + 100)
    if output.find(WORDS, max(start, 0), end) < 0:
        return
    cuts = [cut for notice in NOTICE.finditer(output, start, end) if (cut := _weigh(notice, result))]
    if cuts:
        yield max(cuts, key=lambda cut: cut.certain)


def _weigh(notice: re.Match[str], result: ToolResult) -> Cut | None:
    lost, total, output = number(notice[1]), number(notice[2]), notice.string
    kept, head, tail = total - lost, notice.start(), len(output) - notice.end()
    if lost <= 0 or kept <= 0:
        return None
    # A quoted notice describes some other text, so its sums do not fit this one.
    fits = abs(head - HEAD_SHARE * kept) <= SLACK * kept and abs(head + tail - kept) <= SLACK * kept + 300
    # Colour codes are stripped after the cut, which shrinks both ends alike.
    shrunk = kept / 4 <= head + tail < kept * (1 - SLACK) and abs(head / (head + tail) - HEAD_SHARE) <= 0.05
    flagged = total == result.count("output_total_chars")
    if not (fits or shrunk or flagged):
        return None
    saved = result.text("full_output_path")
    lack = OnlyEnds(output_of(result), output[:head], output[notice.end() :], total, saved)
    return Cut(kept, total, "chars", certain=fits or flagged, needs=rounded_up(total), saved=saved, lacks=[lack])


def rest(finding: Finding) -> str:
    if finding.cut.saved:
        return f"Read the omitted middle of that output from {finding.cut.saved}."
    return "Run that command again with its output sent to a file, and read the file in pages."


RULE = Rule(
    id="terminal-head-tail",
    aliases=["terminal-capture-window-and-timeout"],
    title="Long command output loses its middle",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/terminal_tool.py; later tools/environments/base.py",
    happens="The terminal tool keeps the start and the end of a long output, and puts a notice where the middle was. "
    "Newer builds also save the whole output, and count a short trailer of their own into the total.",
    fix="ask the agent to send the output to a file and search or page that.",
    gaps="On builds without `output_total_chars`, a whole output passes for a cut if it quotes a notice two fifths of "
    "the way in and is as long as that notice says. Output thick with colour codes is only `possible` there, and is "
    "missed if they fill one end alone.",
    checks=[on_result(detect, "terminal")],
    tell=lambda cut: f"the model {'saw' if cut.certain else 'may have seen only'} {share(cut)}; the middle was cut",
    deserves_card=under_half,
    rest=rest,
    setting=Setting("tool_output.max_bytes", after_restart=True),
    sheet="terminal output over about {threshold} loses its middle.",
)
