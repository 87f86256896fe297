from collections.abc import Iterator

from ..events import Hook, ToolResult
from ..findings import Cut, Told
from ..messages import steps_newest_first
from ..rule import Rule, never, on_hook, on_result
from ..values import items, string, whole_number

ID = "duplicate-calls-dropped"
LATEST = f"{ID}, latest"  # how many calls the latest reply made; `ID` keeps that number by call id
MOST_CALLS = 1_000


def count_reply(hook: Hook) -> tuple[()]:
    hook.memory[LATEST] = whole_number(hook.payload.get("assistant_tool_call_count")) or 0
    return ()


def tie_to_call(result: ToolResult) -> tuple[()]:
    if result.call_id and (made := result.memory.pop(LATEST, 0)) > 1:
        counts = result.memory.setdefault(ID, {})
        if len(counts) < MOST_CALLS:
            counts[result.call_id] = made
    return ()


def detect(hook: Hook) -> Iterator[Cut]:
    counts = hook.memory.pop(ID, {})
    for step in steps_newest_first(items(hook.payload.get("conversation_history"))):
        if not counts:
            return
        calls = step.calls()
        for call_id in calls.keys() & counts.keys():
            made, tools = counts.pop(call_id), {string(call.get("name")) for call in calls.values()}
            # Surplus delegations are dropped too, by another limit.
            if made > len(calls) and "delegate_task" not in tools:
                yield Cut(len(calls), made, "calls", tool=string(calls[call_id].get("name")), call_id=call_id)


RULE = Rule(
    id=ID,
    title="Identical calls in one reply run only once",
    topic="tools",
    told=Told.NOBODY,
    emitter="run_agent.py",
    happens="Where one reply makes the same call several times, all but the first are removed before anything runs, "
    "and from the conversation too. That matters only where repeating has an effect, such as pressing a key twice.",
    fix="ask the agent to make such calls one at a time.",
    gaps="It compares the number of calls in the reply with the number kept, so it names a call of that reply and not "
    "the one that was repeated. Replies that also delegate are passed over, and stored history holds no trace.",
    checks=[on_hook(count_reply, "post_api_request"), on_result(tie_to_call), on_hook(detect, "post_llm_call")],
    tell=lambda cut: f"only {cut.seen:,} of the {cut.total:,} calls in one reply ran; the rest were repeats",
    deserves_card=never,
)
