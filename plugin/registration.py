"""Hands our callbacks to Hermes. Each loads the plugin on first use, and none lets a fault through."""

import logging
import sys
import threading
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .runtime import Runtime

HOOKS = (
    "pre_llm_call", "pre_api_request", "post_api_request", "api_request_error", "transform_tool_result",
    "post_tool_call", "subagent_start", "subagent_stop", "pre_auxiliary_call", "post_auxiliary_call",
    "transform_llm_output", "post_llm_call", "on_session_end", "on_session_finalize", "pre_gateway_dispatch",
)  # fmt: skip
DESCRIPTION = "What Hermes cut from what the model saw"
MOST_LOGGED_FAULTS = 3


class Registration:
    def __init__(self, ctx: Any) -> None:
        self.ctx = ctx
        self.hooks: list[str] = []
        self.has_middleware = self.has_prompt_section = False
        self.fired: Counter[str] = Counter()
        self.faults: Counter[str] = Counter()
        self._runtime: Runtime | None = None
        self._loading = threading.Lock()

    def register(self) -> None:
        # An unknown hook would cost a warning at every start.
        known = getattr(sys.modules.get("hermes_cli.plugins"), "VALID_HOOKS", HOOKS)
        for hook in HOOKS:
            if hook in known and self._offer("register_hook", hook, self._hook_callback(hook)):
                self.hooks.append(hook)
        self.has_prompt_section = self._offer("register_system_prompt_section", "offcuts", self._prompt_section)
        self.has_middleware = self._offer("register_middleware", "llm_request", self._llm_request)
        for name in ("offcuts", "limits"):
            if self._owner_of(name) is None:
                self._offer("register_command", name, self.slash_command, description=DESCRIPTION, args_hint="[help]")
        self._offer("register_cli_command", "limits", DESCRIPTION, self._set_up_shell, self._shell_command)

    @property
    def runtime(self) -> "Runtime":
        if self._runtime is None:
            with self._loading:
                from .runtime import Runtime

                self._runtime = self._runtime or Runtime(self)
        return self._runtime

    @property
    def command(self) -> str:
        """The slash command that reaches us."""
        return "/limits" if self._owner_of("limits") in (None, self.slash_command) else "/offcuts"

    def guarded(self, name: str, action: Callable[[], Any]) -> Any:
        try:
            return action()
        except Exception:
            self.faults[name] += 1
            if self.faults[name] <= MOST_LOGGED_FAULTS:
                logging.getLogger(__name__).info("Offcuts ignored a fault of its own in %s", name, exc_info=True)
            return None

    def slash_command(
        self, raw: str = "", session_id: str = "", session_key: str = "", platform: str = "", **others: Any
    ) -> str:
        def answer() -> str:
            from .limits import answer_slash_command

            stored_id = others.get("stored_session_id") or session_id
            return answer_slash_command(
                self.runtime, raw or "", stored_id, session_key, others.get("surface") or platform
            )

        text = self.guarded("/limits", answer)
        return str(text or "Offcuts could not answer. The cause is in Hermes's logs/agent.log.")

    def _offer(self, method: str, *arguments: Any, **options: Any) -> bool:
        """Older builds lack some methods, and an isolated plugin host has methods that it then refuses."""
        try:
            getattr(self.ctx, method)(*arguments, **options)
        except Exception:
            return False
        return True

    def _owner_of(self, command: str) -> Any:
        try:
            entry = self.ctx._manager._plugin_commands[command]  # Hermes has no public way to ask while loading
            return None if entry["plugin"] == "offcuts" else entry["handler"]
        except Exception:
            return None

    def _hook_callback(self, hook: str) -> Callable[..., Any]:
        def callback(**payload: Any) -> Any:
            self.fired[hook] += 1
            return self.guarded(hook, lambda: self.runtime.on_hook(hook, payload))

        return callback

    def _prompt_section(self, *_: Any, **__: Any) -> str:
        return str(self.guarded("the limits sheet", lambda: self.runtime.sheet()) or "")

    def _llm_request(self, request: Any = None, session_id: str = "", **_: Any) -> Any:
        return self.guarded("llm_request", lambda: self.runtime.on_request(request, session_id))

    def _set_up_shell(self, parser: Any) -> None:
        # Hermes builds every command's parser at each start, so ours is built only when it is used.
        parser.add_argument("words", nargs="...", help="what to show; `hermes limits help` lists the choices")

    def _shell_command(self, options: Any) -> None:
        from .limits.shell import run_in_shell

        sys.exit(run_in_shell(self.runtime, options.words))  # older builds ignore a returned status
