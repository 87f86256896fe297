"""Leaves the guard's own code in the store, as a program that needs neither Hermes nor its home."""

import contextlib
import io
import zipfile
from pathlib import Path

from .store import Store, write_whole

FILE, PACKAGE = "undo.pyz", Path(__file__).parents[1]
MAIN = """import os, sys
from offcuts_guard.commands import standalone
sys.exit(standalone(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
"""
_packed: list[bytes] = []  # the newest, for when the plugin and the store go together


def leave_program(store: Store) -> None:
    sources = {
        f"offcuts_guard/{path.relative_to(PACKAGE).as_posix()}": path.read_bytes()
        for path in sorted(PACKAGE.rglob("*.py"))
    }
    if "offcuts_guard/commands.py" in sources:
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, content in {"__main__.py": MAIN.encode(), **sources}.items():
                archive.writestr(zipfile.ZipInfo(name), content)
        _packed[:] = [packed.getvalue()]
    for program in _packed:
        with contextlib.suppress(OSError):
            if Path(store.path(FILE)).read_bytes() == program:
                return
        write_whole(store.path(FILE), program)
