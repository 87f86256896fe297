"""Digests of source files that are the same on every machine."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path


def digest_files(root: Path, names: Iterable[str]) -> str:
    """Hash relative names and bytes, with CRLF read as LF."""
    digest = hashlib.sha256()
    for name in sorted(name.replace(os.sep, "/") for name in names):
        with open(f"{root}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 - a third faster, at every start
            content = file.read()
        if b"\r" in content:
            content = content.replace(b"\r\n", b"\n")
        digest.update(f"{name}\0{len(content)}\0".encode())
        digest.update(content)
    return digest.hexdigest()[:16]
