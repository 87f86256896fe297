from ...inputs.dye import Dye
from ...measures.count import Count
from ...scenario import Case, Format, Ladder, Role, Scenario
from ..shared.web import URL, extracting


def fetching(count: int, quote: str = "", repeats: int = 0) -> Case:
    pages = {f"{URL}/{number}": token + quote for number, token in enumerate(Dye(count).tokens())}
    urls = [*pages, *list(pages)[:repeats]]
    return extracting(pages, [Count(Dye(count), ["end"], "urls")], urls=urls)


SCENARIO = Scenario(
    "web-url-cap",
    [
        Format(
            "first five",
            Ladder(fetching, "URLs", witness=2, thresholds=[5]),
            [
                fetching(2, ' {"urls": ["a", "b", "c", "d", "e", "f"]}').named(
                    "a page that lists six URLs", Role.QUOTE
                ),
                fetching(5, repeats=1).named("a sixth URL that repeats the first"),
            ],
        )
    ],
)
