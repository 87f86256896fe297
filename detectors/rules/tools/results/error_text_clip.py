from collections.abc import Iterator

from ....events import ToolResult
from ....findings import Cut, Told, share
from ....rule import Rule, never, on_result

MARKER = "… [truncated]"
CAP = 2_048


def detect(result: ToolResult) -> Iterator[Cut]:
    error = result.text("error")
    # execute_code repeats its error in its output, where this limit does not reach.
    if len(error) == CAP + len(MARKER) and error.endswith(MARKER) and result.tool != "execute_code":
        yield Cut(CAP, None, "chars")


RULE = Rule(
    id="error-text-clip",
    title="A tool's long error message loses its end",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/registry.py",
    happens="The `error` value of any tool's JSON result is cut at a fixed length, and ends in a marker.",
    fix="look for the whole message in the log of the tool or its server.",
    gaps="The full length is not known. The cut is known by its exact length, so another cap would be missed.",
    checks=[on_result(detect, key="error")],
    tell=lambda cut: f"the model saw only the first {share(cut)} of the error",
    deserves_card=never,
)
