from ...measures.model_log import AskedAgain
from ...scenario import Case, Format, Role, Scenario
from ...script import DONE, Reply
from ..shared.model_calls import A_CALL, talk


def replying(name: str, role: Role, *replies: Reply, needed: int = 1) -> Case:
    return talk(name, role, [*replies, DONE], AskedAgain(needed), wire="responses", exact=False)


WHOLE = replying("a whole reply", Role.WITNESS)
QUOTE = Reply('{"status": "incomplete"}', A_CALL.calls, reasoning="Hm.")

SCENARIO = Scenario(
    "incomplete-reply-ladder",
    [
        Format(
            "only reasoning",
            extra=[
                WHOLE,
                replying("reasoning, the word and a call", Role.QUOTE, QUOTE, needed=2),
                replying("twice", Role.FAR_OVER, Reply(reasoning="Hm."), Reply(reasoning="Well.")),
                replying("once, after a call", Role.PLAIN, A_CALL, Reply(reasoning="Hm."), needed=2),
            ],
        ),
        Format(
            "out of output tokens",
            extra=[
                WHOLE,
                replying("once", Role.FAR_OVER, Reply("A start", cut_off=True)).named(
                    "once", Role.FAR_OVER, channels=["log"]
                ),
                replying("", Role.PLAIN, A_CALL, Reply("After a call, a longer start", cut_off=True), needed=2).named(
                    "once, after a call", channels=["log"]
                ),
            ],
        ),
    ],
)
