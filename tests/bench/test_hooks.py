"""What the plugin costs, each beside its baseline in the same run. `nox -s bench`; nothing here fails on a time."""

import base64
import gc
import json
import statistics
import sys
import time

import pytest

from offcuts.detectors.events import ToolResult
from offcuts.detectors.tracking.witnesses.sources import Compared, Read, compare_with_disk
from offcuts.fixture_gen.inputs.images import Png
from offcuts.host.machine import Disk
from support import (
    NEWEST,
    REPACKAGED,
    Context,
    MiddlewareContext,
    NewerContext,
    result_for,
    result_of,
    text_of,
    turn_hooks,
)

IDS = {"session_id": "session", "turn_id": "turn", "task_id": "task", "platform": "cli"}
ROUNDS = 30
ANSWER_SECONDS = 0.02  # far sooner than any real model


@pytest.fixture
def ctx(load_plugin):
    loaded = load_plugin(build=REPACKAGED)
    loaded.hooks["pre_llm_call"](**IDS)
    yield loaded
    loaded.registration.finish()


@pytest.mark.parametrize("what", ["json.loads", "offcuts", "offcuts on plain text"])
@pytest.mark.parametrize("size", [1_000, 30_000, 1_000_000])
@pytest.mark.parametrize("tool", ["terminal", "read_file", "web_extract"])
def test_a_tool_result(tool, size, what, ctx, benchmark):
    benchmark.group = f"{tool}, {size:,} chars"
    result = text_of(size) if "plain" in what else result_for(tool, size)
    call = IDS | {"tool_name": tool, "args": {"path": "a.py"}, "result": result, "tool_call_id": "call"}

    def both_hooks():
        ctx.hooks["transform_tool_result"](**call)
        ctx.hooks["post_tool_call"](**call)

    benchmark((lambda: json.loads(result)) if what == "json.loads" else both_hooks)
    assert ctx.registration.runtime.observer.dispatcher.errors == {}


def conversation_of(results, images):
    calls = [("terminal", {"command": f"make {number}"}, result_for("terminal", 3_800)) for number in range(results)]
    messages = turn_hooks(*calls)[-2][1]["conversation_history"][:-1]
    url = "data:image/png;base64," + base64.b64encode(Png(640, 480).content().ljust(255_000, b"\0")).decode()
    for row in messages[2 : 2 + 2 * images : 2]:
        row["content"] = [{"type": "text", "text": "A picture."}, {"type": "image_url", "image_url": {"url": url}}]
    return messages


SIZES = {"40 KB": (8, 0), "800 KB": (200, 0), "7 MB of text": (1_750, 0), "7 MB, mostly 20 images": (50, 20)}
SYSTEM = {"role": "system", "content": text_of(9_000)}


def bare_loop(messages):
    for message in messages:
        content = message.get("content")
        for part in content if isinstance(content, list) else ():
            part.get("type")


def request_of(history, number, ids=IDS):
    """As Hermes makes it: the conversation's own dictionaries in a new list, and new ones for the wire."""
    sent = [dict(message) for message in (SYSTEM, *history)]
    return ids | {"conversation_history": list(history), "request_messages": sent, "api_call_count": number}


def microseconds(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - started) * 1e6


def send(ctx, payload, answer_seconds=0):
    """Returns the microseconds for which Hermes was held up, before the provider's answer and after it."""
    (hook,), answering, observer = ctx.hooks["pre_api_request"], [], ctx.registration.runtime.observer
    request, middleware = {"messages": payload["request_messages"]}, getattr(ctx, "middleware", None)
    turn = observer.open_turn(observer.conversation(payload["session_id"]))

    def provider(_):
        answering.append(time.perf_counter())
        if answer_seconds:
            time.sleep(answer_seconds)
        answering.append(time.perf_counter())

    started = time.perf_counter()
    hook(**payload)
    if middleware:
        middleware(request=request, next_call=provider, session_id=payload["session_id"], turn_id=payload["turn_id"])
    else:
        provider(request)
        if turn.unexamined:  # as the next hook does first
            turn.take_request()
    return (time.perf_counter() - answering[1] + answering[0] - started) * 1e6


