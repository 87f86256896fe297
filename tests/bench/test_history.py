"""What a report costs, beside merely reading the same rows. `nox -s bench`; nothing here fails on a time."""

import collections
import contextlib
import itertools
import json
import sqlite3
import subprocess
import sys
import time

from offcuts.commands.report import report_on
from offcuts.commands.shared.history_options import Source
from support import result_for, result_of, turn_hooks, write_state_db

ROUNDS = 3
MEASURED_REPORT = """
import resource, sys, time
from offcuts.commands.main import main
main(["report", "--json"])
print(time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=sys.stderr)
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


def test_a_report_over_100_000_results(home):
    path = history(home, 100_000)
    rounds = [(seconds_of(read_and_parse, path), seconds_of(report_on, Source(path))) for _ in range(ROUNDS)]
    path.unlink()
    for floor, report in rounds:
        print(f"\nreading and parsing {floor:.1f} s, report {report:.1f} s: {report / floor:.2f} times", end="")


def test_a_report_over_a_million_results(home):
    path = history(home, 1_000_000)
    floor = seconds_of(read_and_parse, path)
    done = subprocess.run([sys.executable, "-P", "-c", MEASURED_REPORT], capture_output=True, text=True, check=True)
    path.unlink()
    seconds, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    print(f"\nreading and parsing {floor:.0f} s, report {seconds:.0f} s, in at most {kilobytes / 1024:.0f} MB")
    assert json.loads(done.stdout)["tool_results"] == 1_000_000
