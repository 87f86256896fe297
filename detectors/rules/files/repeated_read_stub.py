from collections.abc import Iterator

from ...events import ToolResult
from ...findings import Cut, Told
from ...parsing.results.reads import path_of
from ...rule import Rule, never, on_result


def stub(result: ToolResult) -> Iterator[Cut]:
    if result.data.get("dedup") is True and result.data.get("content_returned") is False:
        yield Cut(0, None, "lines", kind="stub", subject=path_of(result))


def refusal(result: ToolResult) -> Iterator[Cut]:
    if result.count("already_read") and result.failed:
        yield Cut(0, None, "lines", kind="refused", subject=path_of(result))


def tell(cut: Cut) -> str:
    outcome = "was refused" if cut.kind == "refused" else "returned no content"
    return f"a repeated read of the unchanged file {outcome}"


RULE = Rule(
    id="repeated-read-stub",
    aliases=["read-dedup-stub-after-spill"],
    title="Reading the same lines again returns no content",
    topic="files",
    told=Told.MODEL,
    emitter="tools/file_tools.py",
    happens="A second read_file of the same range of an unchanged file returns a stub that points to the first, and a "
    "third is refused. That is harmless unless the first result never reached the model whole.",
    fix="ask the agent to read the file with another offset or limit.",
    gaps="It does not check whether the first result is still in the context.",
    checks=[on_result(stub, "read_file", key="dedup"), on_result(refusal, "read_file", key="already_read")],
    tell=tell,
    deserves_card=never,
)