# The middleware adds the sheet on 0.19, and looks for stored cards on 0.22. The other two have none.
CONTEXTS = {"0.15.2": Context, "0.16.0": Context, NEWEST: MiddlewareContext, REPACKAGED: NewerContext}


def next_request(ctx, messages, ids=IDS):
    """Plays a turn up to its second request, which is one call and its result longer than the first."""
    last = messages[-1]
    result = {"tool_name": "terminal", "args": {}, "result": last["content"], "tool_call_id": last["tool_call_id"]}
    ctx.hooks["pre_llm_call"](**ids, conversation_history=[])
    send(ctx, request_of(messages[:-2], 1, ids))
    ctx.hooks["post_api_request"](**ids, api_call_count=1, assistant_tool_call_count=1)
    ctx.hooks["transform_tool_result"](**ids, **result)
    time.sleep(ANSWER_SECONDS)
    return request_of(messages, 2, ids)


def least_and_median(times):
    return f"{min(times):.0f} µs (median {statistics.median(times):.0f})"


@pytest.mark.parametrize("build", CONTEXTS)
@pytest.mark.parametrize("size", SIZES)
def test_a_request(size, build, load_plugin):
    """With a provider that answers at once, all work is a wait."""
    ctx, messages = load_plugin(CONTEXTS[build](), build), conversation_of(*SIZES[size])
    ids = {key: value for key, value in IDS.items() if key != "turn_id" or build != "0.15.2"}
    loop = min(microseconds(bare_loop, next_request(ctx, messages, ids)["request_messages"]) for _ in range(ROUNDS))
    waits, works = (
        [send(ctx, next_request(ctx, messages, ids), seconds) for _ in range(ROUNDS)] for seconds in (ANSWER_SECONDS, 0)
    )
    print(
        f"\n{build}, a request of {size}: wait {least_and_median(waits)}, work {min(works):.0f} µs; "
        f"bare loop {loop:.0f} µs",
        end="",
    )
    if isinstance(ctx, MiddlewareContext):
        assert ("Tool limits" in ctx.send({"messages": [SYSTEM]})["messages"][0]["content"]) == (build == NEWEST)
    assert ctx.registration.runtime.observer.dispatcher.errors == {}
    ctx.registration.finish()


@pytest.mark.parametrize("size", SIZES)
def test_the_first_request_after_a_resume(size, ctx):
    """The turn's opening hook and its first request, with strings that nothing has seen or hashed."""
    stored, waits = json.dumps(conversation_of(*SIZES[size])), []
    for number in range(10):
        payload = request_of(json.loads(stored), 1, IDS | {"session_id": f"resumed {number}", "turn_id": f"t{number}"})
        opening = microseconds(lambda payload=payload: ctx.hooks["pre_llm_call"](**payload))
        waits.append(opening + send(ctx, payload, ANSWER_SECONDS))
    loading = min(microseconds(json.loads, stored) for _ in range(10))
    print(f"\nafter a resume, {size}: wait {min(waits):.0f} µs; parsing the stored messages {loading:.0f} µs", end="")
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


@pytest.mark.parametrize("size", [1_000, 30_000, 900_000])
def test_comparing_a_read_with_its_file(size, tmp_path):
    """This runs on a thread of its own, while the provider answers."""
    (tmp_path / "a.py").write_text(text_of(size))
    result = ToolResult("read_file", "call", {"path": "a.py"}, result_for("read_file", size), Disk(tmp_path))
    read = Read(result, None, is_paged=False, has_moved=False)
    work = min(microseconds(compare_with_disk, read) for _ in range(ROUNDS))
    reading = min(microseconds((tmp_path / "a.py").read_text) for _ in range(ROUNDS))
    print(f"\nthe disk witness, {size:,} chars: {work:.0f} µs; reading the file {reading:.0f} µs", end="")
    assert compare_with_disk(read) == Compared(None)
