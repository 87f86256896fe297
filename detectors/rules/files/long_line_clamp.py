from collections.abc import Iterator

from ....base.values import rounded_up, whole_number
from ...events import ToolResult
from ...findings import Cut, Told, share, under_half
from ...parsing.masks import masks_in
from ...parsing.results.reads import CLAMPED, lines_shown, path_of
from ...rule import Rule, Setting, on_result
from ...tracking.view.lacks import Clipped
from ...tracking.view.pieces import file_named

SETTING = "tool_output.max_line_length"
DEFAULT_CAP = 2_000
SMALLEST_CAP = 100
MASK_SLACK = 200
SOME_LINES = "some lines"
ROUND = 500  # the cap in force may not be the one in the config, which Hermes reads once


def detect(result: ToolResult) -> Iterator[Cut]:
    content = result.text("content")
    if CLAMPED not in content:
        return
    lines = [row.partition("|")[2] for row in content.split("\n")]
    # No whole line is longer than the cap, so the cut lines are the longest.
    cap_in_force = whole_number(result.machine.setting(SETTING)) or DEFAULT_CAP
    sizes_before = [_size_before_masks(line, cap_in_force + len(CLAMPED)) for line in lines]
    longest = max(sizes_before)
    places = [at for at, line in enumerate(lines) if sizes_before[at] == longest and line.endswith(CLAMPED)]
    clamped, cap = [lines[at] for at in places], longest - len(CLAMPED)
    if not clamped or cap < SMALLEST_CAP:
        return
    lost = _bytes_missing(result, lines, len(clamped))
    # More than a quoted marker and carriage returns would account for.
    shorter_than_file = (lost or 0) > len(lines) + len(clamped) * len(CLAMPED)
    certain = result.data.get("truncated_lines") is True or cap == cap_in_force or shorter_than_file
    if not certain and (lost is not None or cap % ROUND):
        return
    kind = "most of the file" if (lost or 0) > len(content) else SOME_LINES
    kind = "every line" if len(clamped) == sum(map(bool, lines)) else kind
    path, first = path_of(result), lines_shown(result).start
    lacks = [Clipped(file_named(path), [first + at for at in places], cap)]
    if lost and lost > 0:
        seen = sum(len(line.encode(errors="replace")) - len(CLAMPED) for line in clamped)
        sizes, needs = (seen, seen + lost, "bytes"), rounded_up(cap + lost)
        yield Cut(*sizes, kind=kind, needs=needs, subject=path, lacks=lacks)
    else:
        seen = sum(_chars_of_the_file(line, cap) for line in clamped)
        yield Cut(seen, None, "chars", certain, kind, subject=path, lacks=lacks)


def _size_before_masks(line: str, size_if_cut: int) -> int:
    """Hermes masks secrets after it has cut the line."""
    is_near = size_if_cut != len(line) and abs(len(line) - size_if_cut) <= MASK_SLACK and line.endswith(CLAMPED)
    return size_if_cut if is_near and masks_in(line) else len(line)


def _chars_of_the_file(line: str, cap: int) -> int:
    """A line that still has the cap's length was not masked, whatever it quotes."""
    shown = len(line) - len(CLAMPED)
    if shown == cap or not (masks := masks_in(line)):
        return shown
    return shown - sum((len(mask) - len(kept)) * count for (mask, kept), count in masks.items())


def _bytes_missing(result: ToolResult, lines: list[str], clamped: int) -> int | None:
    """Known only where the page spans the whole of a plain file."""
    size = result.count("file_size")
    partial = result.data.get("truncated") or result.data.get("extracted_document") or (result.asked("offset") or 1) > 1
    if partial or size is None:
        return None
    return size - len("\n".join(lines).encode(errors="replace")) + clamped * len(CLAMPED)


def tell(cut: Cut) -> str:
    saw = "saw" if cut.certain else "may have seen"
    return f"the model {saw} {'' if cut.total else 'only the first '}{share(cut)} of the over-long lines"


RULE = Rule(
    id="long-line-clamp",
    aliases=["long-line-clamps"],
    title="read_file cuts long lines",
    topic="files",
    told=Told.MODEL,
    emitter="tools/file_operations.py",
    happens="Each line over the cap is cut and ends in a marker, while the result says `truncated: false`. Minified "
    "code and one-line JSON lose nearly everything, and no offset reaches the rest.",
    fix="ask the agent to read that file with the terminal (jq, fold or cut).",
    gaps="The full length is known only where the page spans the whole file.",
    checks=[on_result(detect, "read_file")],
    tell=tell,
    deserves_card=lambda cut: cut.kind != SOME_LINES and (not cut.total or under_half(cut)),
    rest=lambda finding: f"Use the terminal to read the long lines of {finding.cut.subject} in full.",
    setting=Setting(SETTING, after_restart=True),
    sheet="read_file cuts each line at {threshold}; use the terminal for one-line files.",
)
