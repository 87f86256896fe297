"""Hands our callbacks to Hermes. None of them waits for the plugin to load, and none lets a fault through."""

import atexit
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..host.channels import AT_EVERY_STEP, HOOKS_AT_LOADING, LATE_HOOKS
from .background import BeforeHardExit
from .cards.stored_cards import CardRemover
from .connection import Connection
from .host import known_hooks, will_run_turns
from .loading import Loader
from .sessions.senders import saw_message

if TYPE_CHECKING:
    from .runtime import Runtime

DESCRIPTION = "What Hermes cut from what the model saw"
EXIT_SECONDS = 1.0
LOADING_SECONDS = 20.0


class Registration:
    def __init__(self, ctx: Any) -> None:
        self.connection = Connection(ctx)
        self.loader: Loader[Runtime] = Loader(self._load)
        self._card_remover = CardRemover()
        self._hooks_to_come = list(LATE_HOOKS)
        self._before_hard_exit = BeforeHardExit(self._wait_for_chores)

    def register(self) -> None:
        connection = self.connection
        for hook in HOOKS_AT_LOADING:
            self._register_hook(hook)
        connection.has_prompt_section = connection.offer("register_system_prompt_section", "offcuts", self._section)
        # Unlike `llm_request`, this kind chains with other plugins' on every build, and makes Hermes copy nothing.
        # It cannot cross into an isolated host.
        if not connection.is_isolated:
            connection.has_middleware = connection.offer("register_middleware", "llm_execution", self._llm_execution)
        for name in filter(connection.may_use_command, ("offcuts", "limits")):
            connection.offer("register_command", name, self._slash_command, description=DESCRIPTION, args_hint="[help]")
        if not connection.is_isolated:
            connection.offer("register_cli_command", "limits", DESCRIPTION, self._set_up_shell, self._shell_command)
        connection.offer("on_unload", self.finish)
        atexit.register(self.finish)
        self.loader.start_when(will_run_turns)

    @property
    def runtime(self) -> "Runtime":
        """Waits for the loading, so it is for commands only."""
        return self.loader.start().result()

    def finish(self) -> None:
        self.loader.catch_up(LOADING_SECONDS)
        if runtime := self.loader.loaded:
            self.connection.guarded("exit", lambda: runtime.finish(EXIT_SECONDS))

    def _wait_for_chores(self) -> None:
        """Closes no turn: logging is also shut down whenever a library configures it anew."""
        self.loader.catch_up(LOADING_SECONDS)
        if runtime := self.loader.loaded:
            runtime.chores.wait(EXIT_SECONDS)

    def _load(self) -> "Runtime":
        from .runtime import Runtime

        return Runtime(self.connection)

    def _register_hook(self, hook: str) -> None:
        is_a_step = hook in AT_EVERY_STEP

        def callback(**payload: Any) -> Any:
            self.connection.fired[hook] += 1
            try:
                # The usual hook, which is no fork's. After a wait, each call on the way costs microseconds.
                if is_a_step and (runtime := self.loader.loaded) and (turn := runtime.observer.turn_named_by(payload)):
                    return runtime.on_step(turn, hook, payload)
                return self._on_hook(hook, payload)
            except Exception:
                self.connection.ignore_fault(hook)
                return None

        # An unknown hook would cost a warning at every start.
        if hook in (known_hooks() or HOOKS_AT_LOADING) and self.connection.offer("register_hook", hook, callback):
            self.connection.hooks[hook] = callback

    def _on_hook(self, hook: str, payload: dict[str, Any]) -> Any:
        if hook == "pre_gateway_dispatch":
            return None if self.connection.is_isolated else saw_message(payload.get("event"))
        if self.connection.in_a_fork():
            return None
        if hook == "pre_llm_call":
            while self._hooks_to_come:
                self._register_hook(self._hooks_to_come.pop(0))
        if self.loader.loaded:
            return self.loader.loaded.on_hook(hook, payload, in_time=True)
        if hook == "on_session_finalize":
            self.loader.catch_up(EXIT_SECONDS)  # some commands now exit without running `atexit`
        # Hermes goes on adding to its lists.
        kept = {key: list(value) if isinstance(value, list) else value for key, value in payload.items()}
        return self._once_loaded(hook, lambda runtime, in_time: runtime.on_hook(hook, kept, in_time=in_time))

    def _once_loaded(self, name: str, action: Callable[["Runtime", bool], Any]) -> Any:
        guarded = self.connection.guarded
        return guarded(name, lambda: self.loader.call(lambda *given: guarded(name, lambda: action(*given))))

    def _section(self, session: Any = None, *_: Any, **__: Any) -> str:
        sheet = self._once_loaded("the sheet", lambda runtime, in_time: runtime.section(session, in_time=in_time))
        return str(sheet or "")

    def _llm_execution(
        self, request: Any, next_call: Callable[[Any], Any], session_id: str = "", turn_id: str = "", **_: Any
    ) -> Any:
        turn = None
        try:
            if self.connection.stores_cards:
                request = self._card_remover.without_cards(request, turn_id)
            if runtime := self.loader.loaded:
                request, turn = runtime.outgoing.send(request, session_id, turn_id)
        except Exception:
            self.connection.ignore_fault("llm_execution")
        try:
            return next_call(request)  # the provider's errors are Hermes's to handle
        finally:
            # Hermes changes a failed request in place to try it again, so it must have been examined by now.
            if turn and turn.unexamined:
                self.connection.guarded("pre_api_request", turn.take_request)

    def _slash_command(
        self, raw: str = "", session_id: str = "", session_key: str = "", platform: str = "", **others: Any
    ) -> str:
        def answer() -> str:
            runtime = self.runtime  # first, so that two threads never import our modules at once
            from .limits import answer_slash_command

            stored_id = others.get("stored_session_id") or session_id
            surface = platform if platform == "local" else others.get("surface") or platform
            return answer_slash_command(runtime, raw or "", stored_id, session_key, surface)

        text = self.connection.guarded("/limits", answer)
        return str(text or "Offcuts could not answer. The cause is in Hermes's agent log.")

    def _set_up_shell(self, parser: Any) -> None:
        # Hermes builds every command's parser at each start, so ours is built only when it is used.
        parser.add_argument("words", nargs="...", help="what to show; `hermes limits help` lists the choices")

    def _shell_command(self, options: Any) -> None:
        runtime = self.runtime
        from .limits.shell import run_in_shell

        sys.exit(run_in_shell(runtime, options.words))  # older builds ignore a returned status
