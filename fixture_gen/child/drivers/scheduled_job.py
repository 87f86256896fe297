"""Has the scheduler run one job at once. The ask is its prompt, and the ask's option `context_from` its input."""

from typing import Any


def run(job: dict[str, Any]) -> None:
    from cron.scheduler import run_job

    (ask,) = job["asks"]
    succeeded, _, _, error = run_job(
        {
            "id": "ba9876543210",
            "name": "follower",
            "prompt": ask["text"],
            "context_from": [ask["context_from"]],
            "enabled_toolsets": job["toolsets"],
        }
    )
    if not succeeded:
        raise RuntimeError(f"the job failed: {error}")
