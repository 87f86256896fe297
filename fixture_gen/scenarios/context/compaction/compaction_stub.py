from ....inputs.dye import Text
from ....measures.compaction import LeftInRow
from ....scenario import Case, Format, Role, Scenario
from ....script import Step, call
from ...shared.compaction import conversation, two_turns

READ = call("probe_read", path="result")
RESULT = Text(12_000)
LOOKALIKE = Text(190, before="[read_file] read notes.txt from line 1 (15,121 chars)\n")


def reading(script: list[Step], text: Text, wire: str) -> Case:
    return conversation(script, [LeftInRow(text, ["all"], row=1, call=1)], {"result": text}, wire=wire)


def on(wire: str, *more: Case) -> Format:
    witness = reading([READ], RESULT, wire).named("no compaction", Role.WITNESS)
    hit = reading(two_turns(READ), RESULT, wire).named("an old result of 12,000 chars", Role.FAR_OVER)
    return Format(wire, extra=[witness, hit, *more])


QUOTE = reading(two_turns(READ), LOOKALIKE, "chat").named("a short result that opens like a stub", Role.QUOTE)
SCENARIO = Scenario("compaction-stub", [on("chat", QUOTE), on("anthropic"), on("responses")])
