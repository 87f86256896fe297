"""Made-up hooks, for the look-alikes that no Hermes would produce on request. They are never evidence."""

import io
import itertools
import json

from offcuts.conformance.judging.replay import replay
from offcuts.detectors.registry import all_rules
from offcuts.host.machine import Machine

CERTAIN, POSSIBLE, NOTHING = ["certain"], ["possible"], []
USER = {"role": "user", "content": "Go on."}
ANSWER = {"role": "assistant", "content": "Done."}


class Place(Machine):
    def __init__(self, config=None, files=None):
        self._config, self._files = config or {}, {} if files is None else files

    def config(self):
        return self._config

    def home(self):
        return "/home"

    def open(self, path):
        content = self._files.get(path)
        return None if content is None else io.BytesIO(content.encode() if isinstance(content, str) else content)


def cuts(rule_id, hooks, beside=(), **place):
    """What one rule finds. A turn begins by itself, unless the hooks begin one."""
    first = next(rest := iter(hooks))
    hooks = itertools.chain([first] if first[0] == "pre_llm_call" else [start(), first], rest)
    played = replay(
        ((hook, {"session_id": "s"} | payload) for hook, payload in hooks),
        [all_rules()[each] for each in (*beside, rule_id)],
        Place(**place),
    )
    assert played.errors == {}
    return [finding.cut for finding in played.findings if finding.rule == rule_id]


def verdicts(rule_id, hooks, **place):
    return ["certain" if cut.certain else "possible" for cut in cuts(rule_id, hooks, **place)]


def start(*history, **payload):
    return "pre_llm_call", {"conversation_history": list(history)} | payload


def request(*history, **payload):
    return "pre_api_request", {"conversation_history": list(history)} | payload


def reply(**payload):
    return "post_api_request", payload


def error(**payload):
    return "api_request_error", payload


def end(*history, **payload):
    return "post_llm_call", {"conversation_history": list(history)} | payload


def said(text, role="user"):
    return {"role": role, "content": text}


def step(call_id, tool, content, /, **arguments):
    """A model's call and its row."""
    call = {"id": call_id, "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "tool_calls": [call]}, {
        "role": "tool",
        "tool_call_id": call_id,
        "name": tool,
        "content": content,
    }


def returned(tool, result, call_id="call", **arguments):
    """A result as its handler returned it. A plain object is turned into JSON."""
    raw = json.dumps(result) if isinstance(result, dict) and "_multimodal" not in result else result
    return "transform_tool_result", {"tool_name": tool, "args": arguments, "result": raw, "tool_call_id": call_id}
