"""Hermes's API server, whose replies a person may read in a front end, or a program may parse."""

import contextlib
import json
import re
import sys
from types import FrameType
from typing import Any

PLATFORM = "api_server"
XML_OR_CODE = re.compile(r"<[\w?!].*(?:</[\w:.-]+|/)>|```(?:(?!```).)*```", re.DOTALL)


def may_add_to(reply: str) -> bool:
    lines = reply.strip().splitlines()
    return not (XML_OR_CODE.fullmatch(reply.strip()) or _is_json(reply) or (lines and all(map(_is_json, lines))))


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def calling_agent() -> Any:
    """Only on the turn's own thread. No hook is given it."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_code.co_name.endswith("run_conversation"):
            for each in map(frame.f_locals.get, ("agent", "self")):
                if getattr(each, "platform", None) == PLATFORM:
                    return each
        frame = frame.f_back
    return None


def add_to_the_stream(agent: Any, text: str) -> None:
    """Before 0.22, a stream never gets what a plugin adds. One that has had no text yet is sent the whole reply."""
    with contextlib.suppress(Exception):
        sends_it_itself = hasattr(
            sys.modules.get("gateway.platforms.api_server_openai_routes"), "_post_stream_transform"
        )
        if agent._current_streamed_assistant_text and not sends_it_itself:
            agent.stream_delta_callback(text)
