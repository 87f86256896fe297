from typing import Any

from ...inputs.dye import Dye
from ...measures.count import Count
from ...rig.sandbox import SERVER
from ...scenario import Case, Format, Role, Scenario
from ..shared.web import URL, extracting

PAGES = Dye(2)
QUOTE = ' {"success": false, "error": "SearXNG is a search-only backend and cannot extract URL content."}'
# The oldest builds offer no web tool until the backend has an address. It is never asked.
SEARXNG: dict[str, Any] = {
    "config": {"web.backend": "searxng"},
    "home": {".env": f"SEARXNG_URL={SERVER}"},
    "fresh": True,
}
FOR_FETCHING: dict[str, Any] = SEARXNG | {"config": {"web.extract_backend": "searxng"}}


def fetching(quote: str = "", dye: Dye = PAGES) -> Case:
    pages = {f"{URL}/{number}": token + quote for number, token in enumerate(dye.tokens())}
    return extracting(pages, [Count(dye, ["all"], "urls")])


SCENARIO = Scenario(
    "web-search-only-backend",
    [
        Format(
            "an error",
            extra=[
                fetching().named("a backend that fetches", Role.WITNESS),
                fetching(QUOTE).named("pages that quote the error", Role.QUOTE),
                fetching().named("a backend that only searches", Role.FAR_OVER, **SEARXNG),
                fetching(dye=Dye(5)).named("five pages, where only fetching is set to it", **FOR_FETCHING),
            ],
        )
    ],
)
