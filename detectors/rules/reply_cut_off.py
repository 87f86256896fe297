from collections.abc import Iterator

from ..events import Hook
from ..findings import Cut, Told
from ..rule import Rule, never, on_hook
from ..values import items, mapping, string, whole_number
from ._asked_again import how_often, one_more

ID = "reply-cut-off"
OPEN_CALL = f"{ID} open call"
NUDGE = "[System: Your previous response was truncated"


def at_request(hook: Hook) -> Iterator[Cut]:
    """A reply that was cut off fires no hook, so the next call begins while this one is still open."""
    call, open_call = whole_number(hook.payload.get("api_call_count")), hook.turn_memory.get(OPEN_CALL)
    hook.turn_memory[OPEN_CALL] = call
    if open_call not in (None, call) and asks_to_continue(hook):
        yield one_more(hook, ID)


def asks_to_continue(hook: Hook) -> bool:
    history = items(hook.payload.get("conversation_history"))  # the oldest build gives none
    return not history or string(mapping(history[-1]).get("content")).startswith(NUDGE)


def at_outcome(hook: Hook) -> tuple[()]:
    if hook.payload.get("finish_reason") != "length":
        hook.turn_memory.pop(OPEN_CALL, None)
    return ()


RULE = Rule(
    id=ID,
    aliases=["output-cap-and-length-continuation"],
    title="A reply that hits the output limit is continued in pieces",
    topic="model",
    told=Told.BOTH,
    emitter="agent/turn_truncation.py",
    happens="When a reply stops at the output limit, Hermes asks the model to go on and joins the pieces. After three "
    "or four pieces that were all cut off, the turn ends unfinished. Newer builds no longer send `model.max_tokens`.",
    fix="ask for a shorter answer, or for a long one to be written to a file in parts.",
    gaps="The last piece of a turn that ends unfinished fires no hook, and is not counted. A tool call that is cut "
    "off is sent again instead, which `hidden-retries` counts.",
    checks=[
        on_hook(at_request, "pre_api_request"),
        on_hook(at_outcome, "post_api_request"),
        on_hook(at_outcome, "api_request_error"),
    ],
    tell=lambda cut: f"the reply hit the output limit, and Hermes asked for more {how_often(cut)}",
    deserves_card=never,
    supersedes=[ID],
)
