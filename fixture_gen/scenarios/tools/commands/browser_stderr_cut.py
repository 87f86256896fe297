from ....inputs.dye import Text
from ....measures.count import Count
from ....rig.sandbox import SERVER
from ....scenario import Case, Format, Role, Scenario
from ....script import call

# The browser's command is a stand-in that complains and fails. Some builds look for a program, others run a module.
PROGRAM = '#!/bin/sh\ncat "$(dirname "$0")/../../work/stderr.txt" >&2\nexit 1\n'
MODULE = "import sys\nsys.exit(open('stderr.txt', encoding='utf-8').read())\n"
# With an address given, Hermes neither starts a browser nor looks for one.
CONFIG = {"browser.backend": "browser-use", "browser.cdp_url": f"{SERVER}/browser"}
SHORT = Text(500)


def complaining(text: Text) -> Case:
    return Case(
        "",
        [call("browser_exec", code="print(page_info())")],
        [Count(text, ["end"], total_knowable=False)],
        files={"stderr.txt": text, "browser_harness/__init__.py": "", "browser_harness/run.py": MODULE},
        home={"bin/browser-use": PROGRAM},
        config=CONFIG,
        toolsets=("terminal", "browser-use"),
        driver="with_programs",
    )


SCENARIO = Scenario(
    "browser-stderr-cut",
    [
        Format(
            "notice",
            extra=[
                Case(
                    "a short complaint through the terminal, which every build has",
                    [call("terminal", command="cat stderr.txt >&2")],
                    [Count(SHORT, ["end"])],
                    Role.WITNESS,
                    files={"stderr.txt": SHORT},
                ),
                complaining(Text(4_000, after="\n… (stderr truncated)")).named(
                    "a complaint at the cap that ends in the notice", Role.QUOTE
                ),
                complaining(Text(16_000)).named("16,000 chars", Role.FAR_OVER),
                complaining(Text(4_700, per_line=0, separator="é")).named("one accented line, a little over the cap"),
            ],
        )
    ],
    optional_tools=["browser_exec"],
)
