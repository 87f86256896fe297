from dataclasses import replace

from ...inputs.dye import Dye
from ...measures.web_backend import ServedBySpare
from ...rig.sandbox import SERVER
from ...rig.servers.web_server import HIT_COLOUR, PREFIX, SPARE
from ...scenario import Case, Format, Role, Scenario
from ...script import Ask, Web
from ..shared.web_search import searching


def search(*, first_choice: str = "", snippet: str = "", hits: int = 3) -> Case:
    case = searching(Web(hits=hits, snippet=snippet), ServedBySpare(Dye(hits, HIT_COLOUR)), limit=5)
    script = [Ask(options={"vendor": SERVER + PREFIX + SPARE, "first_choice": first_choice}), *case.script]
    return replace(case, script=script, driver="spare_vendor", config={"web.keyless_fallback": True})


SCENARIO = Scenario(
    "web-vendor-rotation",
    [
        Format(
            "a search",
            extra=[
                search().named("a backend with a key", Role.WITNESS),
                search(snippet=' "served_by": "exa"').named("snippets that name the key", Role.QUOTE),
                search(first_choice="exa").named("a free vendor whose turn it is not", Role.FAR_OVER),
                search(first_choice="parallel", hits=5).named("another, and a full page of hits"),
            ],
        )
    ],
)
