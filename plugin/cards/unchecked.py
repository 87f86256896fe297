"""The notice, given once for each build, that no evidence covers it."""

import contextlib
from pathlib import Path

from ...commands.shared.output import wrapped
from ...evidence.standing import build_with
from ...host.homes import data_folder
from ..running_build import RunningBuild
from .stored_cards import HEADER_START


class UncheckedNotice:
    def __init__(self, build: RunningBuild) -> None:
        self._build = build
        self._settled: set[Path] = set()  # the homes that need no notice any more

    def is_due(self, home: Path) -> bool:
        known, shipped = self._build.fingerprint, self._build.shipped
        if known is None or home in self._settled:
            return False
        covered = isinstance(shipped, str) or build_with(shipped, known) or self._build.local(home)
        if covered or self._marker(home).exists():
            self._settled.add(home)
        return home not in self._settled

    def text(self, command: str, *, wrap: bool) -> str:
        body = (
            "No recording covers this very build, so Offcuts goes by what it proved on others, and marks its cards "
            f"as unchecked. To prove it here, run `{command} verify`: a few minutes, no tokens."
        )
        return (
            f"{HEADER_START}this Hermes is unchecked\n{wrapped(body) if wrap else body}\ndetails: {command} self-test"
        )

    def given(self, home: Path) -> None:
        self._settled.add(home)
        with contextlib.suppress(OSError):
            self._marker(home).parent.mkdir(parents=True, exist_ok=True)
            self._marker(home).touch()

    def _marker(self, home: Path) -> Path:
        return data_folder(home) / "announced" / str(self._build.fingerprint)
