"""The hooks of Hermes that Offcuts uses. The plugin, the probe and the judge all go by this one table."""

import enum


class Use(enum.Flag):
    DETECTORS = enum.auto()  # the plugin hands it to them, the probe records it, and the judge plays it back
    PLUGIN = enum.auto()  # only the plugin's own work needs it: cards, callers and the ledger
    RECORDED = enum.auto()  # only the probe listens, to show what else a build gives
    # Registered at the first turn. No manifest can list it and pass `plugins doctor` on builds that lack it, and
    # `plugins validate` refuses a hook that is registered at loading but not listed.
    LATE = enum.auto()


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
    "pre_auxiliary_call": Use.RECORDED,
    "post_auxiliary_call": Use.RECORDED,
    "post_compaction": Use.DETECTORS | Use.LATE,
    "transform_llm_output": Use.PLUGIN,
    "post_llm_call": Use.DETECTORS,
    "on_session_end": Use.DETECTORS,
    "on_session_finalize": Use.PLUGIN,
    "on_session_delete": Use.PLUGIN | Use.LATE,
    "pre_gateway_dispatch": Use.PLUGIN,
}


def hooks_for(uses: Use, but_not: Use | None = None) -> tuple[str, ...]:
    return tuple(hook for hook, use in CHANNELS.items() if use & uses and not (but_not and use & but_not))


JUDGED_HOOKS = hooks_for(Use.DETECTORS)
RECORDED_HOOKS = hooks_for(Use.DETECTORS | Use.RECORDED)
HOOKS_AT_LOADING = hooks_for(Use.DETECTORS | Use.PLUGIN, but_not=Use.LATE)
LATE_HOOKS = hooks_for(Use.LATE)
