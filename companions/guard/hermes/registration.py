"""Ties the guard to Hermes's hooks and commands, from its first load to its last unload."""

import asyncio
import atexit
import functools
import sys
import threading
from collections.abc import Callable
from typing import Any

from .. import commands
from ..homes import root_of
from ..keeping import auditing
from ..keeping.watch import Watch
from ..table import NAME
from . import chat, host, jobs, reloading, workers
from .guarding import HARMLESS, Directive, Guard
from .hooks import Callbacks, Hooks, harmless
from .owner import Audience, Owners
from .telling import Teller

DESCRIPTION = "Keep the agent from wrecking Hermes, and undo what it did"
NO_ROOM = "The newest change is not recorded yet. Free some room on the guard's disk, and then undo again."
RELOAD_SECONDS = 60.0  # that Hermes may take to load its plugins anew


class Registration:
    def __init__(self, ctx: Any) -> None:
        self._ctx, self.teller, self._owners = ctx, Teller(ctx), Owners()
        self.guard, self._root = Guard(self.teller), root_of(host.home())
        self._loads: dict[str, Hooks] = {}  # by profile
        self._stopping: threading.Timer | None = None
        self._in_a_call: list[tuple[str, str]] = []  # each running one's conversation and turn

    def register(self) -> None:
        reloading.running()[self._root] = self
        self.register_again(self._ctx)
        harmless(auditing.listen)(host.store())
        auditing.before_a_job.append(self._on_job)
        if host.may_be_a_gateway():
            workers.follow(host.store(), self.guard.keeper, self.teller, lambda: not self._is_running)
        atexit.register(harmless(self.teller.end_all))
        atexit.register(harmless(self.guard.look_a_last_time))

    def register_again(self, ctx: Any) -> None:
        """A later version of the plugin may call this."""
        self._stopping.cancel() if self._stopping else None
        self._ctx = self.teller.ctx = ctx
        early: Callbacks = {
            "pre_tool_call": self._before_a_call, "post_tool_call": self.guard.after, "pre_llm_call": self._on_turn,
            "post_llm_call": self._on_answer, "on_session_end": self._on_answer,
            "subagent_start": self._on_subagent, "pre_gateway_dispatch": self._on_message,
            "pre_approval_request": self.guard.approvals.asked, "post_approval_response": self.guard.approvals.answered,
        }  # fmt: skip
        late: Callbacks = {"pre_tool_call": self.guard.ask, "transform_llm_output": self._on_reply}
        if hasattr(ctx, "register_middleware"):  # which chains, and so displaces nobody
            ctx.register_middleware("tool_execution", self._around_a_call)
            ctx.register_middleware("llm_execution", self._around_a_request)
        else:
            late["transform_tool_result"] = self._on_result
        self._drop_the_load_for(home := host.home())
        self._loads[home] = Hooks(ctx, early, late)
        for name in filter(host.is_free, ("guard", "rescue")):
            ctx.register_command(name, self._slash_command, description=DESCRIPTION, args_hint="[help]")
        ctx.register_cli_command(NAME, DESCRIPTION, commands.configure, self._shell_command)
        if hasattr(ctx, "on_unload"):
            ctx.on_unload(lambda: self._on_unload(home))
        if self.teller.is_in_a_turn:
            self._add_the_late_hooks()

    def _drop_the_load_for(self, home: str) -> None:
        if hooks := self._loads.pop(home, None):
            hooks.late.clear()

    def _on_unload(self, home: str) -> None:
        """Hermes does not say whether it is about to load the guard again."""
        self._drop_the_load_for(home)
        if self.guard.has_started and not self._loads:
            self._stopping = threading.Timer(RELOAD_SECONDS, harmless(self._wind_up))
            self._stopping.daemon = True
            self._stopping.start()
        elif not self._loads:
            self.stop()

    def _wind_up(self) -> None:
        """So that no later start takes this for a kill."""
        reloading.running().pop(self._root, None)
        self.guard.close_all()
        self.teller.end_all()
        self.stop()

    @property
    def _is_running(self) -> bool:
        return reloading.running().get(self._root) is self

    def stop(self) -> None:
        """Python's audit hook stays, and a job's script would start the watch again through it."""
        auditing.before_a_job[:] = [each for each in auditing.before_a_job if each != self._on_job]
        if self._is_running:
            del reloading.running()[self._root]
        self.guard.stop()

    def _on_job(self, words: list[str], process: Any) -> None:
        jobs.watch_script(self.guard.keeper, words, process)

    def _add_the_late_hooks(self) -> None:
        for each in list(self._loads.values()):
            each.add_the_late_ones()

    def _follow(self, session_id: str = "", turn_id: str = "", **_: Any) -> None:
        """A compression may give a conversation a new id in the middle of its turn."""
        self.teller.resume(session_id, turn_id)
        if earlier := self.teller.follow(session_id, turn_id):
            self.guard.keeper().watch.own_work.rename(earlier, session_id)

    def _before_a_call(self, **call: Any) -> Directive:
        self._follow(**call)
        if is_loading := any(each.late for each in list(self._loads.values())):
            self._add_the_late_hooks()
        return self.guard.before(**call, is_loading=is_loading)

    def _on_message(self, **message: Any) -> None:
        self._owners.saw_message(**message)
        chat.saw_message(**message)

    def _on_subagent(self, parent_session_id: str = "", child_session_id: str = "", **_: Any) -> None:
        self.teller.saw_subagent(parent_session_id, child_session_id)
        self.guard.keeper().watch.own_work.lend(parent_session_id, child_session_id)

    def _on_turn(self, session_id: str = "", platform: str = "", turn_id: str = "", **_: Any) -> dict[str, str] | None:
        self._add_the_late_hooks()
        if _is_a_review(platform):
            return None
        keeper = self.guard.keeper()
        keeper.watch.own_work.begin(session_id)
        keeper.back_up()
        keeper.proofreader.excuse_all()
        keeper.begin(Watch.recover)
        keeper.begin(Watch.take_hold_again)
        keeper.begin(lambda watch: watch.patrol.start_if_needed())
        audience = Audience.OWNER if host.is_a_kanban_worker() else self._owners.audience_of(platform)
        self.teller.begin(session_id, platform or "", keeper.store, audience, turn_id)
        self.teller.find_the_stream(session_id)
        return {"context": f"[Guard: {note}]"} if (note := self.teller.note_for(session_id)) else None

    def _on_result(self, result: Any = None, session_id: str = "", **call: Any) -> str | None:
        self.guard.after(**call)
        is_a_reviews = call.get("tool_name") in HARMLESS and host.works_by_itself()  # which has no other tools
        return None if is_a_reviews else self.teller.with_note(result, session_id)

    def _around_a_call(self, args: Any, next_call: Callable[[Any], Any], **call: Any) -> Any:
        if call.get("tool_name") in HARMLESS:
            result = next_call(args)
            return harmless(self._on_result)(**call | {"result": result}) or result
        harmless(self.guard.approvals.starts)(**call)
        self._in_a_call.append(whose := (call.get("session_id") or "", call.get("turn_id") or ""))
        try:
            result = next_call(args)
        finally:
            self._in_a_call.remove(whose)
        told = harmless(self._on_result)(**call | {"result": result})
        harmless(self._wait_for_the_hooks)()
        return told or result

    def _around_a_request(
        self, request: Any, next_call: Callable[[Any], Any], session_id: str = "", turn_id: str = "", **_: Any
    ) -> Any:
        harmless(self._follow)(session_id, turn_id) if turn_id else None
        harmless(self.teller.find_the_stream)(session_id)
        response = next_call(harmless(self.teller.with_request)(request, session_id) or request)
        harmless(self._wait_for_the_hooks)()
        return response

    def _wait_for_the_hooks(self) -> None:
        """While Hermes loads its plugins anew, the next call or the reply would reach none of them."""
        if reloading.wait_for_its_end():
            self._add_the_late_hooks()

    def _on_reply(
        self, response_text: str = "", session_id: str = "", turn_id: str = "", platform: str = "", **_: Any
    ) -> str | None:
        if _is_a_review(platform):
            return None
        self._follow(session_id, turn_id)
        if not (self.teller.is_in_another_turn(session_id, turn_id) or self._another_in_a_call(session_id, turn_id)):
            self.guard.end_turn(session_id)
        if not hasattr(self._ctx, "register_middleware") and (note := self.teller.note_for_the_parent_of(session_id)):
            return f"{response_text}\n\n[Guard: {note}]"  # no hook there sees the result of a delegation
        return self.teller.with_reply(response_text, session_id)

    def _on_answer(
        self,
        session_id: str = "",
        assistant_response: str = "",
        interrupted: bool = False,
        turn_id: str = "",
        platform: str = "",
        **_: Any,
    ) -> None:
        if not (_is_a_review(platform) or self.teller.is_in_another_turn(session_id, turn_id)):
            self._follow(session_id, turn_id)
            if not (other := self._another_in_a_call(session_id, turn_id)):
                self.guard.end_turn(session_id)
            self.teller.end(session_id, assistant_response or "", was_interrupted=interrupted)
            self.teller.resume(session_id, other)
        if host.ends_without_a_word():
            self.guard.keeper().do(Watch.let_go)
        elif not self.teller.is_in_a_turn:
            self.guard.keeper().rest_soon()

    def _another_in_a_call(self, session: str, turn: str) -> str:
        """The name of such a turn of that conversation. Up to 0.19, a reply does not say which turn it ends."""
        others = (name for its, name in list(self._in_a_call) if its == session and name not in ("", turn))
        return next(others, "")

    async def _slash_command(self, raw: str = "", platform: str = "", **_: Any) -> str:
        """On a thread, so that a long undo holds up no other chat."""
        raw = raw or ""
        if refusal := self._owners.why_not(platform):
            return refusal
        if await asyncio.to_thread(self.guard.has_unsaved_damage) and raw.lower().split()[:1] == ["undo"]:
            return NO_ROOM
        answer = functools.partial(commands.answer, in_a_chat=True, profile=chat.profile())
        return (await asyncio.to_thread(answer, host.capped_store(), raw.split(), host.version())).text

    def _shell_command(self, options: Any) -> None:
        """It exits, since older builds ignore a returned status."""
        sys.exit(commands.run_in_shell(host.capped_store(), options, host.version()))


def _is_a_review(platform: str) -> bool:
    """It runs under the id of the user's conversation, also during the next turn, and nobody reads its reply."""
    return host.works_by_itself() and platform != "curator"
