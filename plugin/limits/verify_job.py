"""`/limits verify` and `/limits check`, which run this Hermes in a sandbox."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...base.errors import OffcutsError
from ...base.labels import printable
from ...commands.shared.output import wrapped
from ..store.settings import load_settings, save_settings
from ..verify_process import VerifyJob, auto_verify_log
from .asking import Asking
from .switches import ON_OFF

OPTIONS: dict[str, list[str]] = {"": [], "quick": ["--quick"], "--quick": ["--quick"]}
AUTO = {
    True: "verify auto on. A build without evidence is checked once, after its first turn, in the background and at "
    "the lowest priority. That spends no tokens, and goes on after Hermes exits.",
    False: "verify auto off. A new build is checked only when you ask.",
}


def verify(asking: Asking, words: Sequence[str]) -> str:
    if not asking.caller.is_local:
        raise OffcutsError(
            "verify runs only from the CLI, the TUI or Desktop, or as `hermes limits verify` in a shell."
        )
    if words and words[0].lower() == "auto":
        return _auto(asking, words[1:])
    choice, jobs, key = " ".join(words).lower(), asking.runtime.jobs, ("verify", asking.home)
    if choice not in (*OPTIONS, "stop"):
        raise OffcutsError(f"`{asking.command} verify` takes nothing, quick, stop or auto.")
    if choice == "stop":
        if key in jobs:
            jobs.pop(key).stop()
        return "No check is running now. Earlier evidence is kept."
    if key in jobs:
        job = jobs[key] if jobs[key].running else jobs.pop(key)
        return str(job.status())
    jobs[key] = VerifyJob(asking.home, OPTIONS[choice])
    return wrapped(
        "Checking this Hermes in a sandbox, in the background. It takes a few minutes and spends no tokens. "
        f"Repeat `{asking.command} verify` for the progress and the result."
    )


def check(asking: Asking, words: Sequence[str]) -> str:
    from ...commands.check import check_of
    from ...fixture_gen.locate import resolve_build

    if not asking.caller.is_local:
        raise OffcutsError("check runs only from the CLI, the TUI or Desktop, or as `hermes limits check` in a shell.")
    folder = asking.runtime.machine.folders()[0] / Path(" ".join(words).strip("'\"")).expanduser()
    return check_of(folder, asking.home, resolve_build(None)).text


def _auto(asking: Asking, words: Sequence[str]) -> str:
    settings = load_settings(asking.home)
    if words:
        if len(words) > 1 or words[0].lower() not in ON_OFF:
            raise OffcutsError(f"`{asking.command} verify auto` takes on or off.")
        save_settings(asking.home, settings := replace(settings, auto_verify=ON_OFF[words[0].lower()]))
    log = auto_verify_log(asking.home, asking.runtime.build)
    lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines() if log.is_file() else None
    latest = "" if lines is None else f" This build's check last said: {printable(''.join(lines[-1:]) or 'starting')}"
    return wrapped(AUTO[settings.auto_verify] + latest)
