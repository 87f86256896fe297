"""Limits on the system prompt and on compaction that no detector covers."""

from ..findings import Told
from ..rule import Reference

EVERY_BUILD = "0.13.0 to 0.22.2"

LIMITS = [
    Reference(
        id="cron-input-clip",
        aliases=["cron-context-from-8000-clip"],
        title="A scheduled job gets only part of an earlier job's output",
        topic="context",
        told=Told.MODEL,
        happens="Output that one job hands to another through `context_from` is cut to 8,000 characters. Up to 0.20 "
        "the start is kept, and from 0.21 both ends.",
        fix="have the first job write a file, and the second one read it.",
        builds=EVERY_BUILD,
        no_detector="None has been written. The marker is in the job's prompt, which a plugin can read, but the "
        "harness does not run the scheduler.",
    ),
    Reference(
        id="cron-without-rules",
        aliases=["cron-no-project-context-without-workdir"],
        title="A scheduled job without a working folder loads no rules file",
        topic="context",
        told=Told.NOBODY,
        happens="Unless a job names a `workdir`, it runs without any of the project's rules files.",
        fix="give the job a `workdir`.",
        builds=EVERY_BUILD,
        no_detector="Nothing marks it, and no hook says which project the job was meant for.",
    ),
    Reference(
        id="model-name-gated-guidance",
        title="Part of the system prompt depends on the model's name",
        topic="context",
        told=Told.NOBODY,
        happens="Hermes adds its guidance on using tools only if the model's name holds one of a few words, such as "
        "`gpt` or `gemini`. The same model under another name goes without.",
        fix="set `agent.tool_use_enforcement` to `true`.",
        builds=f"{EVERY_BUILD}; the list of words grows",
        no_detector="Nothing of the user's is lost, so there is nothing to measure, and a plugin cannot know whether "
        "this model needed the guidance.",
    ),
    Reference(
        id="stale-system-prompt",
        aliases=["stale-system-prompt-and-pinned-tools-on-resume"],
        title="A running or resumed session keeps its old system prompt",
        topic="context",
        told=Told.NOBODY,
        happens="The system prompt is built once and stored with the session. Later edits to rules files or to the "
        "persona file do not reach that session, even after a restart, until a compaction builds the prompt again.",
        fix="start a new session after editing those files.",
        builds=f"{EVERY_BUILD}; that the list of tools is kept too is reported of 0.23, and was not checked",
        no_detector="None has been written. It would compare the prompt with the files as they are now, and a "
        "recording is replayed against the files that its case began with.",
    ),
    Reference(
        id="duplicate-result-stub",
        title="Compaction keeps only the newest of identical results",
        topic="context",
        told=Told.MODEL,
        happens="At a compaction, a tool result that is the same as a later one becomes a line that says so.",
        fix="nothing is needed: the later result has the same text.",
        builds=EVERY_BUILD,
        no_detector="No text is lost by it. If the later result is stubbed as well, `compaction-stub` reports that.",
    ),
    Reference(
        id="summary-total-cap",
        title="The summariser reads only a sample of a very long conversation",
        topic="context",
        told=Told.NOBODY,
        happens="The summariser's input is capped at 160,000 characters. Beyond that it gets the two ends or, on "
        "newer builds, evenly spaced runs of messages.",
        fix="compact earlier with `/compress`, or start a new session for each task.",
        builds="0.20.6 to 0.22.2",
        no_detector="None has been written. The summariser's request reaches a plugin only from 0.21, so no official "
        "release could prove one.",
    ),
]
