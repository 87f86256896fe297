from collections.abc import Iterator

from ....base.values import items, mapping, string
from ...events import ToolResult
from ...findings import Cut, Told
from ...rule import Rule, on_result

STAND_INS = {"rescued_from": "a free service", "fallback_from": "a managed fallback"}


def detect(result: ToolResult) -> Iterator[Cut]:
    data = mapping(result.data.get("data"))
    if kind := next((kind for key, kind in STAND_INS.items() if string(data.get(key))), ""):
        yield Cut(0, len(items(data.get("web"))), "results", kind=kind)


def tell(cut: Cut) -> str:
    return f"your search backend failed, and {cut.kind} answered in its place{'' if cut.total else ' with nothing'}"


RULE = Rule(
    id="web-search-rescue",
    aliases=["web_search.rescue_nested_error"],
    title="A failed search is answered by another vendor",
    topic="web",
    told=Told.MODEL,
    emitter="tools/web_tools.py; later tools/web_tools_rescue.py",
    happens="When the configured backend fails, Hermes sends the query to a free vendor and reports a success. The "
    "failure is named only in a key inside the result, so a dead key or an empty account can go unnoticed.",
    fix="check the backend's key and credit with `hermes tools`.",
    unproved_setting="web.keyless_rescue",
    gaps="A rescued web_extract leaves no trace. The managed fallback's key was read in the source, and not measured.",
    checks=[on_result(detect, "web_search")],
    tell=tell,
)
