"""Where Offcuts listens to Hermes. The plugin, the probe and the judge all go by this one table."""

import enum
from typing import NamedTuple


class Use(enum.Flag):
    DETECTORS = enum.auto()  # the plugin hands it to them, the probe records it, and the judge plays it back
    PLUGIN = enum.auto()  # only the plugin's own work needs it: cards, callers and the ledger
    RECORDED = enum.auto()  # only the probe listens, to show what else a build gives
    # Registered at the first turn. No manifest can list it and pass `plugins doctor` on builds that lack it, and
    # `plugins validate` refuses a hook that is registered at loading but not listed.
    LATE = enum.auto()
    # No hook: the plugin fetches it, and hands it on like one. The probe records it only for a case that asks.
    SIDE = enum.auto()


CHANNELS = {
    "on_session_start": Use.RECORDED,
    "pre_llm_call": Use.DETECTORS,
    "pre_api_request": Use.DETECTORS,
    "post_api_request": Use.DETECTORS,
    "api_request_error": Use.DETECTORS,
    "transform_tool_result": Use.DETECTORS,
    "post_tool_call": Use.DETECTORS,
    "subagent_start": Use.DETECTORS,
    "subagent_stop": Use.RECORDED,
    "pre_auxiliary_call": Use.DETECTORS | Use.LATE,
    "post_auxiliary_call": Use.RECORDED,
    "post_compaction": Use.DETECTORS | Use.LATE,
    "transform_llm_output": Use.PLUGIN,
    "post_llm_call": Use.DETECTORS,
    "on_session_end": Use.DETECTORS,
    "on_session_finalize": Use.PLUGIN,
    "on_session_delete": Use.PLUGIN | Use.LATE,
    "pre_gateway_dispatch": Use.PLUGIN,
    "llm_execution": Use.DETECTORS | Use.SIDE,  # the middleware, for a prompt that its wire keeps apart
    "stored_prompt": Use.DETECTORS | Use.SIDE,  # the session's row of `state.db`, on a build without middleware
    "tool_registry": Use.DETECTORS | Use.SIDE,  # which toolsets have tools, after a session's first turn
    "log": Use.DETECTORS | Use.SIDE,  # the lines below, as they are logged
}
REPLY = "post_api_request.assistant_message"  # an object, which is recorded only for a case that asks
AT_EVERY_STEP = ("pre_api_request", "post_api_request", "transform_tool_result", "post_tool_call")
BEFORE_THE_CARD = ("transform_llm_output", "post_llm_call")
PROMPT_CHANNELS = ("llm_execution", "stored_prompt")


class LogLine(NamedTuple):
    loggers: tuple[str, ...]
    pattern: str  # of the message's start; only its named groups are handed on
    unless: str = ""  # a hook that makes it needless


TURN_LOGGERS = ("run_agent", "agent.conversation_loop")
LOG_LINES = {
    "attempt failed": LogLine(
        TURN_LOGGERS, r"API call failed \(attempt (?P<attempt>\d{1,4})/(?P<most>\d{1,4})\)", "api_request_error"
    ),
    "call unrepairable": LogLine(
        ("run_agent", "agent.message_sanitization"), r"Unrepairable tool_call arguments for (?P<tool>[\w.:-]{1,80}) "
    ),
    "client retries": LogLine(("anthropic._base_client",), r"Retrying request to /v1/messages"),
    "stream unfinished": LogLine(
        ("run_agent",), r"Codex Responses stream received terminal event response\.incomplete"
    ),
    "page summarised": LogLine(
        ("tools.web_tools",), r"(?:Content processed|Synthesis complete): (?P<page>\d{1,9}) -> (?P<summary>\d{1,9}) "
    ),
    "image described": LogLine(("tools.vision_tools",), r"Image analysis completed", "api_request_error"),
}


def hooks_for(uses: Use, but_not: Use | None = None) -> tuple[str, ...]:
    return tuple(hook for hook, use in CHANNELS.items() if use & uses and not (but_not and use & but_not))


JUDGED_HOOKS = hooks_for(Use.DETECTORS)
RECORDED_HOOKS = hooks_for(Use.DETECTORS | Use.RECORDED, but_not=Use.SIDE)
HOOKS_AT_LOADING = hooks_for(Use.DETECTORS | Use.PLUGIN, but_not=Use.LATE | Use.SIDE)
LATE_HOOKS = hooks_for(Use.LATE)
