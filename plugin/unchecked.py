"""The notice, given once for each build, that no evidence covers it."""

import contextlib
from pathlib import Path

from ..commands.output import wrapped
from ..conformance.standing import build_with
from ..fixture_gen.files import write_whole
from ..history.homes import data_folder
from .cards import HEADER_START
from .certification import Certification


class UncheckedNotice:
    def __init__(self, certification: Certification) -> None:
        self._certification = certification
        self._settled: set[Path] = set()  # the homes that need no notice any more

    def text(self, home: Path, command: str, *, wrap: bool) -> str:
        """Empty unless it is due."""
        known, shipped = self._certification.fingerprint, self._certification.shipped
        if known is None or home in self._settled:
            return ""
        covered = isinstance(shipped, str) or build_with(shipped, known) or self._certification.local(home)
        if covered or self._marker(home).exists():
            self._settled.add(home)
            return ""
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
            write_whole(self._marker(home), "")

    def _marker(self, home: Path) -> Path:
        return data_folder(home) / "announced" / str(self._certification.fingerprint)
