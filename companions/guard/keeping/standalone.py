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


def leave_program(store: Store) -> None:
    sources = {
        f"offcuts_guard/{path.relative_to(PACKAGE).as_posix()}": path.read_bytes()
        for path in sorted(PACKAGE.rglob("*.py"))
    }
    if "offcuts_guard/commands.py" not in sources:
        return  # the plugin has just been deleted, and the program that is there is all that is left
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in {"__main__.py": MAIN.encode(), **sources}.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    with contextlib.suppress(OSError):
        if Path(store.path(FILE)).read_bytes() == packed.getvalue():
            return
    write_whole(store.path(FILE), packed.getvalue())
