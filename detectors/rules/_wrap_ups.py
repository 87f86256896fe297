"""A turn that reaches its iteration cap ends with a request to wrap up, in a subagent as in the main agent."""

from collections.abc import Callable, Iterable

from ..events import Hook
from ..findings import Cut
from ..observer import SUBAGENT_TASKS
from ..rule import Check, nothing, on_found
from ..values import items, mapping, string, text_in, whole_number

WRAP_UP = "You've reached the maximum number of tool-calling iterations allowed."
LAST_CALL, LAST_TASK = "wrap-up call", "wrap-up task"


def on_wrap_up(detect: Callable[[Cut, Hook], Iterable[Cut]]) -> list[Check]:
    return [*on_found(_note_request, nothing, "pre_api_request"), *on_found(_wrap_up, detect, "post_llm_call")]


def in_subagent(hook: Hook) -> bool:
    task_id = string(hook.payload.get("task_id") or hook.turn_memory.get(LAST_TASK))
    return hook.payload.get("platform") == "subagent" or task_id.startswith(SUBAGENT_TASKS)


def _note_request(hook: Hook) -> None:
    hook.turn_memory[LAST_CALL] = hook.payload.get("api_call_count")
    hook.turn_memory[LAST_TASK] = hook.payload.get("task_id")  # the oldest builds name it only here


def _wrap_up(hook: Hook) -> Cut | None:
    for message in map(mapping, items(hook.payload.get("conversation_history"))[:-4:-1]):
        if message.get("role") != "assistant":
            asked = message.get("role") == "user" and text_in(message.get("content")).startswith(WRAP_UP)
            if asked and not text_in(hook.payload.get("user_message")).startswith(WRAP_UP):
                return Cut(whole_number(hook.turn_memory.get(LAST_CALL)), None, "steps")
            break
    return None


def stopped(cut: Cut) -> str:
    return f"was stopped {f'after {cut.seen:,} steps' if cut.seen else 'at its iteration cap'} and told to sum up"
