"""For testing plugins: the scheduler runs each ask as a job of its own."""

import importlib
from pathlib import Path
from typing import Any

from ...script_error import ScriptError
from ..conversation import join_threads
from ..scheduled_job import HANDS_JOBS_TO_A_DAEMON


def run(job: dict[str, Any]) -> list[dict[str, str]]:
    if Path(job["source"], HANDS_JOBS_TO_A_DAEMON).exists():
        raise ScriptError("this build runs jobs in a daemon, which could outlive the sandbox")
    scheduler, shown = importlib.import_module("cron.scheduler"), []
    for number, ask in enumerate(job["asks"]):
        scheduled = {"id": f"{number:012x}", "name": "job", "prompt": ask["text"], "enabled_toolsets": job["toolsets"]}
        _, _, reply, error = scheduler.run_job(scheduled)
        shown.append({"reply": reply or "", "stderr": error or ""})
    join_threads("offcuts", 5)
    return shown
