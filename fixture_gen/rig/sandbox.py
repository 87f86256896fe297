"""The throwaway folders, config and environment in which a Hermes runs."""

import contextlib
import json
import os
import shlex
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...base.errors import OffcutsError
from ...base.scratch import LOCK_NAME, MARK_NAME, scratch_folder
from ...host.builds import Build
from ...host.channels import LOG_LINES, RECORDED_HOOKS
from ...host.homes import current_home, default_root
from ...host.wires import PROMPT_KEYS
from ..inputs.recipes import Input, bytes_of
from ..scenario import MODEL, WINDOW, Case
from .probe import HOOKS_NAME
from .probe.side_channels import ASKED_NAME
from .servers.web_server import PREFIX
from .windows import windows_variables

# What stands in scenarios and recordings for this run's paths and port.
WORK, HOME, TEMP, SERVER = "/sandbox/work", "/sandbox/home", "/sandbox/tmp", "http://loopback"
INSTALL, PYTHON = "/hermes", "/hermes/python"

PROBE = "offcuts-probe"
API_KEY = "scripted"
ROOT_LENGTH = 120  # Hermes counts the length of its paths into sizes that it reports
EPOCH = 1_700_000_000
CLOSED_PORT = "http://127.0.0.1:9"
# A Python or a shell may not start without them.
KEPT_VARIABLES = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "LD_LIBRARY_PATH")
ON_WINDOWS = os.name == "nt"

BASE_CONFIG: Mapping[str, Any] = {
    "model.default": MODEL,
    "model.provider": "custom",
    "model.base_url": f"{SERVER}/v1",
    "model.api_key": API_KEY,
    "model.context_length": WINDOW,
    "plugins.enabled": [PROBE],
    "web.backend": "tavily",
    "web.keyless_fallback": False,
    "tools.tool_search.enabled": "off",
    "security.allow_private_urls": True,
    # These would take scripted answers, or reach outside the sandbox.
    "skills.creation_nudge_interval": 0,
    "memory.nudge_interval": 0,
    "auxiliary.title_generation.enabled": False,
    "agent.environment_probe": False,
    "security.tirith_enabled": False,
    "security.allow_lazy_installs": False,
    "updates.check": False,
    "cli.expose_on_path": False,
}
# 0.20 skips a hook while its thread still runs for another call, so what it records would be a matter of luck.
HOOKS_INLINE = {"plugins.hook_callback_timeout": 0}
# Our scenarios need no approval. A plugin author's script may, and nobody is there to give it.
ASKING, NOT_ASKING = {"approvals.mode": "manual"}, {"approvals.mode": "off"}


def config_of(case: Case) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    steadying = HOOKS_INLINE if case.measures and case.calls_side_by_side else {}
    approvals = ASKING if case.measures or case.approvals else NOT_ASKING
    for key, value in {**BASE_CONFIG, **approvals, **steadying, **case.config}.items():
        *parents, leaf = key.split(".")
        section = nested
        for parent in parents:
            section = section.setdefault(parent, {})
        if value is not None:
            section[leaf] = value
    return nested


