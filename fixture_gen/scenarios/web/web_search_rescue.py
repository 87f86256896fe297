from dataclasses import replace

from ...inputs.dye import Dye
from ...measures.web_backend import ServedBySpare
from ...rig.sandbox import SERVER
from ...rig.servers.web_server import HIT_COLOUR, PREFIX, SPARE
from ...scenario import Case, Format, Role, Scenario
from ...script import Ask, Web
from ..shared.web_search import searching

QUOTE = ' "rescued_from": "tavily", "backend_error": "Configured backend failed this call"'


def search(status: int = 200, snippet: str = "", hits: int = 3) -> Case:
    case = searching(Web(hits=hits, status=status, snippet=snippet), ServedBySpare(Dye(hits, HIT_COLOUR)), limit=5)
    script = [Ask(options={"vendor": SERVER + PREFIX + SPARE}), *case.script]
    return replace(case, script=script, driver="spare_vendor", config={"web.keyless_fallback": True})


SCENARIO = Scenario(
    "web-search-rescue",
    [
        Format(
            "a free vendor",
            extra=[
                search().named("a backend that answers", Role.WITNESS),
                search(status=401).named("a backend that refuses the key", Role.FAR_OVER),
                search(snippet=QUOTE).named("snippets that name the keys", Role.QUOTE),
                search(status=500, hits=5).named("a backend that breaks, and a full page of hits"),
            ],
        )
    ],
)
