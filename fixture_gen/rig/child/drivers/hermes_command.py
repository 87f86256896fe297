"""For testing plugins: runs the `hermes` command with each ask's `argv`. Never used on a user's own install."""

import os
import subprocess
from typing import Any

from ..programs import command_for


def run(job: dict[str, Any]) -> list[dict[str, Any]]:
    outcomes = []
    for ask in job["asks"]:
        command = command_for("programs", job["source"], "hermes_cli.main", *ask["argv"])
        environment = {name: value for name, value in (os.environ | ask.get("env", {})).items() if value is not None}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        outcomes.append({"status": done.returncode, "stdout": done.stdout, "stderr": done.stderr})
    return outcomes
