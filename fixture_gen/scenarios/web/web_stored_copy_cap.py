from dataclasses import replace

from ...inputs.dye import Text
from ...measures.web_backend import EndOfCopy
from ...scenario import Case, Format, Ladder, Role, Scenario
from ...script import Found, call
from ..shared.web import URL, extracting

QUOTE = "[... stored copy truncated at 2,000,000 chars of 2,000,001; re-extract a more specific URL for the rest ...]\n"
PRINT_ITS_END = call("terminal", command=Found(r"saved to: (\S+?\.md)", "tail -c 300 {}"))


def page(text: Text) -> Case:
    case = extracting({URL: text}, [EndOfCopy(text)])
    return replace(case, script=[*case.script, PRINT_ITS_END], toolsets=("web", "terminal"), exact=False)


SCENARIO = Scenario(
    "web-stored-copy-cap",
    [
        Format(
            "the start of the page",
            Ladder(lambda chars: page(Text(chars)), "chars", witness=900, thresholds=[2_000_000]),
            [page(Text(20_000, before=QUOTE)).named("a long page that quotes the notice", Role.QUOTE)],
        )
    ],
)
