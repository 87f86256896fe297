"""What a report costs, beside merely reading the same rows. `nox -s bench`; nothing here fails on a time."""

import collections
import contextlib
import itertools
import json
import sqlite3
import subprocess
import sys
import time

import pytest

from offcuts.commands.report import report_on
from offcuts.commands.shared.history_options import Source
from support import result_for, result_of, turn_hooks, write_state_db

ROUNDS = 3
# The memory is that of both processes together, each at its largest. The second is counted once it has been waited for.
MEASURED_REPORT = """
import resource, sys, threading
from offcuts.commands.main import main
main(["report", "--json"])
[thread.join() for thread in threading.enumerate() if thread.name == "offcuts"]
print(sum(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)), file=sys.stderr)
"""


def history(folder, results):
    """Sessions of 100 results in turns of 5. Sizes run from 200 to 32,000 chars, and one result in 50 was cut."""
    sizes = itertools.cycle([200, 400, 700, 1_000, 1_500, 2_500, 4_000, 6_000, 12_000, 32_000])
    tools = itertools.cycle(["terminal", "read_file", "terminal", "read_file", "web_extract", "terminal", "read_file"])
    calls = [(tool := next(tools), {"path": f"f{n}.py"}, result_for(tool, next(sizes))) for n in range(100)]
    calls[7] = calls[57] = result_of("web-head-tail", "60,000 chars")
    messages = [
        row
        for at in range(0, 100, 5)
        for row in turn_hooks(*calls[at : at + 5], turn=f"t{at}")[-2][1]["conversation_history"]
    ]
    return write_state_db(folder, ((f"s{number}", messages) for number in range(results // 100)))


def read_and_parse(path):
    query = "SELECT content, tool_calls FROM messages WHERE role = 'tool' OR tool_calls IS NOT NULL"
    with contextlib.closing(sqlite3.connect(path)) as database:
        for content, calls in database.execute(query):
            json.loads(calls or content)


def read_messages(path):
    for session in Source(path).sessions():
        collections.deque(session.messages, maxlen=0)


def seconds_of(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def test_reading_100_000_results_as_messages(home):
    path = history(home, 100_000)
    floor, ours = (min(seconds_of(work, path) for _ in range(ROUNDS)) for work in (read_and_parse, read_messages))
    path.unlink()
    print(f"\nreading and parsing {floor:.1f} s, as messages {ours:.1f} s: {ours / floor:.2f} times", end="")


def waited_for(work, *arguments):
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started


def report_in_a_shell():
    return subprocess.run([sys.executable, "-P", "-c", MEASURED_REPORT], capture_output=True, text=True, check=True)


@pytest.mark.parametrize("results", [100_000, 1_000_000])
def test_a_report(results, home):
    path = history(home, results)
    for _ in range(ROUNDS if results < 1_000_000 else 1):
        (_, floor), (done, waited) = waited_for(read_and_parse, path), waited_for(report_in_a_shell)
        alone = seconds_of(report_on, Source(path))
        megabytes = int(done.stderr.splitlines()[-1]) / 1024
        print(f"\n{results:,} results: reading and parsing {floor:.1f} s; the command {waited:.1f} s", end="")
        print(f" ({waited / floor:.2f} times), in {megabytes:.0f} MB; one process {alone / floor:.2f} times", end="")
        assert json.loads(done.stdout)["tool_results"] == results
    path.unlink()
