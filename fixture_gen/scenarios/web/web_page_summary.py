from dataclasses import replace

from ...inputs.dye import Text
from ...measures.count import Count
from ...scenario import Case, Format, Role, Scenario
from ...script import Answer, Fail, Reply
from ..shared.web import URL, extracting

SHORT, LONG = Text(900, "tan"), Text(20_000)
NOTICES = (
    "\n\n[... summary truncated for context management ...]"
    "\n\n[Content truncated — showing first 5,000 of 20,000 chars. LLM summarization timed out.]"
)


def page(text: Text) -> Case:
    return extracting({URL: text}, [Count(text, ["all", "end"])])


def summarised(helper: Answer, *, total_knowable: bool = False) -> Case:
    return replace(page(LONG), measures=[Count(LONG, ["all", "end"], total_knowable=total_knowable)], helper=helper)


SCENARIO = Scenario(
    "web-page-summary",
    [
        Format(
            "with a notice",
            extra=[
                page(Text(900)).named("a short page", Role.WITNESS),
                summarised(Fail(400), total_knowable=True).named("the helper fails", Role.FAR_OVER),
                summarised(Reply(Text(6_000, "tan"))).named("the helper writes too much"),
                page(Text(900, after=NOTICES)).named("a page that ends in the notices", Role.QUOTE),
            ],
        ),
        Format(
            "an ordinary summary",
            extra=[
                page(SHORT).named("a short page", Role.WITNESS, channels=["log"]),
                summarised(Reply(SHORT)).named(
                    "a summary in the words of the short page", Role.FAR_OVER, channels=["log"]
                ),
            ],
        ),
    ],
)
