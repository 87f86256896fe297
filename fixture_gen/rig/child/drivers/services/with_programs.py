"""Runs turns after making the case's stand-in programs, in the home's `bin`, executable."""

import os
from pathlib import Path
from typing import Any

from .. import turns


def run(job: dict[str, Any]) -> dict[str, Any]:
    for program in Path(os.environ["HERMES_HOME"], "bin").iterdir():
        program.chmod(0o755)
    return turns.run(job)
