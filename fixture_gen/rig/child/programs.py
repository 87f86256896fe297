"""Starts one of Hermes's own programs under the sandbox's confinement."""

import runpy
import sys
from pathlib import Path

from .confinement import confine
from .watcher import watch


def command_for(module: str, *arguments: str) -> list[str]:
    """The command that runs `main` of a module of this folder in a new interpreter."""
    return [sys.executable, "-P", str(Path(__file__).with_name("start.py")), module, *arguments]


def main(arguments: list[str]) -> None:
    source, module, *rest = arguments
    confine(source)
    watch()
    sys.argv = ["hermes", *rest]
    runpy.run_module(module, run_name="__main__", alter_sys=True)
