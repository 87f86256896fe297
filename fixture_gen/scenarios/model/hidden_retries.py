from collections.abc import Sequence
from dataclasses import replace

from ...measures.model_log import Refused
from ...scenario import Case, Format, Role, Scenario
from ...script import DONE, Fail
from ..shared.model_calls import QUOTED_ERROR, RATE_LIMIT, talk

# These words make Hermes send its next attempt unstreamed.
NO_STREAM = replace(RATE_LIMIT, message="Too many requests. Streaming is not supported at this load.")


def failing(name: str, role: Role, failures: Sequence[Fail], wire: str = "chat") -> Case:
    return talk(
        name,
        role,
        [*failures, DONE],
        Refused(failures[0].status if failures else 429, True),
        wire=wire,
        channels=["log"] if wire == "anthropic" else (),
    )


def on(name: str, failures: Sequence[Fail], *more: Case, wire: str = "chat") -> Format:
    witness = failing("an answer at once", Role.WITNESS, [], wire)
    return Format(name, extra=[witness, failing("an answer in the end", Role.FAR_OVER, failures, wire), *more])


SCENARIO = Scenario(
    "hidden-retries",
    [
        on("chat", [RATE_LIMIT, NO_STREAM], talk("a quoted error", Role.QUOTE, [QUOTED_ERROR], Refused(429, True))),
        on("anthropic", [NO_STREAM], wire="anthropic"),
        on("responses", [RATE_LIMIT], wire="responses"),
    ],
)
