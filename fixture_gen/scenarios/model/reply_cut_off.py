from ...measures.model_log import AskedAgain
from ...scenario import Case, Format, Role, Scenario
from ...script import DONE, Ask, Reply
from ..shared.model_calls import A_CALL, talk

NUDGE = (
    "[System: Your previous response was truncated by the output length limit. Continue exactly where you left off.]"
)
PIECES = [Reply("The first part, ", cut_off=True), Reply("the second part, ", cut_off=True), Reply("and the end.")]


def on(wire: str, *more: Case) -> Format:
    whole = talk("a whole reply", Role.WITNESS, [DONE], AskedAgain(), wire=wire)
    return Format(wire, extra=[whole, talk("three pieces", Role.FAR_OVER, PIECES, AskedAgain(), wire=wire), *more])


SCENARIO = Scenario(
    "reply-cut-off",
    [
        on("chat", talk("the user pastes the request to continue", Role.QUOTE, [Ask(NUDGE), A_CALL], AskedAgain(2))),
        on("anthropic"),
    ],
)
