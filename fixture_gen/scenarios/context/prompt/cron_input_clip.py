from ....inputs.dye import Text
from ....measures.count import Count
from ....scenario import Case, Format, Ladder, Role, Scenario
from ....script import DONE, Ask

EARLIER_JOB = "0123456789ab"
QUOTE = "\n\n[... 24000 chars omitted ...]\n\n[... output truncated ...]"
HERMES_PROSE = [(r"(?s)\A\[(?:IMPORTANT|SYSTEM): You are running as a scheduled.*?(?=## Output)", "(guidance)\n\n")]


def handed_on(output: Text) -> Case:
    return Case(
        "",
        [Ask(options={"context_from": EARLIER_JOB}), DONE],
        [Count(output, ["middle", "end"], call=None, total_knowable=False)],
        home={f"cron/output/{EARLIER_JOB}/earlier.md": output},
        toolsets=("file",),
        driver="scheduled_job",
        scrub=HERMES_PROSE,
    )


SCENARIO = Scenario(
    "cron-input-clip",
    [
        Format(
            "context_from",
            Ladder(lambda chars: handed_on(Text(chars)), "chars", witness=900, thresholds=[8_000]),
            [handed_on(Text(3_000, after=QUOTE)).named("an output that quotes the markers", Role.QUOTE)],
        )
    ],
)
