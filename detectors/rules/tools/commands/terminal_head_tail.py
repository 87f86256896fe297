import re
from collections.abc import Iterator
from dataclasses import replace

from .....base.values import NUMBER, number, rounded_up, whole_number
from ....events import ToolResult
from ....findings import PLAIN_TOTAL, Cut, Finding, Told, share, under_half
from ....parsing.results.commands import file_printed_by
from ....rule import Rule, Setting, on_result
from ....tracking.view.lacks import Lack, OnlyEnds, Unplaced
from ....tracking.view.pieces import output_of
from ....tracking.witnesses.shortfall import COLOUR, MOST_CHARS
from ...shared.outputs import SMALL, as_it_arrived

WORDS = "... [OUTPUT TRUNCATED - "
NOTICE = re.compile(rf"\n\n\.\.\. \[OUTPUT TRUNCATED - ({NUMBER}) chars omitted out of ({NUMBER}) total\] \.\.\.\n\n")
HEAD_SHARE = 0.4
SLACK = 0.02  # of what was kept: trimmed whitespace, masked secrets, and the trailer that Hermes counts and removes
LEAST_LEFT = 0.15  # of one end, once its colour codes are gone
SMALLEST_CAP, DEFAULT_CAP, LONGEST_NOTICE, LONGEST_TRAILER = 500, 50_000, 100, 300
FEW_CODES = 40  # characters, which hardly change the size of a preview
SETTING, SAVED = "tool_output.max_bytes", "saved"


def detect(result: ToolResult) -> Iterator[Cut]:
    output, stated_total = result.text("output"), result.count("output_total_chars")
    if len(output) < SMALLEST_CAP and not stated_total:
        return
    if output.rfind(WORDS) < 0:  # which takes less than half the time of a search from the start
        return
    notices = NOTICE.finditer(output, max(output.find(WORDS) - 2, 0))
    cuts = [(cut, notice) for notice in notices if (cut := _weigh(notice, result))]
    if cuts:
        cut, notice = max(cuts, key=lambda each: each[0].certain)
        cut = replace(cut, facts={PLAIN_TOTAL: _plain_total(cut, result)}) if PLAIN_TOTAL in cut.facts else cut
        yield _recounted(cut, notice)


def _weigh(notice: re.Match[str], result: ToolResult) -> Cut | None:
    lost, total, output = number(notice[1]), number(notice[2]), notice.string
    kept, head, tail = total - lost, notice.start(), len(output) - notice.end()
    if lost <= 0 or kept <= 0:
        return None
    # A quoted notice describes some other text, so its sums do not fit this one.
    fits = abs(head - HEAD_SHARE * kept) <= SLACK * kept and abs(head + tail - kept) <= SLACK * kept + LONGEST_TRAILER
    flagged = total == result.count("output_total_chars")
    # Colour codes are stripped after the cut, which shrinks either end or both.
    least, most = sorted([head / (HEAD_SHARE * kept), tail / ((1 - HEAD_SHARE) * kept)])
    shrunk = not (fits or flagged) and LEAST_LEFT <= least <= most <= 1 + SLACK and _is_the_cap(kept, result)
    if not (fits or shrunk or flagged):
        return None
    saved = result.text("full_output_path")
    lacks: list[Lack] = [OnlyEnds(output_of(result), output[:head], output[notice.end() :], total, saved)]
    if not fits:  # nothing says where in the output the stripped codes stood
        lacks.append(Unplaced(output_of(result), result.call_id))
    certain, kind = fits or flagged or most >= 1 - SLACK, SAVED if saved else ""
    counts_codes = head < HEAD_SHARE * kept - FEW_CODES and head + tail < (1 - SLACK) * kept
    facts = {PLAIN_TOTAL: None} if counts_codes else {}
    return Cut(kept, total, "chars", certain, kind, needs=rounded_up(total), saved=saved, lacks=lacks, facts=facts)


def _recounted(cut: Cut, notice: re.Match[str]) -> Cut:
    """Newer builds count a trailer of their own into both figures, which tells under a low cap."""
    head, tail, kept = notice.string[: notice.start()], notice.string[notice.end() :], cut.seen or 0
    short = round((1 - HEAD_SHARE) * kept) - len(tail)
    if short > LONGEST_TRAILER:  # codes or secrets have gone too, so the trailer's size is not known
        return as_it_arrived(cut, head + tail, trailer=LONGEST_TRAILER)
    if short > SMALL * kept:
        cut = replace(cut, seen=kept - short, total=number(notice[2]) - short)
    return as_it_arrived(cut, head + tail)


def _plain_total(cut: Cut, result: ToolResult) -> int | None:
    """Only a file that the command printed can say how many codes stood in the middle."""
    path, total = file_printed_by(result) if result.machine.runs_tools_here() else "", cut.total or 0
    text = result.machine.read(path, MOST_CHARS) if path else None
    return len(COLOUR.sub("", text)) if text and 0 <= total - len(text) <= LONGEST_TRAILER else None


def _is_the_cap(kept: int, result: ToolResult) -> bool:
    """The cap in force may not be the one in the config, which Hermes reads once."""
    caps = (whole_number(result.machine.setting(SETTING)) or DEFAULT_CAP, DEFAULT_CAP)
    return any(0 <= cap - kept <= LONGEST_NOTICE for cap in caps)


def fix_for(cut: Cut) -> str:
    return "ask the agent to search or page the saved log." if cut.kind == SAVED else RULE.fix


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
    "the way in and is as long as that notice says. Output with colour codes at both ends is only `possible` there, "
    "and its sizes count those codes.",
    checks=[on_result(detect, "terminal")],
    tell=lambda cut: f"the model {'saw' if cut.certain else 'may have seen only'} {share(cut)}; the middle was cut",
    deserves_card=under_half,
    fix_for=fix_for,
    rest=rest,
    setting=Setting(SETTING, after_restart=True),
    sheet="terminal output over about {threshold} loses its middle.",
)
