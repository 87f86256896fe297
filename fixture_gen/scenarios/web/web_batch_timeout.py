from dataclasses import replace

from ...inputs.dye import Dye
from ...measures.count import Count
from ...scenario import Case, Format, Role, Scenario
from ...script import Web
from ..shared.web import URL, extracting

DYE = Dye(3)


def batch(quote: str = "") -> Case:
    pages = {f"{URL}/{number}": quote + token for number, token in enumerate(DYE.tokens())}
    return extracting(pages, [Count(DYE, ["all"], "urls")])


def one_slow_page() -> Case:
    web = Web(batch().web.pages, slow={f"{URL}/1": 2})
    return replace(batch(), web=web, config={"web.extract_timeout": 0.5})


def a_lone_slow_page() -> Case:
    case = extracting({URL: Dye(1).tokens()[0]}, [Count(Dye(1), ["all"], "urls")])
    return replace(case, web=Web(case.web.pages, slow={URL: 0.6}), config={"web.extract_timeout": 0.2})


SCENARIO = Scenario(
    "web-batch-timeout",
    [
        Format(
            "every URL fails",
            extra=[
                batch().named("three quick pages", Role.WITNESS),
                one_slow_page().named("one page takes four times the timeout", Role.FAR_OVER),
                batch("Extract timed out after 1s via tavily ").named("pages that quote the error", Role.QUOTE),
                a_lone_slow_page().named("the only page is slow"),
            ],
        )
    ],
)
