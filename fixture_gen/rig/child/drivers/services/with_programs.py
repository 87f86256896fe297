"""Runs turns after making the case's stand-in programs, in the home's `bin`, executable."""

import os
from pathlib import Path
from typing import Any

from .. import turns


def run(job: dict[str, Any]) -> dict[str, Any]:
    prepare(job)
    return turns.run(job)


def prepare(job: dict[str, Any]) -> None:
    for program in Path(os.environ["HERMES_HOME"], "bin").iterdir():
        program.chmod(0o755)
