"""Has the scheduler run one job at once. The ask is its prompt, and the ask's option `context_from` its input."""

import importlib
from pathlib import Path
from typing import Any

from .turns import new_agent

HANDS_JOBS_TO_A_DAEMON = "cron/scheduler_authority.py"


def run(job: dict[str, Any]) -> None:
    scheduler = importlib.import_module("cron.scheduler")
    (ask,) = job["asks"]
    scheduled = {
        "id": "ba9876543210",
        "name": "follower",
        "prompt": ask["text"],
        "context_from": [ask["context_from"]],
        "enabled_toolsets": job["toolsets"],
    }
    if Path(job["source"], HANDS_JOBS_TO_A_DAEMON).exists():
        # `run_job` would start a gateway that can outlive the sandbox. The scheduler still writes the prompt.
        new_agent(job, platform="cron").run_conversation(scheduler._build_job_prompt(scheduled), task_id="task")
        return
    succeeded, _, _, error = scheduler.run_job(scheduled)
    if not succeeded:
        raise RuntimeError(f"the job failed: {error}")
