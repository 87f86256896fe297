from ...measures.model_log import Overdue
from ...scenario import WINDOW, Case, Format, Role, Scenario
from ...script import Fail
from ..shared.model_calls import DEAD_KEY, NO_CREDIT, grown, with_backup

PIN, TOKENS = 100_000, 110_000
SEEN_IN = ["pre_api_request.conversation_history"]


def pinned(name: str, role: Role, *failures: Fail, pin: int = PIN, tokens: int = TOKENS, **agent: str) -> Case:
    """The threshold is above every floor, so that only the window decides."""
    config = {"model.context_length": pin, "compression.threshold": 0.8}
    return grown(name, role, Overdue(tokens, pin, WINDOW), *failures, config=config, agent=agent)


WITNESS = pinned("the configured model", Role.WITNESS)

SCENARIO = Scenario(
    "window-pin-ignored",
    [
        Format(
            "another model",
            extra=[
                WITNESS,
                pinned("a pin that equals the server's window", Role.QUOTE, pin=WINDOW, model="other-model"),
                pinned("chosen at the start", Role.FAR_OVER, model="other-model"),
            ],
            visible_through=SEEN_IN,
        ),
        Format(
            "a backup",
            extra=[
                WITNESS,
                with_backup(pinned("after no credit", Role.FAR_OVER, NO_CREDIT)),
                with_backup(pinned("a smaller pin, after a dead key", Role.PLAIN, DEAD_KEY, pin=70_000, tokens=75_000)),
            ],
            visible_through=SEEN_IN,
        ),
    ],
)
