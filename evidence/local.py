"""Evidence that `offcuts verify` made on this machine: a folder for each fingerprint, with its recordings."""

import contextlib
from pathlib import Path

from ..base.errors import OffcutsError
from ..host.homes import data_folder
from .verdicts import Evidence, load_evidence

EVIDENCE_NAME = "evidence.json"
RECORDED_AS = "local"  # the build's name inside each recordings file


def local_folder(home: Path, fingerprint: str) -> Path:
    return data_folder(home) / "verified" / fingerprint


def load_local(home: Path, fingerprint: str) -> Evidence | None:
    path = local_folder(home, fingerprint) / EVIDENCE_NAME
    try:
        return load_evidence(path) if path.exists() else None
    except OffcutsError:
        return None  # damaged evidence promotes nothing


def all_local(home: Path) -> list[Evidence]:
    """Oldest first."""
    with contextlib.suppress(OSError):
        paths = sorted(data_folder(home).glob(f"verified/*/{EVIDENCE_NAME}"), key=lambda path: path.stat().st_mtime)
        return [evidence for path in paths if (evidence := load_local(home, path.parent.name))]
    return []
