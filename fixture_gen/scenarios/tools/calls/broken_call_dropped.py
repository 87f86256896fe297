from ....inputs.dye import Dye
from ....measures.steps_taken import CallRan
from ....scenario import Case, Format, Role, Scenario
from ....script import Call, Reply, Step, call

NAME = Dye(1)
(TOKEN,) = NAME.tokens()
SAVED = Reply("I have saved the file.")
GOOD = call("write_file", path=f"{TOKEN}.txt", content="Words.")


def broken(ending: str) -> Reply:
    return Reply(calls=[Call("write_file", f'{{"path": "{TOKEN}.txt", "content": {ending}')])


def saving(name: str, role: Role, *script: Step) -> Case:
    return Case(name, [*script, SAVED], [CallRan(NAME)], role, channels=["log"], exact=False)


SCENARIO = Scenario(
    "broken-call-dropped",
    [
        Format(
            "a streamed reply",
            extra=[
                saving("a call that is JSON", Role.WITNESS, GOOD),
                saving("a broken call, and then a good one", Role.QUOTE, broken('"a "b" c"}'), GOOD),
                saving("quotation marks that are not escaped", Role.FAR_OVER, broken('"a "b" c"}')),
                saving("a long text without quotation marks", Role.PLAIN, broken("some words, " * 40 + "}")),
            ],
        )
    ],
)
