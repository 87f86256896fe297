from dataclasses import replace

from ....host.wires import WIRES
from ...inputs.dye import Text
from ...measures.model_log import KeptByServer
from ...scenario import Case, Format, Role, Scenario
from ...script import DONE, Ask, Reply, Step
from ..shared.model_calls import talk

LONG, MORE = Text(80_000), Text(6_000, "tan")


def counting(
    name: str, role: Role, *counts: int, window: int | None = None, cached: int = 0, wire: str = "chat"
) -> Case:
    """A long message, and then shorter ones, with the server's count of each request."""
    script: list[Step] = []
    for words, count in zip((LONG, MORE), counts, strict=False):
        script += [Ask(words), replace(DONE, prompt_tokens=count, cached_tokens=cached)]
    return talk(name, role, script, KeptByServer(window, counts[-1]), wire=wire)


def on(wire: str) -> Format:
    cases = [
        counting("a server that takes it all", Role.WITNESS, 20_000, wire=wire),
        counting("a window of 4,096", Role.FAR_OVER, 4_096, window=4_096, wire=wire),
    ]
    if wire == "chat":
        new_only: list[Step] = [Ask(LONG), Reply("Yes.", prompt_tokens=20_000), Ask(Text(16_000, "tan"))]
        cases += [
            counting("a window of 5,000, which shows at the second request", Role.PLAIN, 5_000, 5_000, window=5_000),
            counting("whole messages dropped to fit 4,096", Role.PLAIN, 3_700, 4_050, window=4_096),
            counting("a tokenizer of ten characters a token", Role.QUOTE, 8_000, 8_600),
            counting("cached tokens counted apart", Role.QUOTE, 4_096, cached=15_900),
            talk(
                "cached tokens left out unsaid, and the rest as many as a window",
                Role.QUOTE,
                [*new_only, replace(DONE, prompt_tokens=4_096)],
                KeptByServer(None, 4_096),
            ),
        ]
    return Format(wire, extra=cases)


SCENARIO = Scenario("local-server-truncation", [on(wire) for wire in WIRES])
