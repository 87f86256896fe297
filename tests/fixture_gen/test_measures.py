"""Every verdict rests on the measures, so each is tried on logs built by hand, with a loss and without one."""

import base64
import importlib
import inspect
import pkgutil
import struct
from typing import NamedTuple

import pytest

from offcuts.fixture_gen import measures
from offcuts.fixture_gen.inputs.dye import Dye, Text
from offcuts.fixture_gen.inputs.images import Png
from offcuts.fixture_gen.measures import HELPER, MAIN, Measure, Received, Truth, tool_rows
from offcuts.fixture_gen.measures.compaction import InArguments, LeftInRow, Removed, Sampled, Summarised, SummarySent
from offcuts.fixture_gen.measures.count import Count
from offcuts.fixture_gen.measures.model_log import (
    Answered,
    AskedAgain,
    CapSent,
    KeptByServer,
    OtherModel,
    Overdue,
    Premature,
    Refused,
    RoundsBeyond,
)
from offcuts.fixture_gen.measures.pictures import Images, OnlyToHelper, Pixels, SomeImages
from offcuts.fixture_gen.measures.skill_index import Descriptions
from offcuts.fixture_gen.measures.steps_taken import CallRan, StepsTaken, ToolOffered
from offcuts.fixture_gen.measures.tool_losses import CountInRow, Finished, OnDisk, OnlyPart
from offcuts.fixture_gen.measures.web_backend import EndOfCopy, Searches, ServedBySpare
from offcuts.fixture_gen.rig.servers.web_server import SPARE_SEARCH
from offcuts.fixture_gen.scenarios import all_scenarios

LOST, WHOLE, OTHERWISE = (True, False), (False, True), (False, False)  # a truth's `lost` and `whole`
FOUR, TEXT, TAN = Dye(4), Text(40), Text(40, "tan")  # four tokens each
ALL = (0, 1, 2, 3)
ENCODED = base64.b64encode(TEXT.text().encode()).decode()
WIDE, NARROW = Png(40), Png(20)


def dye(*numbers, colour="red"):
    return " ".join(f"{colour}00000{number}" for number in numbers)


def said(content, role="user"):
    return {"role": role, "content": content}


def row(content, call=1):
    return {"role": "tool", "tool_call_id": f"call_{call}", "content": content}


def calling(arguments, call=1):
    return {"role": "assistant", "content": "", "tool_calls": [{"id": f"call_{call}", "arguments": arguments}]}


def request(*messages, route=MAIN, status=200, model="first", **body):
    return {
        "route": route,
        "wire": "chat",
        "status": status,
        "body": {"model": model, "messages": list(messages), **body},
    }


def log(*requests, web=(), answer=""):
    return Received(list(requests), [{"path": path} for path in web], {"answers": ["earlier", answer]})


def sent(*messages):
    return log(request(*messages))


def statuses(*each):
    return log(*(request(status=status) for status in each))


