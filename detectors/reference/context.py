"""Limits on the system prompt and on compaction that no detector covers."""

from ..findings import Told
from ..rule import Reference

EVERY_BUILD = "0.13.0 to 0.22.2"

LIMITS = [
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
        id="duplicate-result-stub",
        title="Compaction keeps only the newest of identical results",
        topic="context",
        told=Told.MODEL,
        happens="At a compaction, a tool result that is the same as a later one becomes a line that says so.",
        fix="nothing is needed: the later result has the same text.",
        builds=EVERY_BUILD,
        no_detector="No text is lost by it. If the later result is stubbed as well, `compaction-stub` reports that.",
    ),
]
