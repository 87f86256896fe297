"""What the guard asks of the Hermes that it runs in. It imports nothing that Hermes has not loaded."""

import contextlib
import os
import sys
from pathlib import Path
from typing import Any

from ..homes import Homes, default_home
from ..keeping.store import USUAL_CAP, Store
from ..table import NAME
from . import reloading


def _of(module: str, name: str) -> Any:
    return getattr(sys.modules.get(module), name, None)


def home() -> str:
    """Asked on every use, because one process can serve several profiles."""
    return str((_of("hermes_constants", "get_hermes_home") or default_home)())


def version() -> str:
    return str(_of("hermes_cli", "__version__") or "")


def works_by_itself() -> bool:
    """As its background review does, and from 0.17 its curator."""
    return bool((_of("tools.skill_provenance", "is_background_review") or bool)())


def checkout() -> str:
    """Where pip installed Hermes, its files are pip's to restore."""
    source = Path(_of("hermes_cli", "__file__") or "/hermes_cli/__init__.py").resolve().parents[1]
    return str(source) if (source / "pyproject.toml").is_file() and (source / "run_agent.py").is_file() else ""


def store() -> Store:
    return Store(Homes(home(), checkout()))


def capped_store() -> Store:
    """For what fills the store or names its cap, since this reads the settings."""
    return Store(Homes(home(), checkout()), _cap())


def _cap() -> int:
    """`status` names it, so that a value which is no number of megabytes shows."""
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if (megabytes := float(setting("most_megabytes"))) >= 1:
            return int(megabytes * 1_000_000)
    return USUAL_CAP


def default_personality() -> str:
    return str(_of("hermes_cli.default_soul", "DEFAULT_SOUL_MD") or "")


def without_secrets(text: str) -> str:
    """Empty where Hermes has no way to hide them."""
    with contextlib.suppress(Exception):
        return str(_of("agent.redact", "redact_sensitive_text")(text[:10_000], force=True))
    return ""


def can_ask() -> bool:
    """Older builds ignore `approve`, and run the tool."""
    return _of("hermes_cli.plugins", "get_pre_tool_call_directive") is not None


def counts_what_it_has_stored() -> bool:
    """Its gateway then stores nothing in a conversation that has become shorter, until that is as long as before."""
    return version().startswith(("0.13.", "0.14.", "0.15.", "0.16."))


def drops_additions_to_a_stream() -> bool:
    return version().startswith(("0.13.", "0.14."))


def route_to(gateway: Any, source: Any) -> tuple[Any, Any]:
    """The adapter that answers a chat, and what names its thread. One gateway may serve several profiles' bots."""
    choose = getattr(gateway, "_delivery_adapter_for", None) or getattr(gateway, "_adapter_for_source", None)
    adapter = choose(source) if choose else gateway.adapters[source.platform]
    return adapter, gateway._thread_metadata_for_source(source)


def home_that_serves(gateway: Any, source: Any) -> str:
    with contextlib.suppress(Exception):
        if gateway.config.multiplex_profiles:
            return str(gateway._resolve_profile_home_for_source(source))
    return ""


def running_gateway() -> tuple[Any, Any]:
    """With its event loop."""
    gateway = (_of("gateway.run", "_gateway_runner_ref") or type(None))()
    return gateway, getattr(gateway, "_gateway_loop", None)


def home_channels(gateway: Any) -> list[Any]:
    """Of the platforms that are connected, each as a message from there would name its source."""
    with contextlib.suppress(Exception):
        source, homes = _of("gateway.session", "SessionSource"), map(gateway.config.get_home_channel, gateway.adapters)
        return [source(e.platform, str(e.chat_id), chat_type="group", thread_id=e.thread_id) for e in homes if e]
    return []


def runs_a_job_by_hand() -> bool:
    """As `hermes cron run` does in the user's terminal."""
    return "cron" in sys.argv[1:4] and os.isatty(2)


def may_be_a_gateway() -> bool:
    """Its plugins may be loaded before anything else says so."""
    return (
        "gateway.run" in sys.modules or "gateway" in sys.argv or sys.argv[0].endswith(os.path.join("gateway", "run.py"))
    )


def is_a_kanban_worker() -> bool:
    """It looks like `chat -q`, but all that it prints goes to a log."""
    return bool(os.environ.get("HERMES_KANBAN_TASK"))


def ends_without_a_word() -> bool:
    """After its one turn, `hermes -z` skips what Python does at an exit."""
    return not {"-z", "--oneshot"}.isdisjoint(sys.argv)


def delivers_its_job() -> bool:
    """To a chat. Otherwise a job's report is only saved in a file."""
    setting_of = _of("gateway.session_context", "get_session_env")
    return bool(setting_of and setting_of("HERMES_CRON_AUTO_DELIVER_PLATFORM", ""))


def show_in_tui(session: str, text: str) -> bool:
    """As a line of the transcript, by the event that Hermes uses for its own remarks between replies."""
    with contextlib.suppress(Exception):
        for window, facts in list(_of("tui_gateway.server", "_sessions").items()):
            if getattr(facts.get("agent"), "session_id", None) == session:
                return _of("tui_gateway.server", "_emit")("review.summary", window, {"text": text}) is not False
    return False


def has_hook(name: str) -> bool:
    return name in (_of("hermes_cli.plugins", "VALID_HOOKS") or [name])


def is_free(command: str) -> bool:
    return command not in (_of("hermes_cli.plugins", "get_plugin_commands") or dict)()


def has_loaded_the_guard() -> bool:
    return bool(reloading.running())


def runs_tools_here() -> bool:
    return os.environ.get("TERMINAL_ENV", "local") == "local"


def count_background_commands() -> int:
    return len(getattr(_of("tools.process_registry", "process_registry"), "_running", ()))


def terminal_folder(task: str) -> str | None:
    terminal, folder = "tools.terminal_tool", None
    with contextlib.suppress(Exception):
        if recorded := _of(terminal, "get_session_cwd"):
            session = _of("tools.approval", "get_current_session_key") or _of(
                "tools.approval_context", "get_current_session_key"
            )
            folder = recorded((session and session(default="")) or task) or recorded(task)
        elif _of(terminal, "_resolve_command_cwd"):  # without which each call starts afresh
            folder = _of(terminal, "get_active_env")(task).cwd
    return _real(str(folder)) if folder else starting_folder()


def starting_folder() -> str | None:
    """Where a terminal begins. No `cd` moves it, but a scheduled job or a resumed chat may."""
    return _real(os.environ.get("TERMINAL_CWD") or ".")


def _real(folder: str) -> str | None:
    with contextlib.suppress(OSError):
        return os.path.realpath(os.path.expanduser(folder))
    return None


def setting(name: str) -> Any:
    with contextlib.suppress(Exception):
        return _of("hermes_cli.config", "load_config")()["plugins"]["entries"][NAME]["settings"][name]
    return None
