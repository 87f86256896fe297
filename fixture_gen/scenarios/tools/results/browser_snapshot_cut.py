from ....inputs.dye import Dye, Joined, Lines
from ....measures.count import Count
from ....rig.sandbox import SERVER
from ....scenario import Case, Format, Role, Scenario
from ....script import call

QUOTE = " [... 900 more lines truncated, use browser_snapshot for full content]"
OPEN = call("browser_navigate", url=f"{SERVER}/page")
SCRUB = ((r"browser-snapshot-[0-9a-f]+", "browser-snapshot-0"),)


def browsing(lines: int, width: int = 40, ending: str = "") -> Case:
    last = f"- text: {Dye(lines).tokens()[-1]}{ending}"
    files = {"snapshot.txt": Joined((Lines(Dye(lines - 1), width, "- text: "), last))}
    measure = Count(Dye(lines), ["end"], "lines")
    return Case("", [OPEN], [measure], files=files, toolsets=("browser",), driver="with_browser", scrub=SCRUB)


SCENARIO = Scenario(
    "browser-snapshot-cut",
    [
        Format(
            "notice",
            extra=[
                browsing(20).named("a short page", Role.WITNESS),
                browsing(20, ending=QUOTE).named("a page that quotes the notice", Role.QUOTE),
                browsing(1_500).named("1,500 lines", Role.FAR_OVER),
                browsing(60, width=300).named("sixty long lines"),
            ],
        )
    ],
)
