from ...inputs.dye import Dye
from ...measures.count import Count
from ...scenario import Case, Format, Role, Scenario
from ..shared.web import URL, extracting

DYE = Dye(4)
URLS = [f"{URL}/{number}" for number in range(DYE.count)]


def fetching(urls: list[str], unknown: int | None = None) -> Case:
    pages = {
        url: token for number, (url, token) in enumerate(zip(URLS, DYE.tokens(), strict=True)) if number != unknown
    }
    return extracting(pages, [Count(DYE, ["middle"], "urls")], urls=urls)


def only_the_last_known() -> Case:
    dye = Dye(3)
    return extracting({URLS[2]: dye.tokens()[2]}, [Count(dye, ["start"], "urls")], urls=URLS[:3])


SCENARIO = Scenario(
    "web-url-omitted",
    [
        Format(
            "no entry",
            extra=[
                fetching(URLS).named("the backend returns every page", Role.WITNESS),
                fetching(URLS, unknown=1).named("the backend leaves one out", Role.FAR_OVER),
                fetching([*URLS, *URLS[:2]]).named("fewer entries than URLs, because two repeat", Role.QUOTE),
                only_the_last_known().named("it leaves out the first two of three"),
            ],
        )
    ],
)
