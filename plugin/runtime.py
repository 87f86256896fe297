"""The plugin while it runs: every hook arrives here."""

import atexit
import threading
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..detectors.observer import Observer
from ..detectors.policy import MOST_BULLETS
from ..detectors.registry import all_rules
from ..detectors.turn import Turn
from ..detectors.values import string
from .background import briefly
from .callers import Callers, saw_message
from .certification import Certification
from .courier import Courier
from .hits import WAITING
from .host import HostMachine, hermes_home
from .journal import Journal, memory_of
from .requests import with_sheet, without_cards
from .settings import settings_in_force
from .sheet import make_sheet
from .surfaces import surface_of
from .turn_report import TurnReport

if TYPE_CHECKING:
    from .registration import Registration

REVIEW_THREAD = "bg-review"
DEAD_AFTER_SECONDS = 1.5  # of silence after a request has failed for good


class Runtime:
    def __init__(self, registration: "Registration") -> None:
        self.registration = registration
        self.machine = HostMachine(registration.ctx)
        self.observer = Observer(all_rules().values(), self.machine, self._on_close)
        self.certification = Certification(self.observer.dispatcher)
        self.journal = Journal(self.observer.session_ids)
        self.jobs: dict[object, Any] = {}  # what /limits left running in the background
        self.callers = Callers()
        self.courier = Courier(registration, self.certification, self.journal, self.machine)
        atexit.register(registration.guarded, "exit", self.observer.close_all)

    def on_hook(self, hook: str, payload: Mapping[str, Any]) -> Any:
        if threading.current_thread().name == REVIEW_THREAD:
            return None
        if hook == "pre_gateway_dispatch":
            saw_message(payload.get("event"))
            return None
        if hook == "on_session_finalize":
            self.observer.close_all(string(payload.get("session_id")))
            self.callers.saw_end(string(payload.get("session_id")))
            return None
        turn = self.observer.feed(hook, payload)
        if turn is None or hook == "on_session_end":
            return None
        with turn.lock:
            report = self.report_of(turn)
            report.hooks_seen += 1
            if hook == "transform_tool_result" and turn.findings and payload.get("session_id"):
                return report.noted_result(
                    string(payload.get("tool_call_id")), self.certification.standings(report.home)
                )
            if hook == "pre_llm_call":
                return self._begin(report, first=bool(payload.get("is_first_turn")))
            if hook == "transform_llm_output":
                return self.courier.with_reply(report, string(payload.get("response_text")))
            if hook == "post_llm_call":
                self.courier.confirm(report, string(payload.get("assistant_response")))
                # Not only at the end hook: by then a background review may have silenced standard error.
                self.courier.without_reply(report, self.courier.hits_of(report))
            elif hook == "api_request_error" and turn.findings:
                self._watch_for_death(report)
        return None

    def on_request(self, request: Any, session_id: str) -> dict[str, Any] | None:
        if not isinstance(request, dict):
            return None
        changed = without_cards(request)
        conversation = self.observer.conversation(session_id)
        if conversation and not self.registration.has_prompt_section and (sheet := memory_of(conversation).sheet):
            changed = with_sheet(changed, sheet)
        return None if changed is request else {"request": changed}

    def sheet(self) -> str:
        home = hermes_home()
        settings = settings_in_force(home)
        return make_sheet(self.certification.standings(home), settings, self.machine) if settings.sheet else ""

    def report_of(self, turn: Turn) -> TurnReport:
        if "offcuts" not in turn.memory:
            turn.memory["offcuts"] = TurnReport(turn, hermes_home(), surface_of(self.registration.ctx, turn.platform))
        report: TurnReport = turn.memory["offcuts"]
        return report

    def _begin(self, report: TurnReport, *, first: bool) -> dict[str, str] | None:
        if not report.turn.conversation.is_subagent:
            self.callers.saw_turn(report.turn.session_id, report.surface)
        if report.memory.sheet is not None:
            return None
        # Made once a session, so that the provider's cache of the prompt stays valid.
        report.memory.sheet = sheet = self.sheet()
        if self.registration.has_prompt_section or self.registration.has_middleware:
            return None
        return {"context": sheet} if sheet and first else None

    def _watch_for_death(self, report: TurnReport) -> None:
        """A turn that fails for good fires no further hook. Any hook that does come shows it to be alive."""
        hooks_seen = report.hooks_seen

        def check() -> None:
            time.sleep(DEAD_AFTER_SECONDS)
            with report.turn.lock:
                alive = report.hooks_seen != hooks_seen or report.turn.conversation.turn is not report.turn
                if not alive and any(finding.rule == "reply-failed" for finding in report.turn.findings):
                    hits = self.courier.hits_of(report)
                    self.courier.without_reply(report, hits)

        briefly(lambda: self.registration.guarded("a failed turn", check), 0)

    def _on_close(self, turn: Turn) -> None:
        self.registration.guarded("the end of a turn", lambda: self._finish(turn))

    def _finish(self, turn: Turn) -> None:
        with turn.lock:
            report = self.report_of(turn)
            hits, memory = self.courier.hits_of(report), report.memory
            # A turn found dead may be closed from another session's hook, where a post would go astray.
            if turn.ended or report.surface == "cli":
                self.courier.without_reply(report, hits)
            report.count_reads()
            memory.hits.extend(hits)
            carried_over = []
            if not turn.conversation.is_subagent:
                for hit in report.overflow:
                    hit.outcome = "the card was full"
                carried_over = memory.waiting
                memory.waiting = [hit for hit in hits if hit.outcome == WAITING][:MOST_BULLETS]
            del turn.memory["offcuts"]  # it refers back to the turn, which holds every result
        self.journal.save(report.home, [*carried_over, *hits])
