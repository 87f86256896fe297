from dataclasses import replace

from ...inputs.dye import Text
from ...measures.count import Count
from ...scenario import Case, Format, Role, Scenario
from ...script import Ask, Reply, call

QUOTE = '…", "content_truncated": true, "original_content_chars": 12905'
SCRUB = (
    (r'("timestamp": )[0-9.]+', r"\g<1>0"),
    (r"[A-Z][a-z]+ [0-9]{2}, [0-9]{4} at [0-9]{2}:[0-9]{2} [AP]M", "January 01, 2000 at 12:00 AM"),
)


def recalling(text: Text) -> Case:
    return Case(
        "",
        [Ask("Tell me about zebras."), Reply(text), Ask(), call("session_search", query="zebras")],
        [Count(text, ["end"])],
        toolsets=("session_search",),
        stored=True,
        driver="separate_sessions",
        scrub=SCRUB,
    )


SCENARIO = Scenario(
    "session-search-excerpt",
    [
        Format(
            "the start of a message",
            extra=[
                # The oldest builds return a helper's summary, and this one repeats so short an answer.
                replace(recalling(Text(300)), helper=Reply(Text(300))).named("a short answer", Role.WITNESS),
                recalling(Text(16_000)).named("a long answer", Role.FAR_OVER),
                recalling(Text(900, after=QUOTE)).named("an answer that quotes the flags", Role.QUOTE),
                recalling(Text(5_000, per_line=0, separator="é")).named("one accented line"),
            ],
        )
    ],
)