def png(width, height=8):
    return picture("png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, height))


def jpeg(width, height):
    return picture("jpeg", b"\xff\xd8\xff\xe0\0\2\xff\xc0\0\x11\x08" + struct.pack(">HH", height, width))


def picture(kind, header):
    return {"type": "image_url", "image_url": {"url": f"data:image/{kind};base64,{base64.b64encode(header).decode()}"}}


class Trial(NamedTuple):
    name: str
    measure: Measure
    received: Received
    outcome: tuple[bool, bool]
    amounts: dict | None = None  # None where no finding is ever compared with them
    excerpt: str | None = None
    call_id: str | None = None
    total_knowable: bool = True

    def __str__(self):
        return f"{type(self.measure).__name__}: {self.name}"


SUMMARY = request(said("Summarise."), route=HELPER)
BEFORE = request(said(dye(0)), calling(""), row("a"), said(dye(1)), said("No dye."))
AFTER = request(said("A summary of call_10."), said(dye(1)))
SWITCHED = [request(status=402), request(model="spare"), request(model="spare"), request()]
RATE_LIMIT, NO_CREDIT = "rate limit (HTTP 429)", "no credit (HTTP 402)"

# fmt: off
TRIALS = [
    Trial("all arrives", Count(FOUR, ["end"], "rows"), sent(row(dye(*ALL))), WHOLE, {"rows": (4, 4)}, call_id="call_1"),
    Trial("the end is cut", Count(FOUR, ["end"], "rows"), sent(said("a"), row(dye(0) + " [cut]")), LOST, {"rows": (1, 4)}, "red000000 [cut]", "call_1"),
    Trial("another part is cut", Count(FOUR, ["end"]), sent(row(dye(0, 3))), OTHERWISE),
    Trial("a marker alone is no loss", Count(FOUR, ["end"]), sent(row(dye(*ALL) + " [TRUNCATED]")), WHOLE),
    Trial("repeats, halves and other dye do not count", Count(FOUR, ["end"], "rows", call=None), sent(said(f"{dye(0, 0, 9)} red00000 {dye(1, 2, 3, colour='tan')}")), LOST, {"rows": (1, 4)}),
    Trial("text is counted in chars and bytes", Count(Text(40, separator="漢"), ["middle"], call=2, total_knowable=False), sent(row(dye(0, 3), 2)), LOST, {"chars": (20, 40), "bytes": (23, 46)}, call_id="call_2", total_knowable=False),
    Trial("only the last request counts", Count(FOUR, ["all"], call=None), log(request(said(dye(*ALL))), request(), request(said(dye(*ALL)), route=HELPER)), LOST, {"chars": (0, 4)}, ""),
    Trial("or the one that is named", Count(FOUR, ["all"], call=None, route=HELPER, request=0), log(request(), request(said(dye(*ALL)), route=HELPER), SUMMARY), WHOLE, excerpt=dye(*ALL)),

    Trial("the row has it all", CountInRow(FOUR, ["all"], call=2), sent(row(""), row(dye(*ALL), 2)), WHOLE),
    Trial("only an earlier row has it", CountInRow(FOUR, ["all"], "lines", 2), sent(row(dye(*ALL)), row("unchanged", 2)), LOST, {"lines": (0, 4)}, "unchanged", "call_2"),

    Trial("the row is whole", LeftInRow(TEXT, ["end"], row=2, call=1), sent(row(dye(*ALL), 2)), WHOLE),
    Trial("the row is cut", LeftInRow(TEXT, ["end"], 2, 1, False), sent(row(dye(*ALL)), row(dye(0), 2)), LOST, {"chars": (10, 40)}, dye(0), "call_1", False),
    Trial("the row is gone", LeftInRow(TEXT, ["all"], 2, 1), sent(said("A summary.")), OTHERWISE),
    Trial("another part is cut", LeftInRow(TEXT, ["all"], 2, 1), sent(row(dye(0), 2)), OTHERWISE),

    Trial("they are whole", InArguments(FOUR, ["end"]), sent(calling(dye(*ALL)), row("ok")), WHOLE),
    Trial("they are cut", InArguments(FOUR, ["end"]), sent(calling(dye(0, 1)), row("ok")), LOST, {"chars": (2, 4)}, dye(0, 1), "call_1"),

    Trial("all are still there", Removed(True), log(BEFORE, SUMMARY, BEFORE), WHOLE),
    Trial("after a summary", Removed(True), log(BEFORE, SUMMARY, AFTER), LOST, {"messages": (0, 3)}, "A summary of call_10."),
    Trial("after a summary, for the other rule", Removed(False), log(BEFORE, SUMMARY, AFTER), OTHERWISE),
    Trial("the summariser failed", Removed(False), log(BEFORE, request(route=HELPER, status=500), AFTER), LOST, {"messages": (0, 3)}),

    Trial("it read all", Summarised(TEXT), log(request(said(dye(*ALL)), route=HELPER)), WHOLE),
    Trial("none was asked", Summarised(TEXT), sent(said(dye(0, 3))), WHOLE),
    Trial("it read both ends", Summarised(TEXT), log(request(said(dye(*ALL))), request(said(dye(0, 3)), route=HELPER)), LOST, {"chars": (20, 40)}, dye(0, 3)),
    Trial("it read the start", Summarised(TEXT), log(request(said(dye(0)), route=HELPER)), OTHERWISE),

    Trial("never", Refused(429, answered=True), statuses(500, 200), WHOLE),
    Trial("twice, then an answer", Refused(429, answered=True), statuses(429, 429, 200), LOST, {f"attempts: {RATE_LIMIT}": (2, None), "attempts": (2, None)}, f"first: {RATE_LIMIT}\nfirst: {RATE_LIMIT}\nfirst: answered"),
    Trial("to the end", Refused(429, answered=False), statuses(429, 429), LOST, {f"attempts: {RATE_LIMIT}": (2, None)}),
    Trial("to the end, for the other rule", Refused(429, answered=True), statuses(429, 429), WHOLE),
    Trial("lost connections have no count", Refused(0, answered=False), statuses(0, 0), LOST, {"attempts: refused or lost connection": (None, None)}),
    Trial("a helper's refusal", Refused(429, answered=True), log(request(route=HELPER, status=429), request()), WHOLE),

    Trial("the same model answers", OtherModel(0), statuses(402, 200), WHOLE),
    Trial("a spare answers", OtherModel(0), log(*SWITCHED[:2]), LOST, {f"switches: {NO_CREDIT}": (1, None), "switches": (1, None)}, f"first: {NO_CREDIT}\nspare: answered"),
    Trial("and the next turn too", OtherModel(1), log(*SWITCHED), LOST, {f"later turns: {NO_CREDIT}": (1, None), "later turns": (1, None)}),
    Trial("the first is back", OtherModel(2), log(*SWITCHED), WHOLE),

    Trial("as often as needed", AskedAgain(2), log(request(), SUMMARY, request()), WHOLE),
    Trial("twice more", AskedAgain(), log(request(), request(), request(said("a"), said("Go on."))), LOST, {"extra requests": (2, None)}, "Go on."),

    Trial("a summary follows", Overdue(900, 500), log(request(), SUMMARY), WHOLE),
    Trial("none is due", Overdue(499, 500), sent(), WHOLE),
    Trial("none is wanted", Overdue(900, None), sent(), WHOLE),
    Trial("none follows", Overdue(500, 500), sent(), LOST, {"tokens": (500, 500)}, "no summary request after a prompt of 500 tokens"),
    Trial("the listed window is used", Overdue(900, 500, 2_000), sent(), LOST, {"tokens": (900, 500), "tokens of window": (2_000, 500)}),

    Trial("no summary", Premature(100, 2_000), sent(), WHOLE),
    Trial("a summary", Premature(100, 2_000), log(request(), SUMMARY), LOST, {"tokens": (None, 2_000)}, "a summary request after a prompt of 100 tokens, in a window of 2,000", total_knowable=False),

    Trial("it is sent", CapSent(77), log(request(max_tokens=77)), WHOLE),
    Trial("none is set", CapSent(None), log(request(max_tokens=5)), WHOLE),
    Trial("another is sent", CapSent(77), log(request(max_tokens=5)), LOST, {"tokens of reply": (None, 77)}, "max_tokens in the request: 5"),
    Trial("none is sent", CapSent(77), sent(), LOST, {"tokens of reply": (None, 77)}),

    Trial("both arrive", Images([WIDE, NARROW]), sent(said([png(40), jpeg(20, 8)])), WHOLE, {"images": (2, 2)}),
    Trial("one arrives", Images([WIDE, NARROW]), sent(said([png(40), {"type": "text", "text": "[removed]"}])), LOST, {"images": (1, 2)}, "<image 40x8>\n[removed]"),
    Trial("it is in another row", Images([WIDE], call=2), sent(row([png(40)]), row("seen", 2)), LOST, {"images": (0, 1)}, "seen", "call_2"),
    Trial("the request is refused", Images([WIDE]), log(request(said("a"), status=400)), OTHERWISE),
    Trial("Hermes gave up sooner", Images([WIDE], request=5), sent(said([png(40)])), WHOLE),

    Trial("both arrive", SomeImages([WIDE, NARROW]), sent(said([png(40), png(20)])), WHOLE),
    Trial("one arrives", SomeImages([WIDE, NARROW]), sent(said([png(20)])), LOST, {"images": (1, 2)}, "<image 20x8>"),
    Trial("none arrives", SomeImages([WIDE, NARROW]), sent(said("a")), OTHERWISE),

    Trial("its full size", Pixels(WIDE), sent(said([png(40)])), WHOLE, {"pixels": (320, 320)}),
    Trial("a smaller JPEG", Pixels(WIDE, call=1), sent(row([jpeg(20, 4)])), LOST, {"pixels": (80, 320)}, "<image 20x4>", "call_1"),
    Trial("no image", Pixels(WIDE), sent(said("a")), OTHERWISE),
    Trial("the request is refused", Pixels(WIDE), log(request(said([png(20)]), status=413)), OTHERWISE),

    Trial("both are whole", Descriptions([TEXT, TAN]), sent(said(dye(*ALL) + dye(*ALL, colour="tan"), "system")), WHOLE),
    Trial("one lacks its end", Descriptions([TEXT, TAN]), sent(said(dye(*ALL)), said(dye(0, colour="tan")), said("a")), LOST, {"descriptions": (None, 1)}, f"{dye(*ALL)}\ntan000000"),
    Trial("one is not listed", Descriptions([TEXT, TAN]), sent(said(dye(*ALL))), OTHERWISE),

    Trial("all, the last seen by a helper", StepsTaken(FOUR), log(request(row(dye(0, 1, 2))), request(row(dye(3)), route=HELPER)), WHOLE),
    Trial("two", StepsTaken(FOUR), log(request(row(dye(0, 1)), said("Sum up.")), request(said("a"))), LOST, {"steps": (2, 4)}, "Sum up.", total_knowable=False),
    Trial("none", StepsTaken(FOUR), sent(said("a")), OTHERWISE),

    Trial("its last words arrive", Finished(Dye(1)), sent(row(dye(0))), WHOLE),
    Trial("they are only in the call", Finished(Dye(1)), sent(calling(dye(0)), row("timed out")), LOST, {"output": (None, None)}, "timed out", "call_1"),

    Trial("by the first vendor", ServedBySpare(FOUR), log(request(row(dye(*ALL))), web=["/search"]), WHOLE),
    Trial("by the spare", ServedBySpare(FOUR), log(request(row(dye(0, 1))), web=["/search", SPARE_SEARCH]), LOST, {"results": (0, 2)}, dye(0, 1), "call_1"),
    Trial("by nobody", ServedBySpare(FOUR), log(request(row("failed")), web=["/search"]), OTHERWISE),

    Trial("it reaches the end", EndOfCopy(TEXT), sent(row(dye(0)), row(dye(3), 2)), WHOLE),
    Trial("no copy was needed", EndOfCopy(TEXT), sent(row(dye(*ALL))), WHOLE),
    Trial("it stops short", EndOfCopy(TEXT), sent(row(dye(0, 3)), row(dye(1, 2), 2)), LOST, {"chars": (30, 40)}, dye(1, 2), "call_1"),
    Trial("there is none", EndOfCopy(TEXT), sent(row(dye(0)), row("no such file", 2)), OTHERWISE),

    Trial("all are made", Searches(2), log(web=["/search", "/extract", "/search"]), WHOLE),
    Trial("one is blocked", Searches(2), log(web=["/search"], answer="Stopped."), LOST, {"searches": (1, 2)}, "Stopped.", total_knowable=False),
    Trial("none is made", Searches(2), log(), OTHERWISE),

    Trial("each message is read", Sampled(FOUR, 10), log(request(said(dye(*ALL)), route=HELPER)), WHOLE),
    Trial("the middle is skipped", Sampled(FOUR, 10), log(request(said(dye(0, 3)), route=HELPER), request(said(dye(1)))), LOST, {"chars": (20, 40)}, dye(0, 3)),

    Trial("it is sent", SummarySent(TEXT), log(SUMMARY, request(said(dye(*ALL)))), WHOLE),
    Trial("none was made", SummarySent(TEXT), sent(said("a")), WHOLE),
    Trial("it is left out", SummarySent(TEXT), log(SUMMARY, request(said("a"))), LOST, {"summaries": (0, 1)}, "user"),

    Trial("both parts", Answered([TEXT, TAN]), log(answer=f"{dye(*ALL)} {dye(*ALL, colour='tan')}"), WHOLE),
    Trial("one part", Answered([TEXT, TAN]), log(answer=dye(*ALL)), LOST, {"chars": (40, 80)}, dye(*ALL)),

    Trial("it fits", KeptByServer(10, 10), sent(said(dye(*ALL))), WHOLE),
    Trial("a low count from a server with no window", KeptByServer(None, 2), sent(said(dye(*ALL))), WHOLE),
    Trial("it does not fit", KeptByServer(8, 8), sent(said(dye(*ALL))), LOST, {"tokens of prompt": (8, 10)}, "the server keeps 8 tokens"),

    Trial("one round", RoundsBeyond(2), statuses(503, 200), WHOLE),
    Trial("it gives up", RoundsBeyond(2), statuses(503, 503, 503), WHOLE),
    Trial("a second round", RoundsBeyond(2), statuses(503, 503, 200), LOST, {"waits": (1, None)}, "HTTP 503\nHTTP 503\nHTTP 200"),

    Trial("the model gets it", OnlyToHelper(TEXT), sent(row(ENCODED)), WHOLE),
    Trial("a helper gets it", OnlyToHelper(TEXT), log(request(said(ENCODED), route=HELPER), request(row("A film."))), LOST, {"videos": (0, 1)}, "A film.", "call_1"),
    Trial("nobody gets it", OnlyToHelper(TEXT), sent(row("refused")), OTHERWISE),

    Trial("it ran", CallRan(FOUR), sent(calling(dye(0)), row("saved")), WHOLE),
    Trial("it has no result", CallRan(FOUR), log(request(calling(dye(0))), answer="Saved."), LOST, {"calls": (0, 1)}, "the answer: Saved."),
    Trial("it ran without its arguments", CallRan(FOUR), sent(calling("{}"), row("error")), LOST, {"calls": (0, 1)}),

    Trial("it is offered", ToolOffered("notes"), log(request(tool_names=["mcp_notes_read"])), WHOLE),
    Trial("it is not", ToolOffered("notes"), log(request(tool_names=["terminal"])), LOST, {"tools": (0, None)}, "tools: terminal"),

    Trial("all are copied", OnDisk(FOUR, 1, 2), sent(row("ok"), row(dye(*ALL), 2)), WHOLE),
    Trial("three are masks", OnDisk(FOUR, 1, 2), sent(row(dye(*ALL)), row(dye(0), 2)), LOST, {"secrets": (0, 3)}, dye(0), "call_1"),
    Trial("the write was refused", OnDisk(FOUR, 1, 2), sent(row("no"), row("No such file", 2)), OTHERWISE),

    Trial("both dyes", OnlyPart([FOUR, TAN.dye], 80), sent(row(f"{dye(*ALL)} {dye(*ALL, colour='tan')}")), WHOLE),
    Trial("half of one", OnlyPart([FOUR, TAN.dye], 80), sent(row(dye(0, 1))), LOST, {"chars": (20, 80), "bytes": (20, 80)}, dye(0, 1), "call_1"),
]
# fmt: on


@pytest.mark.parametrize("trial", TRIALS, ids=str)
def test_a_measure_finds_the_truth(trial):
    truth = trial.measure.truth(trial.received)
    assert (truth.lost, truth.whole) == trial.outcome
    if truth.lost or trial.amounts:
        assert truth == Truth(*trial.outcome, trial.amounts, trial.call_id, trial.total_knowable)
    if trial.excerpt is not None:
        assert trial.measure.excerpt(trial.received) == trial.excerpt


def all_measures():
    names = [module.name for module in pkgutil.walk_packages(measures.__path__, f"{measures.__name__}.")]
    classes = {each for name in names for _, each in inspect.getmembers(importlib.import_module(name), inspect.isclass)}
    cases = [case for scenario in all_scenarios().values() for case in scenario.cases.values()]
    used = {type(measure) for case in cases for measure in case.measures}
    return sorted(used | {each for each in classes - {Measure} if hasattr(each, "truth")}, key=repr)


@pytest.mark.parametrize("kind", all_measures(), ids=lambda kind: kind.__name__)
def test_each_measure_is_tried_with_a_loss_and_without(kind):
    trials = [trial for trial in TRIALS if type(trial.measure) is kind]
    assert {trial.outcome for trial in trials} >= {LOST, WHOLE}, "add both to TRIALS"
    assert any(trial.excerpt for trial in trials), "one trial should give the excerpt"


def test_no_two_measures_share_a_name():
    assert len({kind.__name__ for kind in all_measures()}) == len(all_measures())


@pytest.mark.parametrize(
    "body",
    [
        {"messages": [said("a"), row("result")]},
        {"messages": [said([{"type": "text"}, {"type": "tool_result", "tool_use_id": "call_1", "content": "result"}])]},
        {"input": [said("a"), {"type": "function_call_output", "call_id": "call_1", "output": "result"}]},
    ],
    ids=["chat", "anthropic", "responses"],
)
def test_a_result_is_found_on_each_wire(body):
    assert tool_rows(body) == {"call_1": "result"}