class Sandbox:
    def __init__(self, build: Build, server_url: str, plugins: Mapping[str, Path | None] | None = None) -> None:
        """`plugins` are further ones to enable, by name. An entry point has no folder."""
        self.variables: dict[str, str] = {}  # further ones, for the next supervisor
        self._plugins = plugins or {}
        self._build = build
        self._server_url = server_url
        self._held = contextlib.ExitStack()
        self.base = self._held.enter_context(scratch_folder(temp_folder(), "offcuts-"))
        padding = ROOT_LENGTH - len(str(self.base)) - 1
        if padding < 1:
            self.remove()
            raise OffcutsError(f"the temp folder's path is too long ({self.base.parent}); set TMPDIR to a shorter one")
        root = self.base / ("x" * padding)
        self.work, self.home, self.user = root / "work", root / "home", root / "user"
        self.temp = self.base / "tmp"  # not padded: sockets are made here, and their paths must be short
        self.places = {
            WORK: str(self.work),
            HOME: str(self.home),
            "/sandbox/user": str(self.user),
            TEMP: str(self.temp),
            SERVER: server_url,
            PYTHON: str(build.python),
            INSTALL: str(build.source),
        }

    def localise(self, text: str) -> str:
        for name in (WORK, HOME, TEMP, SERVER, PYTHON):
            text = text.replace(name, self.places[name].replace("\\", "/"))
        return text

    def anonymise(self, text: str) -> str:
        for name, real in sorted({**self.places, "/sandbox": str(self.base)}.items(), key=lambda item: -len(item[1])):
            text = text.replace(real, name)
        return text

    def lay_out(self, case: Case) -> None:
        """Empty every folder, then put the case's files there."""
        for folder in (self.work, self.home, self.user, self.temp):
            _empty(folder)
        probe = Path(__file__).with_name("probe")
        shutil.copytree(probe, self.home / "plugins" / PROBE, ignore=shutil.ignore_patterns("__pycache__"))
        (self.home / "plugins" / PROBE / HOOKS_NAME).write_text(json.dumps(RECORDED_HOOKS), encoding="utf-8")
        settings = config_of(case)
        for name, plugin in self._plugins.items():
            if plugin:
                (self.home / "plugins" / name).symlink_to(plugin, target_is_directory=True)
            settings["plugins"]["enabled"] = [*settings["plugins"]["enabled"], name]
        config = self.localise(json.dumps(settings, indent=1))  # JSON is YAML too
        _write(self.home, {"config.yaml": config, **case.home})
        if case.channels:
            asked = {"channels": case.channels, "prompt_keys": PROMPT_KEYS, "log_lines": LOG_LINES}
            _write(self.home, {ASKED_NAME: json.dumps(asked)})
        _write(self.work, case.files)
        # The tools run in a login shell, which resets PATH. Unsorted, ripgrep's order decides which matches survive.
        profile = "" if ON_WINDOWS else f"export PATH={shlex.quote(self._programs()['PATH'])}\n"
        _write(self.user, {".bash_profile": profile, "ripgreprc": "--sort=path\n"})

    def environment(self) -> dict[str, str]:
        """Built from nothing, so that no key of the user's gets in."""
        folders = {
            self.user: ("HOME", "USERPROFILE", "LOCALAPPDATA", "APPDATA"),
            self.temp: ("TMPDIR", "TEMP", "TMP", "HERMES_GATEWAY_LOCK_DIR"),
            self.home: ("HERMES_HOME",),
            self.work: ("TERMINAL_CWD",),
            self.user / "ripgreprc": ("RIPGREP_CONFIG_PATH",),
            self.user / "no-repository": ("GIT_DIR",),
        }
        return {
            **{name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ},
            **{name: str(folder) for folder, names in folders.items() for name in names},
            # Python is held to loopback by child/confinement.py; the programs that it starts, by a dead proxy.
            **dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), CLOSED_PORT),
            **dict.fromkeys(("no_proxy", "NO_PROXY"), "127.0.0.1,localhost"),
            **self._programs(),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "PYTHONUTF8": "1",
            "PYTHONHASHSEED": "0",
            "PYTHONNOUSERSITE": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
            "HERMES_SKIP_SSL_GUARD": "1",  # a check of the root certificates, at every start
            "GIT_ALLOW_PROTOCOL": "none",
            "TAVILY_API_KEY": API_KEY,
            "TAVILY_BASE_URL": self._server_url + PREFIX,
            **self.variables,
        }

    def copy_to(self, folder: Path) -> None:
        ours = shutil.ignore_patterns(LOCK_NAME, MARK_NAME, self.work.parent.name)
        for source, ignored in ((self.base, ours), (self.work.parent, None)):
            with contextlib.suppress(shutil.Error):  # a socket cannot be copied, and the rest still is
                shutil.copytree(source, folder, symlinks=True, ignore=ignored, dirs_exist_ok=True)

    def remove(self) -> None:
        self._held.close()

    def _programs(self) -> dict[str, str]:
        names = ("rg",) if ON_WINDOWS else ("rg", "bash")
        first = [self._build.python.parent, *(Path(found).parent for name in names if (found := shutil.which(name)))]
        if ON_WINDOWS:
            return windows_variables(os.environ, default_root(), first)
        return {"PATH": os.pathsep.join(dict.fromkeys(map(str, [*first, *os.defpath.split(os.pathsep)])))}


def temp_folder() -> Path:
    """Hermes points its own temp folder into its home, and takes any home below that for part of the real install."""
    homes = [home.resolve() for home in (default_root(), current_home())]
    for folder in (Path(tempfile.gettempdir()), Path("/tmp"), Path("/var/tmp"), Path.home()):
        if folder.is_dir() and not any(folder.resolve().is_relative_to(home) for home in homes):
            return folder
    raise OffcutsError("there is no temp folder outside the Hermes home; set TMPDIR to one")


def _empty(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for entry in folder.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()


def _write(folder: Path, files: Mapping[str, Input]) -> None:
    for age, (name, recipe) in enumerate(files.items()):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes_of(recipe))
        if name != "config.yaml":  # Hermes caches its config by time and size
            os.utime(path, (EPOCH - age, EPOCH - age))  # a search by name lists the newest first
