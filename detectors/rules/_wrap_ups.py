"""A turn that reaches its iteration cap ends with a request to wrap up, in a subagent as in the main agent."""

from collections.abc import Iterator

from ..events import Hook
from ..findings import Cut
from ..observer import SUBAGENT_TASKS
from ..values import items, mapping, string, text_in, whole_number

WRAP_UP = "You've reached the maximum number of tool-calling iterations allowed."
LAST_REQUEST = "wrap-ups"


def note_request(hook: Hook) -> Iterator[Cut]:
    """The oldest builds name the task only here."""
    hook.turn_memory[LAST_REQUEST] = {key: hook.payload.get(key) for key in ("api_call_count", "task_id")}
    yield from ()


def in_subagent(hook: Hook) -> bool:
    task_id = string(hook.payload.get("task_id") or hook.turn_memory.get(LAST_REQUEST, {}).get("task_id"))
    return hook.payload.get("platform") == "subagent" or task_id.startswith(SUBAGENT_TASKS)


def wrap_up(hook: Hook) -> Iterator[Cut]:
    ending = map(mapping, reversed(items(hook.payload.get("conversation_history"))[-3:]))
    last = next((message for message in ending if message.get("role") != "assistant"), mapping(None))
    text = text_in(last.get("content")) if last.get("role") == "user" else ""
    if text.startswith(WRAP_UP) and not text_in(hook.payload.get("user_message")).startswith(WRAP_UP):
        yield Cut(whole_number(hook.turn_memory.get(LAST_REQUEST, {}).get("api_call_count")), None, "steps")


def stopped(cut: Cut) -> str:
    return f"was stopped {f'after {cut.seen:,} steps' if cut.seen else 'at its iteration cap'} and told to sum up"
