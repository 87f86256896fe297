"""Limits on tools that no detector covers."""

from ..findings import Told
from ..rule import Reference

LIMITS = [
    Reference(
        id="background-log-rolls",
        aliases=["bg-process-rolling-200k"],
        title="A background process keeps only the end of its output",
        topic="tools",
        told=Told.NOBODY,
        happens="The log of a background process holds its last 200,000 characters. Earlier output is dropped without "
        "a marker, and `total_lines` counts only what is left.",
        fix="have the command write its output to a file.",
        builds="0.13.0 to 0.23.0",
        no_detector="A page of the log shows neither the buffer's size nor that it has rolled over.",
    ),
    Reference(
        id="todo-item-cap",
        title="A long task on the to-do list is cut",
        topic="tools",
        told=Told.MODEL,
        happens="A task keeps its first 4,000 characters and ends in `… [truncated]`. The list keeps 256 tasks.",
        fix="have the agent keep long plans in a file.",
        builds="0.17.0 to 0.22.2",
        no_detector="The model wrote that text itself, and still has all of it in its own call.",
    ),
    Reference(
        id="browser-idle-closed",
        aliases=["browser.idle_session_reap"],
        title="An idle browser session is closed",
        topic="tools",
        told=Told.NOBODY,
        happens="After 120 seconds without a browser call the session is closed. The next call opens a new one, "
        "without the page that was open.",
        fix="raise `browser.inactivity_timeout`.",
        builds="0.13.0 to 0.23.0",
        no_detector="A background thread closes it and fires no hook, and the recorder has no browser.",
    ),
    Reference(
        id="hook-payload-clipped",
        title="The copy of a request that hooks are given is clipped",
        topic="tools",
        told=Told.NOBODY,
        happens="In the `request` argument of the API hooks each string is cut at 8,000 characters, and a payload over "
        "50,000 becomes a stub. Only plugins are affected.",
        fix="in a plugin, read `request_messages` instead.",
        builds="0.16.0 to 0.23.0",
        no_detector="The model loses nothing, so there is nothing to measure.",
    ),
    Reference(
        id="mcp-hard-cap",
        title="A huge MCP result loses its middle before it is saved",
        topic="tools",
        told=Told.MODEL,
        happens="Text over 2,000,000 characters is cut to its two ends, with a notice between them. The saved copy "
        "holds only those.",
        fix="ask the server for less at a time.",
        builds="0.20.6 to 0.22.2",
        no_detector="The model gets only a preview either way, so no request shows this loss. `result-spill` reports "
        "the preview.",
    ),
    Reference(
        id="mcp-error-details",
        title="An MCP error loses its structured details",
        topic="tools",
        told=Told.NOBODY,
        happens="Of an MCP result that is an error, Hermes keeps only the text. Its `structuredContent` is dropped.",
        fix="have the server put what matters into the error's text.",
        builds="0.13.0 to 0.22.2",
        no_detector="The details are dropped inside the tool's handler. No hook, stored row or log line holds them.",
    ),
    Reference(
        id="output-limits-cached",
        aliases=["tool-output-limits-process-cached"],
        title="Changed output limits apply only after a restart",
        topic="settings",
        told=Told.NOBODY,
        happens="The `tool_output` settings are read once in a process. A running Hermes keeps the old limits, "
        "whatever the config now says.",
        fix="restart Hermes, or its gateway, after changing them.",
        builds="0.16.0 to 0.23.0",
        no_detector="No hook carries the limits in force. The cuts that they cause have rules of their own.",
    ),
    Reference(
        id="tools-deferred",
        aliases=["tool-search-defers-mcp-and-plugin-tools"],
        title="MCP and plugin tools are hidden behind a search tool",
        topic="tools",
        told=Told.MODEL,
        happens="The request offers `tool_search`, `tool_describe` and `tool_call` in place of these tools, so the "
        "model must look for one before it can use it. Older builds do so only when the tools would fill a tenth of "
        "the window.",
        fix="name the tool in your message, or set `tools.tool_search.enabled` to `off`.",
        builds="0.16.0 to 0.23.0; always from 0.20.6",
        no_detector="Every tool can still be called, and nothing shows that the model overlooked one.",
    ),
    Reference(
        id="unavailable-tool-dropped",
        aliases=["tool-silently-dropped-when-check_fn-fails"],
        title="A tool whose requirements are not met is left out",
        topic="tools",
        told=Told.NOBODY,
        happens="A tool that fails its own check, for want of a key or a program, is not offered to the model, though "
        "its toolset is enabled.",
        fix="run `hermes doctor` to see what the tool lacks.",
        builds="0.13.0 to 0.23.0",
        no_detector="No hook says which tools were left out, and most are left out rightly.",
    ),
]
