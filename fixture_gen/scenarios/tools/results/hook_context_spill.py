from ....inputs.dye import Text
from ....measures.count import Count
from ....rig.probe import CONTEXT_NAME
from ....scenario import Case, Format, Role, Scenario
from ....script import DONE, Ask, Step, call

HEADING = "[plugin hook output truncated — 10,001 chars; full content saved to /outputs/0.txt]\n--- head ---\n"
PASTED = Text(len(HEADING) + 500, "tan", before=HEADING).text() + "\n--- tail ---\n" + Text(500, "sky").text()


def adding(text: Text, wire: str, *script: Step) -> Case:
    measures = [Count(text, ["middle"], call=None)]
    scrub = [(r"/[0-9a-f]{32}\.txt", "/0.txt")]
    return Case("", script or [DONE], measures, home={CONTEXT_NAME: text}, wire=wire, scrub=scrub)


def on_wire(wire: str, *more: Case) -> Format:
    cases = [
        adding(Text(500), wire).named("a short context", Role.WITNESS),
        adding(Text(40_000), wire, call("read_file", path="none")).named("40,000 chars, sent twice", Role.FAR_OVER),
    ]
    return Format(wire, extra=[*cases, *more], visible_through=["pre_api_request.request_messages"])


QUOTE = adding(Text(10_000, before=HEADING), "chat", Ask(PASTED), DONE).named(
    "a context at the cap and a user who both quote the preview", Role.QUOTE
)

SCENARIO = Scenario("hook-context-spill", [on_wire("chat", QUOTE), on_wire("anthropic"), on_wire("responses")])
