"""Evidence that `offcuts verify` made on this machine: a folder for each fingerprint, with its recordings."""

from pathlib import Path

from ..detectors.errors import OffcutsError
from ..history.homes import data_folder
from .evidence import Evidence, load_evidence

EVIDENCE_NAME = "evidence.json"


def local_folder(home: Path, fingerprint: str) -> Path:
    return data_folder(home) / "verified" / fingerprint


def load_local(home: Path, fingerprint: str) -> Evidence | None:
    path = local_folder(home, fingerprint) / EVIDENCE_NAME
    try:
        return load_evidence(path) if path.exists() else None
    except OffcutsError:
        return None  # damaged evidence promotes nothing
