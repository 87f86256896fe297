"""Asks the witnesses about whatever the rules have had nothing to say of."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import Any

from ...base.paths import file_name
from ...base.values import items, string, strings_in
from ...host.machine import Machine
from ..events import Row, ToolResult
from ..findings import Finding
from ..parsing.messages import subject_of
from ..parsing.results.commands import may_leave_its_folder
from ..tracking.changes import Change
from ..tracking.view.lacks import Missing
from ..tracking.witnesses.history import losses_in
from ..tracking.witnesses.lengths import at_a_cap
from ..tracking.witnesses.losses import Loss, LossWitnessed, Stage, loss_of
from ..tracking.witnesses.prompt import losses_in_prompt
from ..tracking.witnesses.requests import RequestWitness
from ..tracking.witnesses.shortfall import SMALLEST_TEXT, Shortfall, said_by, shortfall
from ..tracking.witnesses.sources import COMPARERS, Read, compare_with_disk

# The hooks through which another plugin could have taken text out, at each stage.
TOOL_SEAMS = ("pre_tool_call", "transform_terminal_output", "transform_tool_result")
SEAMS = {
    Stage.SOURCE: TOOL_SEAMS,
    Stage.LENGTH: TOOL_SEAMS,
    Stage.ROW: ("transform_tool_result",),
    Stage.HISTORY: ("pre_llm_call", "pre_api_request"),
    Stage.REQUEST: ("pre_api_request",),
    Stage.PROMPT: ("pre_api_request",),
}


class Witnesses:
    """One for each conversation. What it is shown during a step is looked at with the next request."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._requests = RequestWitness()
        self._has_moved = False
        self.end_turn()

    def end_turn(self) -> None:
        self._requests.end_turn()
        self.results: list[ToolResult] = []
        self.changed_rows: list[Row] = []  # that are not what their handler returned
        self.changed_by_plugins: set[str] = set()  # calls
        self.prompt = ""
        self._asked_at: float | None = None
        self._prompt_is_new = self._expects_rules = False

    def on_disk(self, findings: Sequence[Finding]) -> Callable[[], list[Loss]] | None:
        """The work of comparing the step's results with their files, which any thread may do."""
        results, self.results, reads = self.results, [], []
        is_measured = self._machine.is_measured_build()
        for result in results:
            if result.tool in COMPARERS or not is_measured:
                cuts = [finding.cut for finding in findings if finding.call_id == result.call_id]
                is_paged = result.tool == "read_file" and all(_only_ends_early(cut.lacks) for cut in cuts)
                if not cuts or is_paged:
                    reads.append(Read(result, self._asked_at, bool(cuts), self._has_moved))
            self._has_moved |= result.tool == "terminal" and may_leave_its_folder(result)
        return (lambda: self._with_suspects(_against_sources(reads, is_measured=is_measured))) if reads else None

    def look(
        self, hook: str, payload: Mapping[str, Any], change: Change | None, findings: Sequence[Finding], just: Set[str]
    ) -> list[Loss]:
        """`just` has the calls that got a finding at this very hook."""
        if hook == "post_api_request":
            self._asked_at = self._machine.now()
        elif hook == "pre_llm_call":  # a resumed session keeps a prompt that was built from older files
            self._prompt_is_new = bool(payload.get("is_first_turn"))
            self._expects_rules = payload.get("platform") == "cli" and not self._machine.is_measured_build()
        losses: list[Loss] = []
        by_middleware = bool(payload.get("middleware_trace"))
        if self.prompt:
            prompt, self.prompt, is_new, self._prompt_is_new = self.prompt, "", self._prompt_is_new, False
            if is_new and not by_middleware:
                explained = {file_name(finding.cut.subject) for finding in findings if finding.cut.subject}
                losses += losses_in_prompt(prompt, self._machine, explained, expects_rules=self._expects_rules)
        if change is None:
            return self._with_suspects(losses)
        if self.changed_rows:
            losses += self._in_rows(change)
        of_the_context: list[Loss] = []
        if change.rewritten:
            of_the_context += losses_in(change, just, certain=hook != "pre_llm_call")
        if not by_middleware and (request := items(payload.get("request_messages"))):
            of_the_context += self._requests.compare(request, change)
        if of_the_context and self._machine.setting("context.engine") in (None, "compressor"):
            losses += of_the_context  # any other engine is a plugin that the user chose for shaping the context
        return self._with_suspects(losses)

    def never_entered(self, result: ToolResult) -> list[Loss]:
        """The conversation has the call, and went on without its result."""
        size = len(string(result.raw))
        loss = loss_of(result, Stage.ROW, Shortfall(0, size), subject_of(result.arguments))
        return self._with_suspects([loss] if size >= SMALLEST_TEXT else [])

    def _in_rows(self, change: Change) -> Iterator[LossWitnessed]:
        rows, self.changed_rows = self.changed_rows, []
        for row in rows:
            result, raw = row.result, string(row.result.raw)
            short = None if result.call_id in self.changed_by_plugins else shortfall(said_by(raw), row.text)
            if short and not any(raw[1:] in text for text in strings_in(change.messages)):  # a twin
                yield loss_of(result, Stage.ROW, short, subject_of(result.arguments))

    def _with_suspects(self, losses: list[Loss]) -> list[Loss]:
        for at, loss in enumerate(losses):
            if isinstance(loss, LossWitnessed) and (suspects := self._machine.plugins_on(SEAMS[loss.stage])):
                losses[at] = loss._replace(suspects=suspects, certain=False)
        return losses


def _only_ends_early(lacks: Sequence[object]) -> bool:
    return bool(lacks) and all(isinstance(lack, Missing) for lack in lacks)


def _against_sources(reads: Sequence[Read], *, is_measured: bool) -> list[Loss]:
    """A length alone counts only on a build whose caps nobody has measured."""
    losses = []
    for read in reads:
        compared = compare_with_disk(read)
        by_length = not (compared or is_measured or read.is_paged)
        losses.append(compared.loss if compared else at_a_cap(read.result) if by_length else None)
    return list(filter(None, losses))
