"""Hands the guard's callbacks to Hermes. None lets a fault through, since that would block the user's tools."""

import asyncio
import atexit
import functools
import logging
import sys
import threading
from collections.abc import Callable
from typing import Any

from .. import commands
from ..keeping import auditing
from ..keeping.watch import Watch
from ..table import NAME
from . import chat, host, jobs, reloading
from .guarding import HARMLESS, Guard
from .owner import Audience, Owners
from .telling import Teller

DESCRIPTION = "Keep the agent from wrecking Hermes, and undo what it did"
NO_ROOM = "The newest change is not recorded yet. Free some room on the guard's disk, and then undo again."
RELOAD_SECONDS = 60.0  # that Hermes may take to load its plugins anew
logger = logging.getLogger(__name__)


def harmless(callback: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(callback)
    def guarded(*arguments: Any, **payload: Any) -> Any:
        try:
            return callback(*arguments, **payload)
        except Exception:
            logger.warning("The guard failed in %s.", callback.__name__, exc_info=True)
            return None

    return guarded


class Registration:
    def __init__(self, ctx: Any) -> None:
        self._ctx, self.teller, self._owners = ctx, Teller(ctx), Owners()
        self.guard, self._key = Guard(self.teller), reloading.key_for(host.home())
        self._late: dict[str, Callable[..., Any]] = {}
        self._stopping: threading.Timer | None = None

    def register(self) -> None:
        self._hand_over_the_callbacks()
        harmless(auditing.listen)(host.store())
        auditing.before_a_job.append(self._on_job)
        auditing.before_a_worker.append(functools.partial(self.teller.courier.collect_for_workers, host.store()))
        reloading.running()[self._key] = self
        atexit.register(harmless(self.teller.end_all))
        atexit.register(harmless(self.guard.look_a_last_time))

    def register_again(self, ctx: Any) -> None:
        """A later version of the plugin may call this."""
        self._stopping.cancel() if self._stopping else None
        self._ctx = self.teller.ctx = ctx
        self._hand_over_the_callbacks()

    def _hand_over_the_callbacks(self) -> None:
        ctx = self._ctx
        self._add_hooks({
            "pre_tool_call": self.guard.before, "post_tool_call": self._after_a_call, "pre_llm_call": self._on_turn,
            "post_llm_call": self._on_answer, "on_session_end": self._on_answer,
            "subagent_start": self._on_subagent, "pre_gateway_dispatch": self._on_message,
            "pre_approval_request": self.guard.approvals.asked, "post_approval_response": self.guard.approvals.answered,
        })  # fmt: skip
        # Of several plugins' answers Hermes takes the first, so these wait for a turn, and thus come after the others.
        late: dict[str, Callable[..., Any]] = {"pre_tool_call": self.guard.ask, "transform_llm_output": self._on_reply}
        if hasattr(ctx, "register_middleware"):  # which chains, and so displaces nobody
            ctx.register_middleware("tool_execution", self._around_a_call)
            ctx.register_middleware("llm_execution", self._around_a_request)
        else:
            late["transform_tool_result"] = self._on_result
        self._late = late
        for name in filter(host.is_free, ("guard", "rescue")):
            ctx.register_command(name, self._slash_command, description=DESCRIPTION, args_hint="[help]")
        ctx.register_cli_command(NAME, DESCRIPTION, commands.configure, self._shell_command)
        if hasattr(ctx, "on_unload"):
            ctx.on_unload(self._on_unload)

    def _on_unload(self) -> None:
        """Hermes does not say whether it is about to load the guard again."""
        self._late = {}
        if self.guard.has_started:
            self._stopping = threading.Timer(RELOAD_SECONDS, harmless(self._wind_up))
            self._stopping.daemon = True
            self._stopping.start()
        else:
            self.stop()

    def _wind_up(self) -> None:
        """So that no later start takes this for a kill."""
        reloading.running().pop(self._key, None)
        self.guard.close_all()
        self.teller.end_all()
        self.stop()

    def stop(self) -> None:
        """Python's audit hook stays, and a job's script would start the watch again through it."""
        auditing.before_a_job[:] = [each for each in auditing.before_a_job if each != self._on_job]
        if reloading.running().get(self._key) is self:
            del reloading.running()[self._key]
        self.guard.stop()

    def _on_job(self, words: list[str], process: Any) -> None:
        jobs.watch_script(self.guard.keeper, words, process)

    def _add_hooks(self, callbacks: dict[str, Callable[..., Any]]) -> None:
        for hook in filter(host.has_hook, list(callbacks)):
            if callback := callbacks.pop(hook, None):  # unless another chat's thread was quicker
                self._ctx.register_hook(hook, harmless(callback))

    def _add_late_hooks(self) -> None:
        """At each step of a turn, since Hermes may have loaded its plugins anew since the last."""
        self._add_hooks(self._late)

    def _after_a_call(self, **call: Any) -> None:
        self._add_late_hooks()
        self.guard.after(**call)

    def _on_message(self, **message: Any) -> None:
        self._owners.saw_message(**message)
        chat.saw_message(**message)

    def _on_subagent(self, parent_session_id: str = "", child_session_id: str = "", **_: Any) -> None:
        self.teller.saw_subagent(parent_session_id, child_session_id)
        self.guard.keeper().watch.own_work.lend(parent_session_id, child_session_id)

    def _on_turn(self, session_id: str = "", platform: str = "", **_: Any) -> dict[str, str] | None:
        self._add_late_hooks()
        keeper = self.guard.keeper()
        keeper.watch.own_work.begin(session_id)
        keeper.back_up()
        keeper.proofreader.excuse_all()
        keeper.begin(Watch.recover)
        keeper.begin(Watch.take_hold_again)
        keeper.begin(lambda watch: watch.patrol.start_if_needed())
        audience = Audience.OWNER if host.is_a_kanban_worker() else self._owners.audience_of(platform)
        self.teller.begin(session_id, platform or "", keeper.store, audience)
        self.teller.find_the_stream(session_id)
        return {"context": f"[Guard: {note}]"} if (note := self.teller.note_for(session_id)) else None

    def _on_result(self, result: Any = None, session_id: str = "", **call: Any) -> str | None:
        self.guard.after(**call)
        return self.teller.with_note(result, session_id)

    def _around_a_call(self, args: Any, next_call: Callable[[Any], Any], **call: Any) -> Any:
        if call.get("tool_name") not in HARMLESS:
            harmless(self.guard.approvals.starts)(**call)
        result = next_call(args)
        return harmless(self._on_result)(**call | {"result": result}) or result

    def _around_a_request(self, request: Any, next_call: Callable[[Any], Any], session_id: str = "", **_: Any) -> Any:
        harmless(self.teller.find_the_stream)(session_id)
        response = next_call(harmless(self.teller.with_request)(request, session_id) or request)
        harmless(self._add_late_hooks)()
        return response

    def _on_reply(self, response_text: str = "", session_id: str = "", **_: Any) -> str | None:
        self.guard.end_turn(session_id)
        if not hasattr(self._ctx, "register_middleware") and (note := self.teller.note_for_the_parent_of(session_id)):
            return f"{response_text}\n\n[Guard: {note}]"  # no hook there sees the result of a delegation
        return self.teller.with_reply(response_text, session_id)

    def _on_answer(
        self, session_id: str = "", assistant_response: str = "", interrupted: bool = False, **_: Any
    ) -> None:
        self.guard.end_turn(session_id)
        self.teller.end(session_id, assistant_response or "", was_interrupted=interrupted)
        if host.ends_without_a_word():
            self.guard.keeper().do(Watch.let_go)
        elif not self.teller.is_in_a_turn:
            self.guard.keeper().rest_soon()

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
