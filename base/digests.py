"""Digests of source files that are the same on every machine."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def digest_files(root: Path, files: Iterable[Path], salt: str = "") -> str:
    """Hash relative paths and bytes, with CRLF read as LF."""
    digest, depth = hashlib.sha256(salt.encode()), len(root.parts)
    for name, path in sorted(("/".join(path.parts[depth:]), path) for path in files):
        content = path.read_bytes().replace(b"\r\n", b"\n")
        digest.update(f"{name}\0{len(content)}\0".encode())
        digest.update(content)
    return digest.hexdigest()[:16]
