"""Plain turns, in which the only free search vendor that Hermes can fall back on is a stand-in on loopback."""

import contextlib
import importlib
import os
from pathlib import Path
from typing import Any

from .. import turns


def run(job: dict[str, Any]) -> dict[str, Any]:
    with contextlib.suppress(ImportError):  # a build without free vendors
        vendors = importlib.import_module("plugins.web.keyless_mcp")
        # Their addresses are constants, which no setting or variable changes.
        vars(vendors).update(_KEYLESS_RING=("keenable",), KEENABLE_API_URL=job["asks"][0]["vendor"])
        if first_choice := job["asks"][0].get("first_choice"):  # only now: another build has no such backend
            path = Path(os.environ["HERMES_HOME"], "config.yaml")
            path.write_text(path.read_text().replace('"tavily"', f'"{first_choice}"'))
    return turns.run(job)
