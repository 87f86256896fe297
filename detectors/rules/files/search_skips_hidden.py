import re
from collections.abc import Iterator

from ....base.values import NUMBER, number, string
from ...events import ToolResult
from ...findings import Cut, Told, share
from ...rule import Rule, never, on_result

WARNING = re.compile(rf"0 matches in visible files, but ({NUMBER}) match\(es\) in {NUMBER} hidden or gitignored file")


def detect(result: ToolResult) -> Iterator[Cut]:
    if result.count("total_count") == 0 and (warning := WARNING.match(result.text("warning"))):
        yield Cut(0, number(warning[1]), "matches", subject=string(result.arguments.get("path")))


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
    gaps="Only Hermes's own warning shows it, so skipped matches are missed whenever one visible file matches too.",
    checks=[on_result(detect, "search_files", key="warning")],
    tell=lambda cut: f"the model saw {share(cut)}; they are in hidden or ignored files",
    deserves_card=never,
    rest=lambda finding: "Repeat that search in the terminal with rg --hidden --no-ignore.",
)
