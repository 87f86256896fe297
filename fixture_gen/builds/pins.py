"""The builds in the matrix, as `pins.toml` freezes them."""

import hashlib
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from ...base.errors import OffcutsError

PINS_FILE = Path(__file__).with_name("pins.toml")


@dataclass(frozen=True)
class Pin:
    version: str
    kind: str
    distribution: str  # its name on PyPI, or the URL of a git build
    python: str
    extras: list[str]
    frozen_at: str
    dependencies: list[str]
    sha256: str = ""  # of the wheel
    commit: str = ""  # of a git build

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.python} {self.frozen_at} {self.requirements()}".encode()).hexdigest()[:10]

    def requirements(self) -> str:
        wheel = f"{self.distribution}=={self.version} --hash=sha256:{self.sha256}"
        return "\n".join([f"# {self.commit}" if self.commit else wheel, *self.dependencies, ""])


def load_pins(path: Path = PINS_FILE) -> list[Pin]:
    """Every pinned build, oldest first."""
    try:
        pins = [Pin(**build) for build in tomllib.loads(path.read_text(encoding="utf-8"))["build"]]
        return sorted(pins, key=lambda pin: Version(pin.version))
    except (OSError, KeyError, TypeError, InvalidVersion, tomllib.TOMLDecodeError) as error:
        raise OffcutsError(f"{path.name} cannot be read ({error}); restore it from git") from error


def select_pins(pins: Sequence[Pin], versions: Sequence[str], *, repackaged: bool = False) -> list[Pin]:
    """The named builds, or else the official ones. A repackaged build is only ever chosen on request."""
    chosen = {find_pin(pins, version).version for version in versions}
    return [pin for pin in pins if repackaged or (pin.version in chosen if chosen else pin.kind != "repackaged")]


def find_pin(pins: Sequence[Pin], version: str) -> Pin:
    for pin in pins:
        if version in (pin.version, Version(pin.version).base_version):
            return pin
    raise OffcutsError(f"{version!r} is not a pinned build; choose from {', '.join(pin.version for pin in pins)}")
