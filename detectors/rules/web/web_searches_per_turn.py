from collections.abc import Iterator

from ....base.values import mapping, whole_number
from ...events import ToolResult
from ...findings import Cut, Told
from ...rule import Rule, never, on_result


def detect(result: ToolResult) -> Iterator[Cut]:
    guardrail = mapping(result.data.get("guardrail"))
    if guardrail.get("code") == "loop_web_search_cap":
        yield Cut(whole_number(guardrail.get("count")), None, "searches")


RULE = Rule(
    id="web-searches-per-turn",
    title="A turn may make only so many web searches",
    topic="web",
    told=Told.BOTH,
    emitter="agent/tool_guardrails.py",
    happens="A guard against loops blocks the first search past its cap, and ends the turn with a word of its own.",
    fix="ask the agent to go on, in a new turn.",
    unproved_setting="tool_loop_guardrails.loop_caps.max_web_searches",
    gaps="The scenario lowers the cap to two, so the default of 50 was read and not measured.",
    checks=[on_result(detect, "web_search", key="guardrail")],
    tell=lambda cut: "the turn was stopped at its cap on web searches",
    deserves_card=never,
)
