"""The routes of both panes. Hermes serves them under /api/plugins/offcuts-guard/, to its signed-in user."""

import importlib
import importlib.util
import sys
from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException

PACKAGE = "offcuts_guard"

# Hermes loads this file outside any package, where a relative import fails.
if PACKAGE not in sys.modules:
    spec = importlib.util.spec_from_file_location(PACKAGE, Path(__file__).resolve().parents[1] / "__init__.py")
    assert spec
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
pane = importlib.import_module(f"{PACKAGE}.hermes.pane")
pane.move_in()


def _answer(action: Any, *arguments: Any) -> Any:
    try:
        return action(*arguments)
    except pane.FAULTS as error:
        raise HTTPException(400, f"The guard could not do that: {error}.") from error


def overview() -> Any:
    return _answer(pane.overview)


def diff(number: int) -> Any:
    return _answer(pane.diff, number)


def undo(number: int, force: bool = False) -> Any:
    return _answer(pane.command, "undo", str(number), *["force"] * force)


def allow(minutes: int) -> Any:
    return _answer(pane.command, "allow", str(minutes))


def lock() -> Any:
    return _answer(pane.command, "lock")


router = APIRouter()
router.get("/overview")(overview)
router.get("/events/{number}/diff")(diff)
router.post("/events/{number}/undo")(undo)
router.post("/allow/{minutes}")(allow)
router.post("/lock")(lock)
