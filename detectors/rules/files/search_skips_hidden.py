import re
from collections.abc import Iterator

from ....base.values import NUMBER, number, string
from ...events import ToolResult
from ...findings import Cut, Told, share
from ...parsing.files.skipped_files import matches_in_skipped_files
from ...parsing.results.searches import is_plain_words
from ...rule import Rule, on_found, on_result
from ...tracking.view.lacks import Unfinished
from ...tracking.view.pieces import search_of

WARNING = re.compile(
    rf"0 matches in visible files, but ({NUMBER}) match\(es\) in {NUMBER} hidden or gitignored file(?:\(s\): ([^,—]+))?"
)
ESCAPED = re.compile(r"\\[.()\[\]{}*+?^$]")


def by_warning(result: ToolResult) -> Iterator[Cut]:
    if result.count("total_count") == 0 and (warning := WARNING.match(result.text("warning"))):
        root = string(result.arguments.get("path")).strip("./")
        below = (warning[2] or "").strip().removeprefix("./").rpartition(f"{root}/" if root else "\0")[2]
        yield _cut(result, number(warning[1]), below.rpartition("/")[0] or below or root, Told.MODEL)


def words_not_found(result: ToolResult) -> list[str] | None:
    """What a search of contents found nowhere, if its pattern is plain words or a choice of such."""
    asked = result.arguments
    if result.data.get("total_count") != 0 or result.failed or asked.get("target") not in (None, "content", "grep"):
        return None
    choices = string(asked.get("pattern")).split("|")
    if WARNING.match(result.text("warning")) or not all(is_plain_words(ESCAPED.sub("x", each)) for each in choices):
        return None
    return [each.replace("\\", "") for each in choices]


def on_disk(words: list[str], result: ToolResult) -> Iterator[Cut]:
    root, glob = string(result.arguments.get("path")) or ".", string(result.arguments.get("file_glob"))
    count, place = matches_in_skipped_files(result.machine, root, words, glob)
    if count:
        yield _cut(result, count, place, Told.NOBODY)


def _cut(result: ToolResult, count: int, place: str, told: Told) -> Cut:
    return Cut(0, count, "matches", told=told, subject=place, lacks=[Unfinished(search_of(result))])


RULE = Rule(
    id="search-skips-hidden",
    aliases=["search-skips-hidden-ignored"],
    title="search_files skips hidden and ignored files",
    topic="files",
    told=Told.MODEL,
    emitter="tools/file_operations.py; later tools/file_operations_search.py",
    happens="A content search leaves out dot files, dot folders and whatever git ignores. Newer builds name such files "
    "when nothing else matched. Otherwise nobody is told.",
    fix="ask the agent to search that file or folder by its path, or with `rg --hidden --no-ignore`.",
    gaps="Skipped matches are missed whenever one visible file matches too. Where Hermes gives no warning, Offcuts "
    "looks for a pattern of plain words in up to 300 skipped files. It leaves out folders of dependencies, files that "
    "may hold credentials, and a search of the whole home folder.",
    checks=[
        on_result(by_warning, "search_files", key="warning"),
        on_found(ToolResult, words_not_found, on_disk, "search_files", slow=True),
    ],
    tell=lambda cut: f"the model saw {share(cut)}; the search skips what is hidden, or ignored by git",
    deserves_card=lambda cut: cut.told is Told.NOBODY,
    rest=lambda finding: (
        "Repeat that search in the terminal with rg --hidden --no-ignore -g '!.git' -g '!.env*', and leave out any "
        "other file that may hold credentials."
    ),
)
