"""Hermes counts what it keeps of an output, and cleans it afterwards. A finding must count what arrived."""

import random
import string

import pytest
from natural.scoring import Score, found_by_scan, found_live, process_tool_of, run
from natural.turns import SCRIPTS, Fetch, NaturalTurn

from offcuts.fixture_gen.rig.sandbox import WORK
from offcuts.fixture_gen.script import Found, call, call_id

CHANCE = random.Random(0)


def noise(size):
    return "".join(CHANCE.choices(string.ascii_letters + string.digits, k=size))


def log(chars, every=0, secret=lambda: "", colour=False):
    lines, size = [], 0
    while size < chars:
        word = f"\x1b[01;32m{noise(8)}\x1b[0m" if colour else noise(8)
        value = secret() if every and len(lines) % every == 0 else ""
        lines.append(f"{noise(24)} step {len(lines)} gave {word} {value} after {noise(24)}\n")
        size += len(lines[-1])
    return "".join(lines)


def key():
    return f"sk-{noise(90)}"


def private_key():
    return "\n".join(["-----BEGIN " + "PRIVATE KEY-----", *(noise(64) for _ in range(12)), "-----END PRIVATE KEY-----"])


TEXTS = {
    "nothing to clean": log(70_000),
    "keys": log(70_000, 5, key),
    "a few keys": log(70_000, 17, key),
    "private keys": log(70_000, 12, private_key),
    "phone numbers": log(70_000, 1, lambda: f"+1415{CHANCE.randrange(10**6, 10**7)}"),
    "passwords": log(70_000, 1, lambda: f"postgres://app:{noise(20)}@db"),
    "colour": log(70_000, colour=True),
    "colour and keys": log(70_000, 17, key, colour=True),
    "quoted masks": log(70_000, 5, lambda: "token=***"),
}


@pytest.fixture(scope="module")
def process_tool(hermes):
    return process_tool_of(hermes)


def assert_right(hermes, turn):
    ran = run(hermes, turn)
    for findings in (found_live(ran), found_by_scan(ran)):
        score = Score()
        score.add("", turn, ran.truths, findings)
        assert score.counts["losses"]
        assert (score.wrong_numbers, score.false_alarms) == ([], [])


@pytest.mark.parametrize("name", TEXTS)
def test_an_output_counts_as_it_arrived(hermes, process_tool, name):
    assert_right(hermes, outputs_of(TEXTS[name], process_tool, 8_000))


@pytest.mark.parametrize("size", [2_300, 70_000])
def test_hermess_own_trailer_is_no_part_of_an_output(hermes, process_tool, size):
    assert_right(hermes, outputs_of(log(size), process_tool, 2_000))


def outputs_of(text, process_tool, cap):
    turn = NaturalTurn(files={"out.txt": text}, config={"tool_output.max_bytes": cap, "compression.enabled": False})
    command, process = f"cat {WORK}/out.tx?", Found(r'"session_id": "(proc_\w+)"')
    calls = [
        ("terminal", call("terminal", command=command)),
        ("", call("terminal", command=command, background=True)),
        *((f"process, {action}", call(process_tool, action=action, session_id=process)) for action in ("wait", "poll")),
        *(
            (f"execute_code, {way}", call("execute_code", code=code.format(path=f"{WORK}/out.txt", command=command)))
            for way, code in SCRIPTS.items()
        ),
    ]
    turn.script = [reply for _, reply in calls]
    turn.fetches = {call_id(at): Fetch(way, "log", text) for at, (way, _) in enumerate(calls, 1) if way}
    return turn


def row(size, middle=""):
    return f"{noise(60)} {middle} {' '.join(noise(9) for _ in range(size // 9))}"[: size - 1] + "."


ODD_ROWS = {
    "whole at the cap": row(500),
    "whole just under the cap": row(499),
    "cut, with a mask as long as its value": row(900, "+14155550123"),
    "cut, with a shorter mask": row(900, key()),
    "cut, with a longer mask": row(900, "postgres://app:p@db"),
    "cut, and quotes a mask": row(900, "token=***"),
    "whole, with a mask": row(480, key()),
}


@pytest.mark.parametrize("others", [1, 9], ids=["listed as JSON", "listed as text"])
def test_a_search_counts_the_lines_that_it_cut(hermes, others):
    turn = NaturalTurn(config={"compression.enabled": False})
    for at, (name, odd) in enumerate(ODD_ROWS.items(), 1):
        match = f"needle {row(900)}\n"
        text = turn.files[f"{at}.txt"] = "".join([f"{odd}\n", match, f"{row(300)}\n", f"{row(900)}\n" * others])
        turn.script.append(call("search_files", pattern="needle", path=f"{at}.txt", context=10))
        turn.fetches[call_id(at)] = Fetch("search_files", name, match, "", True, text, "needle")
    assert_right(hermes, turn)
