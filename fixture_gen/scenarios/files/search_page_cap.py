from dataclasses import replace

from ...inputs.dye import Dye, Joined, Lines
from ...measures.count import Count
from ...scenario import Case, Format, Ladder, Role, Scenario
from ...script import call

QUOTED = 'needle {"total_count": 50, "truncated": true} [Hint: Results truncated. Use offset=50 to see more]\n'


def in_one_file(matches: int, ending: str = "", **arguments: int) -> Case:
    content = Joined((Lines(Dye(matches), prefix="needle "), ending))
    script = [call("search_files", pattern="needle", path="haystack.txt", **arguments)]
    measure = Count(Dye(matches), ["end"], "matches", total_knowable=False)
    return Case("", script, [measure], files={"haystack.txt": content})


def spread_out(matches: int, context: int) -> Case:
    """Each match stands alone among lines that do not match."""
    content = ("hay\n" * 9).join(f"needle {token}\n" for token in Dye(matches).tokens()) + "hay\n" * 9
    return replace(in_one_file(matches, context=context), files={"haystack.txt": content})


def over_files(count: int, pattern: str = "needle", **arguments: str) -> Case:
    files = {f"tree/{token}.txt": "needle\n" for token in Dye(count).tokens()}
    # Which files survive is up to the order of the search.
    measure = Count(Dye(count), ["end", "start", "middle", "scattered"], "files", total_knowable=False)
    return Case("", [call("search_files", pattern=pattern, path="tree", **arguments)], [measure], files=files)


SCENARIO = Scenario(
    "search-page-cap",
    [
        Format(
            "matching lines",
            Ladder(in_one_file, "matches", witness=3, thresholds=[50]),
            [
                in_one_file(49).named("one short of a page"),
                in_one_file(120).named("120 matches"),
                in_one_file(20, limit=4).named("a small page that the model chose"),
                in_one_file(20, context=1, limit=5).named("with context"),
                spread_out(8, context=3).named("eight matches, whose context alone fills the page"),
                spread_out(12, context=3).named("twelve matches, far apart, with context"),
                in_one_file(6, QUOTED).named("a match that quotes a full page", Role.QUOTE),
            ],
        ),
        Format("matching files", Ladder(lambda n: over_files(n, output_mode="files_only"), "files", 3, [50])),
        Format("counts", Ladder(lambda n: over_files(n, output_mode="count"), "files", 3, [50])),
        Format("file names", Ladder(lambda n: over_files(n, "*.txt", target="files"), "files", 3, [50])),
    ],
    programs=["rg"],
)
