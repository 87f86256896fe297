from ...measures.model_log import RoundsBeyond
from ...scenario import Case, Format, Role, Scenario
from ...script import DONE, Answer, Fail
from ..shared.model_calls import QUOTED_ERROR, talk

DOWN = Fail(503, "Service unavailable.", headers={"Retry-After": "1"})


def meeting(name: str, role: Role, *answers: Answer, attempts: int = 1) -> Case:
    # After a stream has failed, newer builds try once more without one, below their hooks.
    config = {"model.streaming": False, "agent.api_max_retries": attempts, "agent.auto_recovery_cycles": 2}
    return talk(name, role, answers, RoundsBeyond(attempts), config=config, exact=False)


SCENARIO = Scenario(
    "outage-recovery-wait",
    [
        Format(
            "a server fault",
            extra=[
                meeting("an answer at once", Role.WITNESS, DONE),
                meeting("a quoted error", Role.QUOTE, QUOTED_ERROR),
                meeting("down for two rounds", Role.FAR_OVER, DOWN, DOWN, DONE),
                meeting("down for one round of two attempts", Role.PLAIN, DOWN, DOWN, DONE, attempts=2),
            ],
        )
    ],
)
