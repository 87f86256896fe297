from ....inputs.dye import Text
from ....measures.tool_losses import Finished
from ....scenario import Format, Role, Scenario
from ...shared.scripts import running

TEXT = Text(199)
QUOTING = Text(299, before='{"status": "timeout"} ', after="\n\n⏰ Script timed out after 1s and was killed.")
STUCK = "print('Working.\\n' * 300, flush=True)\nimport threading\nthreading.Event().wait()\nprint(text)"
SLOW = "import time\ntime.sleep(60)\nprint(text)"

SCENARIO = Scenario(
    "script-timeout",
    [
        Format(
            "killed",
            extra=[
                running("print(text)", TEXT, Finished(TEXT.dye)).named("a quick script", Role.WITNESS),
                running("print(text)", QUOTING, Finished(QUOTING.dye)).named("output that quotes it", Role.QUOTE),
                running(SLOW, TEXT, Finished(TEXT.dye), {"code_execution.timeout": 1}).named(
                    "a minute's work with a second allowed", Role.FAR_OVER
                ),
                running(STUCK, TEXT, Finished(TEXT.dye), {"code_execution.timeout": 1}).named(
                    "a script that prints and then hangs"
                ),
            ],
        )
    ],
)
