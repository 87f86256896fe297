from ...measures.model_log import Refused
from ...scenario import Case, Format, Role, Scenario
from ...script import DONE, Answer, Fail
from ..shared.model_calls import DEAD_KEY, HANG_UP, NO_CREDIT, QUOTED_ERROR, RATE_LIMIT, talk, with_backup

NOT_LOADED = Fail(404, 'model "scripted-model" not found, try pulling it first')
TOO_LARGE = Fail(413, "Request Entity Too Large")


def meeting(name: str, *answers: Answer, role: Role = Role.PLAIN, attempts: int = 1) -> Case:
    """The last answer repeats for as long as Hermes asks."""
    statuses = [answer.status for answer in answers if isinstance(answer, Fail)] or [DEAD_KEY.status]
    config = {"agent.api_max_retries": attempts, "agent.auto_recovery_cycles": 0}
    return talk(
        name,
        role,
        answers,
        *(Refused(status, False) for status in statuses),
        config=config,
        exact=False,
        channels=["log"],
    )


SCENARIO = Scenario(
    "reply-failed",
    [
        Format(
            "the cause",
            extra=[
                meeting("an answer", DONE, role=Role.WITNESS),
                meeting("a quoted error", QUOTED_ERROR, role=Role.QUOTE),
                meeting("a dead key", DEAD_KEY, role=Role.FAR_OVER, attempts=3),
                meeting("a model that is not loaded", NOT_LOADED),
                meeting("a rate limit that lasts", RATE_LIMIT, attempts=2),
                meeting("a request that is too large", TOO_LARGE, attempts=3),
                with_backup(meeting("no credit, and a backup that hangs up", NO_CREDIT, HANG_UP)),
                with_backup(meeting("a dead key, and a backup that answers", DEAD_KEY, DONE)),
            ],
            visible_through=["api_request_error|log"],
        )
    ],
)
