"""What commands, scripts, subagents and other tools return."""

from offcuts.conformance.testing import Dye, Found, Reply, Text, call
from offcuts.fixture_gen.inputs.recipes import text_of
from offcuts.fixture_gen.scenarios.shared.spill import returning
from offcuts.fixture_gen.scenarios.shared.subagents import GOAL
from offcuts.fixture_gen.scenarios.tools.calls.subagent_summary_budget import reporting
from offcuts.fixture_gen.scenarios.tools.commands.terminal_timeout import TEXT, commanding
from offcuts.fixture_gen.scenarios.tools.results.saved_output_capped import command
from offcuts.fixture_gen.scenarios.tools.results.spilled_mcp_result import serving

from .recovery import (
    COMMAND,
    READ_AS_ASKED,
    READ_IN_PAGES,
    SCRIPT,
    SOME_MORE,
    UNKNOWN,
    Recovery,
    and_again,
    dyed,
    equipped,
    print_in_parts,
    recorded,
    with_data,
)  # fmt: skip

PROGRAM = "cat data.tx? | cat"  # whose output is that of no file
LOG, PROCESS = Text(70_000), Found("proc_[0-9a-f]{12}")
TO_A_FILE = "Run that command again with its output sent to a file"
IN_SMALLER_PARTS = r'call of probe_read: "(\w+)"\. Make that call again in smaller parts'
NO_CACHE = {"cache/delegation": "", "delegation_cache": ""}  # a file where the folder belongs
# The stand-in for the browser runs the script that it is given.
BROWSER = "import sys\ndef page_info():\n    raise OSError(open('stderr.txt').read())\nexec(sys.stdin.read())\n"
CATCH = "try:\n    print(page_info())\nexcept OSError as error:\n    print(str(error).splitlines()[-1])"


def commands(build):
    wait = call(build.process_tool, action="wait", session_id=PROCESS)
    log = call(build.process_tool, action="log", session_id=PROCESS, limit=1_000)
    huge, short = Text(5_070_000), Text(7_000)
    past_the_cap = rf"{COMMAND}Run that again .* what follows its first (\d+) characters"
    return {
        "a file that a command printed": Recovery(
            "terminal-head-tail", with_data(LOG, call("terminal", command="cat data.txt")), dyed(LOG), [READ_AS_ASKED]
        ),
        "a program's output": Recovery(
            "terminal-head-tail",
            with_data(LOG, call("terminal", command=PROGRAM)),
            dyed(LOG),
            [READ_AS_ASKED],
            rerun=[call("terminal", command=Found(COMMAND + TO_A_FILE, "{} > out.txt")), *READ_IN_PAGES],
        ),
        "output past the end of its saved copy": Recovery(
            "saved-output-capped",
            equipped(command(huge), script=[call("terminal", command="cat output.tx? | cat")]),
            dyed(huge, first=500_000),
            [
                call(
                    "terminal", command=Found(past_the_cap, "{0[0]} > out.txt; tail -c +{0[1]} out.txt | head -c 45000")
                )
            ],
            UNKNOWN,
            repeats=True,
            among_others=True,
        ),
        "a background process's log": Recovery(
            "background-output-tail",
            with_data(short, call("terminal", command=PROGRAM, background=True), wait),
            dyed(short),
            [log],
            SOME_MORE,  # nothing gave the size of the whole
        ),
        "a command that timed out": Recovery(
            "terminal-timeout",
            commanding("sleep 2; cat output.txt", timeout=1),
            dyed(TEXT),
            [call("terminal", command=Found(COMMAND + "Run .* in the background"), background=True), wait, log],
            (SOME_MORE, UNKNOWN),  # before 0.18 nothing ties a process to its command
            repeats=True,
        ),
    }


