"""What the plugin costs, each beside its baseline in the same run. `nox -s bench`; nothing here fails on a time."""

import gc
import itertools
import json
import sqlite3
import subprocess
import sys
import time

import pytest

from offcuts.commands.history_options import Source
from offcuts.commands.report import report_on
from support import ROOT, result_of, turn_hooks, write_state_db

IDS = {"session_id": "session", "turn_id": "turn", "task_id": "task", "platform": "cli"}
CODE = (ROOT / "detectors/turn.py").read_text()


def text_of(size):
    return (CODE * (size // len(CODE) + 1))[:size]


def result_for(tool, size):
    text = text_of(size)
    numbered = "\n".join(f"{number}|{line}" for number, line in enumerate(text.split("\n"), 1))
    return json.dumps({
        "terminal": {"output": text, "exit_code": 0, "error": None},
        "read_file": {"content": numbered, "total_lines": text.count("\n") + 1, "file_size": size, "truncated": False},
        "web_extract": {"results": [{"url": "https://example.test", "title": "A page", "content": text}]},
    }[tool])  # fmt: skip


@pytest.fixture
def ctx(load_plugin):
    loaded = load_plugin()
    loaded.hooks["pre_llm_call"](**IDS)
    return loaded


@pytest.mark.parametrize("what", ["json.loads", "offcuts", "offcuts on plain text"])
@pytest.mark.parametrize("size", [1_000, 30_000, 1_000_000])
@pytest.mark.parametrize("tool", ["terminal", "read_file", "web_extract"])
def test_a_tool_result(tool, size, what, ctx, benchmark):
    benchmark.group = f"{tool}, {size:,} chars"
    result = text_of(size) if "plain" in what else result_for(tool, size)
    call = IDS | {"tool_name": tool, "args": {"path": "a.py"}, "result": result, "tool_call_id": "call"}
    benchmark(
        (lambda: json.loads(result)) if what == "json.loads" else (lambda: ctx.hooks["transform_tool_result"](**call))
    )
    assert ctx.registration.runtime.observer.dispatcher.errors == {}


@pytest.mark.parametrize("what", ["bare loop", "offcuts"])
@pytest.mark.parametrize("results", [10, 200, 1_750])
def test_a_request(results, what, ctx, benchmark):
    benchmark.group = f"a request of {results * 4:,} KB"
    calls = [("terminal", {"command": f"make {number}"}, result_for("terminal", 3_800)) for number in range(results)]
    messages = turn_hooks(*calls)[-2][1]["conversation_history"][:-1]
    request = IDS | {
        "conversation_history": messages,
        "request_messages": [{"role": "system", "content": text_of(9_000)}, *messages],
        "api_mode": "chat_completions",
        "model": "m",
    }
    numbers = itertools.count(1)

    def bare_loop():
        for message in messages:
            content = message.get("content")
            for part in content if isinstance(content, list) else ():
                part.get("type")

    benchmark(
        bare_loop
        if what == "bare loop"
        else lambda: ctx.hooks["pre_api_request"](api_call_count=next(numbers), **request)
    )
    assert ctx.registration.runtime.observer.dispatcher.errors == {}


def test_memory_over_100_000_turns_in_1_000_sessions(load_plugin):
    ctx, whole, cut = (
        load_plugin(),
        result_of("read-page", "default page: 20 lines"),
        result_of("long-line-clamp", "8,000 chars"),
    )
    ctx.limits("cards off")
    sizes = []
    for session in range(1_000):
        for turn in range(100):
            ctx.play(turn_hooks(whole if turn else cut, session=f"s{session}", turn=f"t{session}.{turn}"))
        if session % 250 == 249:
            gc.collect()
            sizes.append(sys.getallocatedblocks())
    print(f"\nobjects alive after each 25,000 turns: {sizes}")
    assert sizes[-1] < 1.02 * sizes[0]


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


def test_a_report_over_100_000_results(home):
    path = history(home, 100_000)

    def floor():
        for content, calls in sqlite3.connect(path).execute(
            "SELECT content, tool_calls FROM messages WHERE role = 'tool' OR tool_calls IS NOT NULL"
        ):
            json.loads(calls or content)

    times = {
        name: min(seconds_of(work) for _ in range(2))
        for name, work in {"floor": floor, "report": lambda: report_on(Source(path))}.items()
    }
    print(
        f"\nreading and parsing {times['floor']:.1f} s, report {times['report']:.1f} s: {times['report'] / times['floor']:.2f} times"
    )
    path.unlink()


def seconds_of(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def test_a_report_over_a_million_results(home):
    path = history(home, 1_000_000)
    script = "import resource, sys, time; from offcuts.commands.main import main; main(['report', '--json']); print(time.process_time(), resource.getrusage(0).ru_maxrss, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True, check=True)
    path.unlink()
    seconds, kilobytes = done.stderr.splitlines()[-1].split()
    print(f"\n{float(seconds):.0f} s, at most {int(kilobytes) // 1024} MB")
    assert json.loads(done.stdout)["tool_results"] == 1_000_000
