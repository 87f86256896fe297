from ...measures.model_log import AskedAgain
from ...scenario import Format, Role, Scenario
from ...script import DONE, Reply, call
from ..shared.model_calls import A_CALL, talk

THOUGHT = Reply(reasoning="Hm.")
OTHER_CALL = call("probe_read", path="./note.txt")

# Newer builds wait for seconds before any other retry of an empty reply than these two.
SCENARIO = Scenario(
    "empty-reply-retried",
    [
        Format(
            "no text and no call",
            extra=[
                talk("a call without text", Role.WITNESS, [A_CALL, DONE], AskedAgain(2)),
                talk("the word that stands for an empty reply", Role.QUOTE, [Reply("(empty)")], AskedAgain()),
                talk("nothing after a call", Role.FAR_OVER, [A_CALL, Reply(), DONE], AskedAgain(2)),
                # Some builds take the reasoning for the answer, and ask no more.
                talk("only reasoning, twice", Role.PLAIN, [THOUGHT, THOUGHT, DONE], AskedAgain(), exact=False),
                talk(
                    "nothing after a call, in two steps",
                    Role.PLAIN,
                    [A_CALL, Reply(), OTHER_CALL, Reply(), DONE],
                    AskedAgain(3),
                ),
            ],
        )
    ],
)
