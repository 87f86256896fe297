"""One turn of one conversation: its hooks become events, and its events findings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from ...base.values import mapping, string
from ...host.channels import BEFORE_THE_CARD
from ..events import Row, ToolResult
from ..findings import Cut, Finding, Told, as_one_story
from ..parsing.messages import Step, arguments_of, calls_in, row_size, row_text, steps_newest_first
from ..parsing.results.reads import path_of
from ..parsing.rules_files import MOST_BYTES, appended_rules
from ..tracking.changes import Change
from ..tracking.outline import EMPTIED, form_of_row
from ..tracking.trackers.compactions import Compacted
from ..tracking.trackers.prompts import PromptChanged
from ..tracking.trackers.results import CopyRead, RulesAppended
from ..tracking.trackers.tracker import Payload
from ..tracking.view.filling import Filler
from ..tracking.view.lacks import OnlyEnds
from ..tracking.view.pieces import file_named
from ..tracking.view.view import A_MESSAGE, Carried
from ..tracking.witnesses.losses import Loss
from .conversation import Conversation
from .dispatch import Dispatcher, Found

TOOL_HOOKS = ("transform_tool_result", "post_tool_call")
REQUEST_HOOK = "pre_api_request"
SHOW_THE_CONVERSATION = ("pre_llm_call", REQUEST_HOOK, "post_llm_call")
UNEXPLAINED = "unexplained-loss"  # the rule that answers for a witness's fault


class Turn:
    def __init__(self, conversation: Conversation, opening: Payload, dispatcher: Dispatcher) -> None:
        self.conversation, self.lock = conversation, conversation.lock
        self.session_id = string(opening.get("session_id"))
        self.turn_id = string(opening.get("turn_id"))
        self.task_id = string(opening.get("task_id"))
        self.platform = string(opening.get("platform"))
        self.ended = False  # stays so in a turn that died without its end hook
        self.hooks_seen = 0
        self.prompt_asked_of = ""  # the session whose stored prompt this turn has looked for
        self.findings: list[Finding] = []
        self.rows: list[Row] = []
        self.history: Sequence[object] = ()  # the conversation, as the turn's opening or its newest request showed it
        # Requests still to be examined: a channel, what makes its payload, and from what. Adding one needs no lock.
        self.unexamined: list[tuple[str, Callable[[Any], Payload], Any]] = []
        self._is_examining = False
        self._dispatcher = dispatcher
        # Results that no hook has shown in the conversation yet, by call id, with the hook that brought each.
        self._pending: dict[str, tuple[str, ToolResult, Carried]] = {}
        self._just_explained: set[str] = set()  # the calls that got a finding at this hook
        self._not_in_view: list[ToolResult] | None = None

    @cached_property
    def _filler(self) -> Filler:
        return Filler(self.conversation.view, self.conversation.machine)

    def feed(self, hook: str, payload: Payload) -> None:
        """A request that is still `unexamined` comes first, so the order of events is the same whoever examines it."""
        with self.lock:
            self.hooks_seen += 1
            if self.unexamined:
                self.take_request()
            if hook in TOOL_HOOKS:
                self._take_result(hook, payload)
            else:
                self._take_hook(hook, payload)

    def take_request(self) -> None:
        """An entry leaves `unexamined` only when it is done with, so that an empty one means nothing to wait for."""
        with self.lock:
            while self.unexamined and not self._is_examining:
                (channel, read, given), self._is_examining = self.unexamined[0], True
                try:
                    if payload := read(given):
                        self._take_hook(channel, payload)
                except Exception as error:  # which must not cost the hook, or the turn's end, that came after it
                    self._dispatcher.failed(channel, error)
                finally:
                    del self.unexamined[0]
                    self._is_examining = False

    def _take_hook(self, hook: str, payload: Payload) -> None:
        conversation, change, messages = self.conversation, None, payload.get("conversation_history")
        self._just_explained.clear()
        if isinstance(messages, list) and hook in SHOW_THE_CONVERSATION:
            self.history = self.history if hook == "post_llm_call" else messages
            change = conversation.changes.compare(messages, is_the_answer=hook == "post_llm_call")
            if change.fresh:
                self._take_rows(change, is_earlier=hook == "pre_llm_call")
        for read in conversation.readers_of(hook):
            try:
                read(payload, change)
            except Exception as error:
                self._dispatcher.failed(read.__qualname__, error)
        while conversation.events:
            event = conversation.events.pop(0)
            self.report(event)
            if type(event) is PromptChanged:
                conversation.witnesses.prompt = event.prompt
            elif type(event) is Compacted:
                conversation.note_compaction(event)
        try:
            self._ask_witnesses(hook, payload, change)
        except Exception as error:
            self._dispatcher.failed(UNEXPLAINED, error)
        if conversation.slow_work and conversation.slow_work.unfinished:
            if hook in BEFORE_THE_CARD:
                conversation.slow_work.wait()
            self.take_slow_findings()

    def _ask_witnesses(self, hook: str, payload: Payload, change: Change | None) -> None:
        witnesses, slow_work = self.conversation.witnesses, self.conversation.slow_work
        if witnesses.results and (compare := witnesses.on_disk(self.findings)):
            if slow_work:
                slow_work.start(lambda: self._found_by(compare))
            else:
                self._add(self._found_by(compare), None, in_view=False)
        losses = witnesses.look(hook, payload, change, self.findings, self._just_explained)
        if change and self._pending and hook == REQUEST_HOOK:
            for call_id in (self._pending.keys() & change.now.calls) - change.now.rows.keys():
                losses += witnesses.never_entered(self._pending.pop(call_id)[1])
        for loss in losses:
            self.report(loss)

    def _found_by(self, compare: Callable[[], list[Loss]]) -> Found:
        try:
            return [found for loss in compare() for found in self._dispatcher.detect(loss)]
        except Exception as error:
            self._dispatcher.failed(UNEXPLAINED, error)
            return []

    def take_stored(self, steps: Sequence[Step], *, whole_view: bool) -> None:
        """Rows that no hook carried. Without `whole_view`, they join the view only if the turn has a finding."""
        self._not_in_view = None if whole_view or self.findings else []
        for step in steps:
            self._commit(step)

    def report(self, event: Any, result: ToolResult | None = None) -> None:
        """Has the rules read an event, which may be about one result."""
        found = self._dispatcher.detect(event)
        withdrawn = self._dispatcher.withdrawn_by.get(type(event))
        if found or withdrawn:
            self._withdraw({*(withdrawn or ()), *(rule.id for rule, _, _ in found if rule.is_running_total)})
            self._add(found, result, in_view=False)

    def take_slow_findings(self) -> None:
        for result, found in self.conversation.slow_work.finished() if self.conversation.slow_work else ():
            self._add(found, result, in_view=False)

    def result_of(self, call_id: str) -> ToolResult | None:
        """A result that has not reached the conversation yet."""
        return self._pending[call_id][1] if call_id in self._pending else None

    def results_without_a_row(self) -> list[ToolResult]:
        """The oldest build shows no row until the turn ends."""
        return [result for _, result, _ in self._pending.values()]

    def _take_result(self, hook: str, payload: Payload) -> None:
        # Both tool hooks carry most results, in an order that differs by build. The first one counts.
        call_id = string(payload.get("tool_call_id"))
        first_hook = self._pending[call_id][0] if call_id in self._pending else hook
        if hook != (first_hook if call_id else "transform_tool_result"):
            if call_id and payload.get("result") != self._pending[call_id][1].raw:
                self.conversation.witnesses.changed_by_plugins.add(call_id)
            return
        conversation, tool = self.conversation, string(payload.get("tool_name"))
        result = ToolResult(tool, call_id, mapping(payload.get("args")), payload.get("result"), conversation.machine)
        earlier = len(self.findings)
        carried = self._examine(result)
        if not call_id:
            self.findings[earlier:] = map(self._of_a_script, self.findings[earlier:])
        elif carried:
            self._pending[call_id] = hook, result, carried
            conversation.witnesses.results.append(result)
        for read in conversation.readers_of("result"):
            read(result)
        while conversation.events:
            self.report(conversation.events.pop(0), result)

    def _of_a_script(self, finding: Finding) -> Finding:
        """Whatever Hermes put into the result, only the script read it."""
        is_marked = (finding.cut.told or self._dispatcher.rules[finding.rule].told) is not Told.NOBODY
        return replace(finding, cut=replace(finding.cut, told=Told.SCRIPT)) if is_marked else finding

    def _examine(self, result: ToolResult) -> Carried | None:
        slow_work = self.conversation.slow_work
        found = self._dispatcher.detect(result, result.tool, slow_work.run if slow_work else None)
        if not found:
            if self._not_in_view is None:
                return self._filler.add_result(result)
            self._not_in_view.append(result)
            return None
        self._catch_up()
        carried = self._filler.add_result(result, [lack for _, _, cut in found for lack in cut.lacks])
        self._add(found, result, in_view=True)
        return carried

    def _catch_up(self) -> None:
        results, self._not_in_view = self._not_in_view, None
        for result in results or ():
            self._filler.add_result(result)

    def _take_rows(self, change: Change, *, is_earlier: bool) -> None:
        if is_earlier:  # rows that came before we were watching, as in a resumed session
            self.conversation.view.complete &= not any(message.get("role") == "tool" for message in change.fresh)
            return
        for step in reversed(list(steps_newest_first(change.messages if change.rewritten else change.fresh))):
            if step.rows and (not change.rewritten or self._is_new(step, change)):
                self._commit(step)

    def _is_new(self, step: Step, change: Change) -> bool:
        ids = (string(row.get("tool_call_id")) for row in step.rows)
        return any(each in self._pending or each not in change.before.rows for each in ids)

    def _commit(self, step: Step) -> None:
        asking, rows = step
        texts, calls = [row_text(rows[0])] if len(rows) == 1 else list(map(row_text, rows)), None
        for at, message in enumerate(rows):
            text = texts[at]
            call_id, carried = message.get("tool_call_id"), None
            call_id = call_id if type(call_id) is str else ""
            if self._pending and (hooked := self._pending.pop(call_id, None)):
                _, result, carried = hooked
                row, is_plain = Row(text, result, True, texts), text == result.raw
            else:
                calls = calls_in(asking) if calls is None else calls
                function = calls.get(call_id, {})
                tool = function.get("name") or message.get("name") or message.get("tool_name")
                tool = tool if type(tool) is str else ""
                result = ToolResult(tool, call_id, arguments_of(function), text, self.conversation.machine)
                carried = self._examine(result)
                # Whatever Hermes puts in the place of a JSON result, or after it, has a line break.
                row, is_plain = Row(text, result, False, texts), bool(result.data) and "\n" not in text
            self.rows.append(row)
            if not is_plain:
                found = self._dispatcher.detect(row, result.tool)
                if found or (row.hooked and not row.intact and isinstance(result.raw, str)):
                    self._settle(row, found, carried)
            if carried:
                carried.chars = row_size(message)
                if result.tool == "read_file" and self.conversation.view.previews:
                    self._check_for_a_copy(row)
            if not is_plain:
                for path, appended in appended_rules(row) or ():
                    self._take_rules(path, appended, result)

    def _settle(self, row: Row, found: Found, carried: Carried | None) -> None:
        """The row is not what the handler returned, or a rule has something to say of it."""
        self._catch_up()
        carried = carried or self.conversation.view.last_carrier(row.result.call_id)
        replacing = [cut for rule, _, cut in found if rule.replaces_result]
        preview = next((lack for cut in replacing for lack in cut.lacks if isinstance(lack, OnlyEnds)), None)
        if row.hooked and not replacing and form_of_row(row.text) in EMPTIED:
            self.conversation.view.lose(carried)  # a compaction came before any hook could show the row
            self.conversation.emptied_unseen.append(row.result.call_id)
        elif replacing or (not row.intact and isinstance(row.result.raw, str)):
            self._filler.settle(row, carried, preview, replaced=bool(replacing))
            if row.hooked and not found:
                self.conversation.witnesses.changed_rows.append(row)
        self._add(found, row.result, in_view=True)

    def _check_for_a_copy(self, row: Row) -> None:
        path = path_of(row.result)
        if chars := self.conversation.view.previews.get(file_named(path).label):
            self._add(self._dispatcher.detect(CopyRead(row, path, chars)), row.result, in_view=False)

    def _take_rules(self, path: str, appended: str, result: ToolResult) -> None:
        machine = self.conversation.machine
        if text := machine.read(path, MOST_BYTES):
            self._filler.add_file(path, text, {hash(line.strip()) for line in appended.split("\n")}, result.call_id)
        self.report(RulesAppended(path, appended, machine), result)

    def _add(self, found: Found, result: ToolResult | None, *, in_view: bool) -> None:
        """`in_view` says that the view knows already what these cuts report."""
        if not found:
            return
        self._catch_up()
        own_id = result.call_id if result else ""
        earlier = [each for each in self.findings if each.call_id == own_id] if _replaces(found) else []
        for rule, check, cut in found:
            if check.once and not self.conversation.is_news(rule.id, cut.subject):
                continue
            self._just_explained.add(call_id := cut.call_id or own_id)
            for lack in () if in_view else cut.lacks:
                self._filler.add_report(lack, own_id or A_MESSAGE)
            gaps = [gap for lack in cut.lacks for gap in self._filler.gaps_for(lack, call_id)]
            if rule.replaces_result:
                self.findings = [each for each in self.findings if each.call_id != own_id]
                gaps += [gap for each in earlier for gap in each.gaps]
                cut = as_one_story([each.cut for each in earlier], cut)
            self.findings.append(_finding(rule.id, self.session_id, call_id, cut, result, gaps))

    def _withdraw(self, rule_ids: set[str]) -> None:
        if rule_ids:
            self.findings = [finding for finding in self.findings if finding.rule not in rule_ids]


def _replaces(found: Found) -> bool:
    return any(rule.replaces_result for rule, _, _ in found)


def _finding(rule_id: str, session_id: str, call_id: str, cut: Cut, result: ToolResult | None, gaps: Any) -> Finding:
    tool, arguments = cut.tool or (result.tool if result else ""), result.arguments if result else {}
    return Finding(rule_id, session_id, tool, call_id, cut, arguments, gaps)
