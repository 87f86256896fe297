from dataclasses import replace

from ...inputs.dye import Text
from ...measures.count import Count
from ...scenario import Case, Format, Role, Scenario
from ...script import Found, call
from ..shared.web import URL, extracting

COPY = Found(r"saved to: (\S+?\.md)")
ADVICE = ' To read the omitted middle: read_file path="/cache/web/page.md" offset=2 limit=200'


def page(text: Text) -> Case:
    return extracting({URL: text}, [Count(text, ["middle"])])


def paged(text: Text) -> Case:
    """The model reads the saved copy from its first line, and from its second as the footer advises."""
    case = page(text)
    reads = [call("read_file", path=COPY, offset=offset, limit=500) for offset in (1, 2)]
    return replace(case, script=[*case.script, *reads], exact=False)


SCENARIO = Scenario(
    "web-one-line-page",
    [
        Format(
            "no line break",
            extra=[
                page(Text(900, per_line=0)).named("a short line", Role.WITNESS),
                paged(Text(60_000, per_line=0)).named("a long line", Role.FAR_OVER),
                paged(Text(20_000, after=ADVICE)).named("a page of many lines that quotes the advice", Role.QUOTE),
                page(Text(21_000, per_line=0, separator=",")).named("a shorter list that the model leaves at that"),
            ],
        )
    ],
)
