"""Counts the requests that Hermes spends on replies that it does not take as they came."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..events import Hook
from ..findings import Cut
from ..rule import Check, on_hook

RESPONSES_WIRE = "codex_responses"


def is_empty(reply: Mapping[str, Any]) -> bool:
    return reply.get("assistant_content_chars") == 0 and reply.get("assistant_tool_call_count") == 0


def one_more(hook: Hook, rule_id: str) -> Cut:
    """The turn's count so far. Its rule supersedes itself, so that only the last one stands."""
    hook.turn_memory[rule_id] = hook.turn_memory.get(rule_id, 0) + 1
    return Cut(hook.turn_memory[rule_id], None, "extra requests")


def after_a_reply(rule_id: str, is_refused: Callable[[Mapping[str, Any]], bool]) -> list[Check]:
    """Checks that count each request that follows such a reply in the same turn."""
    waiting = f"{rule_id} waiting"

    def at_reply(hook: Hook) -> tuple[()]:
        hook.turn_memory[waiting] = is_refused(hook.payload)
        return ()

    def at_request(hook: Hook) -> Iterator[Cut]:
        if hook.turn_memory.pop(waiting, False):
            yield one_more(hook, rule_id)

    return [on_hook(at_reply, "post_api_request"), on_hook(at_request, "pre_api_request")]


def how_often(cut: Cut) -> str:
    return "once" if cut.seen == 1 else f"{cut.seen} times"
