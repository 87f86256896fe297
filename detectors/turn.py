"""One turn of one conversation: its results, its rows and the findings in them."""

import json
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .dispatch import Dispatcher
from .events import Hook, Row, ToolResult
from .findings import Cut, Finding
from .machine import Machine
from .messages import Step, arguments_of, row_text, steps_newest_first
from .rule import RESULT, ROW, Rule
from .values import items, mapping, string

TOOL_HOOKS = ("transform_tool_result", "post_tool_call")
NOT_HOOKED = ("", None)


class Conversation:
    """What outlasts a turn. Older builds change the session id at each compaction; `id` stays the first one seen."""

    def __init__(self, first_session_id: str) -> None:
        self.id = first_session_id
        self.parent: Conversation | None = None
        self.is_subagent = False
        self.memory: dict[str, Any] = {}
        self.turn: Turn | None = None


class Turn:
    def __init__(
        self, conversation: Conversation, opening: Mapping[str, Any], dispatcher: Dispatcher, machine: Machine
    ) -> None:
        self.conversation = conversation
        self.session_id = string(opening.get("session_id"))
        self.turn_id = string(opening.get("turn_id"))
        self.task_id = string(opening.get("task_id"))
        self.platform = string(opening.get("platform"))
        self.ended = False  # stays so in a turn that died without its end hook
        self.findings: list[Finding] = []
        self.memory: dict[str, Any] = {}
        self.lock = threading.RLock()
        self._dispatcher, self._machine = dispatcher, machine
        self._pending: dict[str, tuple[str, ToolResult]] = {}  # by call id, with the hook that brought it
        self._steps: list[list[Row]] = []
        history = map(mapping, items(opening.get("conversation_history")))
        self._committed = {string(message.get("tool_call_id")) for message in history} - {""}

    def feed(self, hook: str, payload: Mapping[str, Any]) -> None:
        with self.lock:
            if hook in TOOL_HOOKS:
                self._take_result(hook, payload)
                return
            if hook in ("pre_api_request", "post_llm_call"):
                self._take_rows(items(payload.get("conversation_history")), newest_only=hook == "pre_api_request")
            event = Hook(hook, payload, self._machine, self.conversation.memory, self.memory)
            found = self._dispatcher.detect(hook, event)
            if withdrawn := {rule_id for rule, _ in found for rule_id in rule.supersedes}:
                self.findings = [finding for finding in self.findings if finding.rule not in withdrawn]
            for rule, cut in found:
                self.findings.append(Finding(rule.id, self.session_id, cut.tool, cut.call_id, cut))

    def result_of(self, call_id: str) -> ToolResult | None:
        """A result that has not reached the conversation yet."""
        return self._pending[call_id][1] if call_id in self._pending else None

    def rows(self) -> list[Row]:
        return [row for step in self._steps for row in step]

    def row_count(self) -> int:
        return sum(map(len, self._steps))

    def followed_up(self, finding: Finding) -> bool:
        """Whether a successful call, in the finding's step or a later one, brought some of what was missing."""
        steps = [{row.result.call_id for row in step} for step in self._steps]
        start = next((at for at, ids in enumerate(steps) if finding.call_id in ids), 0)
        later = [self._as_delivered(row) for step in self._steps[start:] for row in step]
        # The oldest build shows no row before the turn's end, and a turn that dies never does.
        waiting = [result for _, result in self._pending.values()]
        ids = [result.call_id for result in waiting]
        later = waiting[ids.index(finding.call_id) :] if finding.call_id in ids else later + waiting
        made_good_by = self._dispatcher.rules[finding.rule].made_good_by
        try:
            return any(
                made_good_by(finding, result)
                for result in later
                if result.call_id != finding.call_id and not result.failed
            )
        except Exception as error:
            self._dispatcher.failed(finding.rule, error)
            return False

    def _result(self, tool: str, call_id: str, arguments: Mapping[str, Any], raw: Any) -> ToolResult:
        return ToolResult(tool, call_id, arguments, raw, self._machine, self.conversation.memory)

    def _as_delivered(self, row: Row) -> ToolResult:
        if row.intact or not row.hooked or not isinstance(row.result.raw, str):
            return row.result
        return self._result(row.tool, row.result.call_id, row.result.arguments, row.text)

    def _take_result(self, hook: str, payload: Mapping[str, Any]) -> None:
        # Both tool hooks carry most results, in an order that differs by build. The first one counts.
        call_id = string(payload.get("tool_call_id"))
        first_hook = self._pending[call_id][0] if call_id in self._pending else hook
        if hook != (first_hook if call_id else "transform_tool_result"):
            return
        tool, arguments = string(payload.get("tool_name")), mapping(payload.get("args"))
        result = self._result(tool, call_id, arguments, payload.get("result"))
        if call_id:
            self._pending[call_id] = hook, result
        self._examine(result)

    def _examine(self, result: ToolResult) -> None:
        for rule, cut in self._dispatcher.detect(RESULT, result, result.tool):
            self._add(rule.id, result, cut)

    def _add(self, rule_id: str, result: ToolResult, cut: Cut) -> None:
        tool, call_id = cut.tool or result.tool, cut.call_id or result.call_id
        self.findings.append(Finding(rule_id, self.session_id, tool, call_id, cut, result.arguments))

    def _take_rows(self, messages: Sequence[Any], *, newest_only: bool) -> None:
        steps, pending, committed = [], self._pending, self._committed
        for step in steps_newest_first(messages):
            ids = [string(row.get("tool_call_id")) for row in step.rows]
            if not committed.issuperset(ids) or not pending.keys().isdisjoint(ids):
                steps.append((step, ids, [pending.pop(call_id, NOT_HOOKED)[1] for call_id in ids]))
            if newest_only:
                break
        for step, ids, results in reversed(steps):
            self._commit(step, ids, results)

    def _commit(self, step: Step, ids: list[str], hooked: list[ToolResult | None]) -> None:
        calls, texts, rows = {} if all(hooked) else step.calls(), list(map(row_text, step.rows)), []
        self._committed.update(ids)
        for message, call_id, text, handlers in zip(step.rows, ids, texts, hooked, strict=True):
            if (result := handlers) is None:
                function = calls.get(call_id, {})
                tool = string(function.get("name") or message.get("name") or message.get("tool_name"))
                self._examine(result := self._result(tool, call_id, arguments_of(function), text))
            rows.append(row := Row(text, result, handlers is not None, texts))
            if found := self._dispatcher.detect(ROW, row, result.tool):
                self._add_row_cuts(row, found)
        self._steps.append(rows)

    def _add_row_cuts(self, row: Row, found: list[tuple[Rule, Cut]]) -> None:
        call_id = row.result.call_id
        earlier = [finding.cut for finding in self.findings if finding.call_id == call_id]
        for rule, cut in found:
            if rule.replaces_result:
                self.findings = [finding for finding in self.findings if finding.call_id != call_id]
            self._add(rule.id, row.result, _as_one_story(earlier, cut) if rule.replaces_result else cut)


def _as_one_story(earlier: list[Cut], last: Cut) -> Cut:
    """Of a result that was cut twice: what finally arrived, of all that there was."""
    sized = [cut for cut in earlier if cut.unit == last.unit and cut.seen and cut.total]
    if not sized or last.seen is None or last.total is None:
        return last
    # What comes before the first cut text is the tool's envelope, and no part of it.
    envelope = max(last.kept.find(json.dumps(sized[0].kept[:12], ensure_ascii=False)[1:-1]), 0)
    # Two rules can describe one cut, as of a long page that is also all on one line.
    by_subject = {cut.subject: (cut.total or 0) - (cut.seen or 0) for cut in sized[::-1]}
    subject = sized[0].subject or last.subject
    return replace(last, seen=last.seen - envelope, total=last.total + sum(by_subject.values()), subject=subject)