def scripts():
    source = "open('data' + '.txt').read()"
    to_a_file = Found(SCRIPT + "Run that script again with its output", f"open('out.txt', 'w').write({source})")
    stderr, complaint = Text(200_000), Text(16_000)
    stderr_to_a_file = Found(
        SCRIPT + "Run that script again with its stderr", "open('err.txt', 'w').write(open('input.txt').read())"
    )
    return {
        "a script's output": Recovery(
            "script-stdout-cut",
            with_data(LOG, call("execute_code", code=f"import sys\nsys.stdout.write({source})")),
            dyed(LOG),
            [READ_AS_ASKED],
            rerun=[call("execute_code", code=to_a_file), *READ_IN_PAGES],
        ),
        "the end of a script's stderr": Recovery(
            "script-stderr-cut",
            recorded("script-stderr-cut", "200,000 chars, written as a subprocess would", tools=["terminal"]),
            dyed(stderr, first=19_900),
            [call("execute_code", code=stderr_to_a_file), call("terminal", command="tail -n 20 err.txt")],
            UNKNOWN,
            repeats=True,
        ),
        "the end of a browser script's stderr": Recovery(
            "browser-stderr-cut",
            recorded(
                "browser-stderr-cut",
                "16,000 chars",
                files={"browser_harness/run.py": BROWSER},
                home={
                    "bin/browser-use": '#!/bin/sh\ncd "$(dirname "$0")/../../work" && exec python3 browser_harness/run.py\n'
                },
            ),
            dyed(complaint, first=1_592),
            [call("browser_exec", code=Found("Run that browser script again, catch the error", CATCH))],
            UNKNOWN,
            repeats=True,
        ),
    }


def results():
    large, line, report = Text(110_000), Text(110_000, per_line=0, separator=","), Text(40_000)
    step = [Text(size, colour) for size, colour in ((72_000, "red"), (66_000, "tan"), (66_000, "sky"))]
    halves = {"red.1": text_of(large)[:60_000], "red.2": text_of(large)[50_000:]}
    unsaved, to_a_file = equipped(reporting(report), "file", home=NO_CACHE), "Write the survey to report.txt"
    writing = [call("write_file", path="report.txt", content=text_of(report)), Reply("It is written.")]
    served = Text(60_000, per_line=0)
    dropped = Found("Some of your delegate_task calls were dropped", f"{GOAL} of herd 1.")
    return {
        "a result that became a preview, in two requests": Recovery(
            "result-spill", returning([large]), dyed(large), [READ_AS_ASKED, *and_again(READ_AS_ASKED)]
        ),
        "a result that was not saved": Recovery(
            "result-spill",
            equipped(returning([large], saved=False), files=halves),
            dyed(large),
            [READ_AS_ASKED, *and_again(READ_AS_ASKED)],
            rerun=[call("probe_read", path=Found(IN_SMALLER_PARTS, f"{{}}.{half}")) for half in (1, 2)],
            confirmed_rerun=(UNKNOWN,),
        ),
        "a result over the budget of its step": Recovery(
            "turn-budget", returning(step), dyed(step[0]), [READ_AS_ASKED]
        ),
        "the same before any shell has run": Recovery(
            "turn-budget",
            returning(step, saved=False),
            dyed(step[0]),
            [READ_AS_ASKED],
            rerun=[call("probe_read", path=Found(r'call of probe_read: "(\w+)"\. Make that call again'))],
        ),
        "a saved result of one line, in two requests": Recovery(
            "spill-dead-end",
            recorded("spill-dead-end", "a list of 110,000 chars, with no JSON around it"),
            dyed(line),
            [*print_in_parts(3), *and_again(*print_in_parts(1))],
            among_others=True,
        ),
        "an MCP server's result": Recovery(
            "spilled-mcp-result",
            equipped(serving(served), "terminal"),
            dyed(served),
            print_in_parts(2),
        ),
        "the middle of a subagent's report": Recovery(
            "subagent-summary-budget", equipped(reporting(report), "file"), dyed(report), [READ_AS_ASKED]
        ),
        "a subagent's report that was not saved": Recovery(
            "subagent-summary-budget",
            equipped(unsaved, subagents={**unsaved.subagents, to_a_file: writing}),
            dyed(report),
            [
                call("delegate_task", goal=Found("write its report to a file", to_a_file)),
                call("read_file", path="report.txt"),
            ],
            UNKNOWN,
            repeats=True,
        ),
        "a dropped delegation": Recovery(
            "delegate-call-cap",
            recorded("delegate-call-cap", "one over a cap of one"),
            dyed(Dye(2)),
            [call("delegate_task", goal=dropped)],
            UNKNOWN,
            repeats=True,
        ),
    }


def kinds(build):
    return commands(build) | scripts() | results()
