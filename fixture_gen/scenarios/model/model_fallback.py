from ...measures.model_log import OtherModel
from ...scenario import Case, Format, Role, Scenario
from ...script import DONE, Answer, Ask
from ..shared.model_calls import DEAD_KEY, NO_CREDIT, QUOTED_ERROR, talk, with_backup


def two_turns(name: str, role: Role, *first: Answer, **agent: str) -> Case:
    return with_backup(talk(name, role, [*first, Ask(), DONE], OtherModel(0), OtherModel(1), agent=agent))


SCENARIO = Scenario(
    "model-fallback",
    [
        Format(
            "a backup answers",
            extra=[
                two_turns("the main model answers", Role.WITNESS, DONE),
                two_turns("the user chose the backup's model", Role.QUOTE, QUOTED_ERROR, model="backup-model"),
                two_turns("no credit", Role.FAR_OVER, NO_CREDIT, DONE),
                two_turns("a dead key", Role.PLAIN, DEAD_KEY, DONE),
            ],
        )
    ],
)
