"""No released build has this limit, so the cuts are planted. Every other scenario's recordings are its controls."""

from ....host.channels import PROMPT_CHANNELS
from ....host.wires import WIRES
from ...inputs.dye import Text
from ...measures.count import Count
from ...rig.probe import TOOLSET
from ...scenario import CHANGED_HERMES, Case, Format, Role, Scenario
from ...script import DONE, Ask, Reply, Step, call

SMALL, LARGE = Text(900), Text(12_340)
QUOTING = Text(900, before="... [OUTPUT SHORTENED - 70000 chars omitted] ...\n")
PLAIN_READ = call("probe_read", path="text.txt")
REQUEST, CONVERSATION = "pre_api_request.request_messages", "pre_api_request.conversation_history"


def planted(place: str, text: Text, *steps: Step, known: bool = True, wire: str = "chat") -> Case:
    script, measure = [Ask(options={"plant": place}), *steps], Count(text, ["end"], total_knowable=known)
    toolsets = ("file", "terminal", TOOLSET)
    return Case("", script, [measure], files={"text.txt": text}, toolsets=toolsets, wire=wire, driver=CHANGED_HERMES)


def pair(place: str, *steps: Reply, known: bool = True, wire: str = "chat") -> list[Case]:
    return [
        planted(place, SMALL, *steps, wire=wire).named("a short text", Role.WITNESS),
        planted(place, LARGE, *steps, known=known, wire=wire).named("a long text", Role.FAR_OVER),
    ]


def prompted(text: Text) -> Case:
    script: list[Step] = [Ask(options={"plant": "prompt"}), DONE]
    measure = Count(text, ["end"], call=None)
    return Case("", script, [measure], files={"AGENTS.md": text}, channels=PROMPT_CHANNELS, driver=CHANGED_HERMES)


CAT = call("terminal", command="cat text.txt")

SCENARIO = Scenario(
    "unexplained-loss",
    [
        Format(
            "in a tool",
            extra=[*pair("tool", CAT), planted("tool", QUOTING, CAT).named("a notice that is a quote", Role.QUOTE)],
        ),
        Format("by its length", extra=pair("tool", call("terminal", command="tee <text.txt"), known=False)),
        Format("in the row", extra=pair("row", PLAIN_READ)),
        Format(
            "in the conversation",
            extra=pair("history", PLAIN_READ, call("terminal", command="true")),
            visible_through=[CONVERSATION],
        ),
        *(
            Format(f"in the request ({wire})", extra=pair("request", PLAIN_READ, wire=wire), visible_through=[REQUEST])
            for wire in WIRES
        ),
        Format(
            "in the prompt",
            extra=[
                prompted(SMALL).named("a short file", Role.WITNESS),
                prompted(LARGE).named("a long file", Role.FAR_OVER),
            ],
        ),
    ],
)
