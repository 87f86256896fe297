"""Runs turns on a Hermes that cuts where no released build does. The first ask's option `plant` says where.

Each plant wraps one of Hermes's own functions, keeps the first `KEPT` characters of a long text, and leaves no marker.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from . import turns

KEPT = 3_000
DYE = re.compile(r"(?:[a-z]{3}[0-9]{6}\s*)+")
Wrapper = Callable[..., Any]


def run(job: dict[str, Any]) -> dict[str, Any]:
    from run_agent import AIAgent
    from tools.registry import registry

    plants: dict[str, tuple[Any, str, Wrapper]] = {
        "tool": (registry, "dispatch", _in_the_tool),
        "row": (AIAgent, "_execute_tool_calls", _in_the_newest_row),
        "history": (AIAgent, "_execute_tool_calls", _in_older_rows),
        "request": (AIAgent, "_build_api_kwargs", _in_the_request),
        "prompt": (AIAgent, "_build_system_prompt", _in_the_prompt),
    }
    owner, name, wrapper = plants[job["asks"][0]["plant"]]
    original, calls = getattr(owner, name), []

    def planted(*arguments: Any, **options: Any) -> Any:
        calls.append(name)
        return wrapper(original, *arguments, **options)

    setattr(owner, name, planted)
    answers = turns.run(job)
    if not calls:  # or the verdict would be `absent`, and the rule would fall silent on this build
        raise RuntimeError(f"this build does not call {name}, so no cut could be planted")
    return answers


def _in_the_tool(original: Wrapper, *arguments: Any, **options: Any) -> str:
    result = json.loads(original(*arguments, **options))
    return json.dumps({key: value[:KEPT] if isinstance(value, str) else value for key, value in result.items()})


def _in_the_newest_row(
    original: Wrapper, agent: Any, reply: Any, messages: list[Any], *rest: Any, **options: Any
) -> None:
    original(agent, reply, messages, *rest, **options)
    messages[-1]["content"] = messages[-1]["content"][:KEPT]


def _in_older_rows(original: Wrapper, agent: Any, reply: Any, messages: list[Any], *rest: Any, **options: Any) -> None:
    messages[:] = _shortened(messages)
    original(agent, reply, messages, *rest, **options)


def _in_the_request(original: Wrapper, agent: Any, messages: list[Any], *rest: Any, **options: Any) -> Any:
    return original(agent, _shortened(messages), *rest, **options)


def _in_the_prompt(original: Wrapper, *arguments: Any, **options: Any) -> str:
    return DYE.sub(lambda found: found[0][:KEPT] + "\n", original(*arguments, **options))


def _shortened(messages: list[Any]) -> list[Any]:
    return [
        each | {"content": each["content"][:KEPT]} if each["role"] in ("tool", "user") else each for each in messages
    ]
