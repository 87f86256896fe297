import re
from collections.abc import Iterator

from .....base.values import whole_number
from ....events import ToolResult
from ....findings import Cut, Told, share
from ....parsing.masks import masks_in
from ....parsing.results.commands import file_printed_by
from ....rule import RestIs, Rule, on, on_result
from ....tracking.trackers.results import OutputKnown
from ....tracking.view.lacks import Unfinished
from ....tracking.view.pieces import PROCESS_TOOLS, output_of
from ....tracking.witnesses.shortfall import COLOUR
from ...shared.outputs import as_it_arrived

CAPS = (1_000, 2_000)  # while it runs, and once it has ended
RUNNING = "running"  # a glance at progress, for which the end is what matters
LOG = "log"
END_OF_A_CODE = re.compile(r"(?:\[[0-9;]{1,20}|[0-9]{0,3};[0-9;]{1,20}|3[1-7](?=m\w))m")
# No program opens with a comma, or closes a bracket that it has not opened, unless as in the list item `1)`.
MIDDLE_OF_A_LINE = re.compile(r"[,;]|(?! {0,20}\w{1,3}\) )[^\n()\[\]{}]{0,300}+[)\]}]")
LEAST_LEFT = 500  # of a tail, once its colour codes are gone
MOST_KEPT = 200_000  # Hermes counts no further
MASK_SLACK = 100


def detect(result: ToolResult) -> Iterator[Cut]:
    output = _tail_in(result)
    size, lacks = len(output), [Unfinished(output_of(result))]
    if result.arguments.get("action") == "log":
        lines, total = whole_number(result.text("showing").removesuffix(" lines")), result.count("total_lines")
        if lines and total and lines < total and not (result.asked("offset") or result.asked("limit")):
            yield Cut(lines, total, "lines", kind=LOG, told=Told.MODEL, lacks=lacks)
    elif dropped := result.count("output_cut"):
        # Hermes counts with the colour codes, which it then takes out.
        size = max(size, CAPS[1]) if result.text("status") == "exited" and "output" in result.data else size
        total = None if size + dropped == MOST_KEPT else size + dropped
        yield as_it_arrived(Cut(size, total, "chars", told=Told.MODEL, lacks=lacks), output)
    elif size in CAPS or _was_at_its_cap(output, result) or (0 < size < CAPS[1] and _lacks_its_start(output, result)):
        yield _unflagged(size, result)


def beside_an_earlier_result(known: OutputKnown) -> Iterator[Cut]:
    """A process's output only grows, whatever its colour codes did to the size of its end."""
    result, size = known.result, len(_tail_in(known.result))
    if result.arguments.get("action") != "log" and 0 < size < known.chars and not any(detect(result)):
        yield _unflagged(size, result)


def _tail_in(result: ToolResult) -> str:
    return result.text("output") or result.text("output_preview")


def _unflagged(size: int, result: ToolResult) -> Cut:
    is_a_glance = size == CAPS[0] or "output_preview" in result.data
    cut = Cut(size, None, "chars", certain=False, kind=RUNNING * is_a_glance, lacks=[Unfinished(output_of(result))])
    return as_it_arrived(cut, _tail_in(result))


def _was_at_its_cap(output: str, result: ToolResult) -> bool:
    """Hermes masks secrets after it has cut."""
    cap = CAPS[0] if "output_preview" in result.data else CAPS[1]
    return abs(len(output) - cap) <= MASK_SLACK and bool(masks_in(output))


def _lacks_its_start(output: str, result: ToolResult) -> bool:
    """Hermes takes the colour codes out after it has cut, so that the size says nothing."""
    if END_OF_A_CODE.match(output) or (len(output) >= LEAST_LEFT and MIDDLE_OF_A_LINE.match(output)):
        return True
    path = file_printed_by(result) if result.text("status") == "exited" and result.machine.runs_tools_here() else ""
    text = COLOUR.sub("", result.machine.read(path, MOST_KEPT) or "").replace("\r", "") if path else ""
    return len(text) > len(output) + CAPS[0] // 10 and output.replace("\r", "")[-60:].strip() in text


def tell(cut: Cut) -> str:
    output = "the output that Hermes has kept" if cut.kind == LOG else "the process's output"
    return f"the model {'got' if cut.certain else 'may have got'} only the last {share(cut)} of {output}"


RULE = Rule(
    id="background-output-tail",
    title="Waiting for a background process returns only the end of its output",
    topic="tools",
    told=Told.NOBODY,
    emitter="tools/process_registry.py",
    happens="The process tool returns the last 2,000 characters of a process that has ended, and the last 1,000 of "
    "one that is running. Newer builds say how much they left out of the first. Its log gives the last 200 lines, "
    "unless the model asks for others.",
    fix="ask the agent to read the process's log, with a `limit` that takes all of its lines.",
    gaps="Without Hermes's count the cut is known only by its exact size, so it is `possible`. Where colour "
    "codes change that size, the result is the same as that of a short output. The cut is then missed, unless it fell "
    "inside a code or brackets or before a comma, the process printed a file, or the plugin saw more of the output in "
    "an earlier result. The notice that a process has ended is not examined. Hermes keeps only the "
    "last 200,000 characters of a process, and counts only their lines.",
    checks=[on_result(detect, *PROCESS_TOOLS), on(OutputKnown, beside_an_earlier_result)],
    tell=tell,
    deserves_card=lambda cut: cut.kind != RUNNING,
    note=lambda cut: f'This may be only the last {cut.seen} chars of the output. The action "log" returns more.',
    rest=lambda finding: 'Read that process\'s whole output with the action "log" and a high limit.',
    rest_is=RestIs.READING,
)
