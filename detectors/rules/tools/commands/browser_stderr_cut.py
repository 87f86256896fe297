from collections.abc import Iterator

from ....events import ToolResult
from ....findings import Cut, Told, share
from ....rule import Rule, never, on_result

NOTICE = "\n… (stderr truncated)"
CAP = 4_000


def detect(result: ToolResult) -> Iterator[Cut]:
    stderr = result.text("stderr")
    # No whole stderr is longer than the cap, whatever it quotes.
    if len(stderr) > CAP and stderr.endswith(NOTICE):
        yield Cut(len(stderr) - len(NOTICE), None, "chars")


RULE = Rule(
    id="browser-stderr-cut",
    aliases=["browser-exec-stderr-head-only"],
    title="browser_exec keeps only the start of stderr",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/browser_use_cli.py",
    happens="A browser script's stderr is cut at a fixed size and ends in a notice. The last line of a long traceback, "
    "which names the error, is lost.",
    fix="ask the agent to catch the error in its browser script and print it.",
    gaps="The full length is not known. A result that carries a screenshot is missed. The scenario runs Hermes's tool "
    "against a stand-in for the browser's command.",
    checks=[on_result(detect, "browser_exec", key="stderr")],
    tell=lambda cut: f"the model saw only the first {share(cut)} of the browser script's stderr",
    deserves_card=never,
    rest=lambda finding: "Run that browser script again, catch the error, and print its last line.",
)
