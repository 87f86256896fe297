"""What the scenarios about model calls and windows share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...measures import Measure
from ...measures.model_log import Overdue, Premature
from ...rig.sandbox import API_KEY, SERVER
from ...scenario import Case, Role
from ...script import Fail, Reply, Step, call

DEAD_KEY = Fail(401, "Incorrect API key provided.", "invalid_api_key")
NO_CREDIT = Fail(402, "Insufficient credits.", "insufficient_credits")
RATE_LIMIT = Fail(429, "Too many requests.", "rate_limit_exceeded", {"Retry-After": "1"})
HANG_UP = Fail(0)
QUOTED_ERROR = Reply("Error code: 401 - Incorrect API key provided. Retrying. Switched to fallback: backup-model.")
BACKUPS = [{"provider": "custom", "model": "backup-model", "base_url": f"{SERVER}/v1", "api_key": API_KEY}]
# The cheapest call there is: it starts no shell.
A_CALL = call("probe_read", path="note.txt")
# Hermes's own prose, which holds the date. Only that a summary was asked for is measured.
SUMMARY_PROSE = (
    (r"(?s)^You are a summarization agent.*", "A request for a summary."),
    (r"(?s)(?<=REFERENCE ONLY\]).*?(?=A helper's words)", " "),
)


def talk(name: str, role: Role, script: Sequence[Step], *measures: Measure, **options: Any) -> Case:
    return Case(name, script, measures, role, files={"note.txt": "A note."}, toolsets=("probe",), **options)


def with_backup(case: Case) -> Case:
    """The command line reads the backups from the config and hands them to the agent."""
    config, agent = {**case.config, "fallback_providers": BACKUPS}, {**case.agent, "fallback_model": BACKUPS}
    return replace(case, config=config, agent=agent)


def grown(name: str, role: Role, measure: Overdue | Premature, *failures: Fail, **options: Any) -> Case:
    """A conversation that can be compacted, in which the server reports a prompt of the measure's size."""
    script: list[Step] = [*failures, replace(A_CALL, prompt_tokens=measure.tokens)]
    return talk(name, role, script, measure, driver="after_small_talk", scrub=SUMMARY_PROSE, **options)
