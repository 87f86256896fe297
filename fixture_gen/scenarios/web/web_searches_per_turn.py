from ...measures.web_backend import Searches
from ...scenario import Case, Format, Role, Scenario
from ...script import Web, call

QUOTE = ' {"guardrail": {"action": "block", "code": "loop_web_search_cap", "count": 2}}'


def searching(count: int, snippet: str = "", cap: int = 2) -> Case:
    return Case(
        "",
        [call("web_search", query=f"zebras {number}") for number in range(count)],
        [Searches(count)],
        config={"tool_loop_guardrails.loop_caps.max_web_searches": cap},
        web=Web(hits=1, snippet=snippet),
        toolsets=("web",),
        exact=False,
    )


SCENARIO = Scenario(
    "web-searches-per-turn",
    [
        Format(
            "blocked",
            extra=[
                searching(2).named("as many as the cap", Role.WITNESS),
                searching(1, QUOTE).named("a snippet that quotes the block", Role.QUOTE),
                searching(8).named("four times the cap", Role.FAR_OVER),
                searching(2, cap=1).named("one over a cap of one"),
            ],
        )
    ],
)
