"""What the guard adds to a call, in a home with 300 skills and a 500 MB database."""

import os
import sqlite3
import statistics
import time
from dataclasses import replace

import pytest

from guard import reports
from guard.hermes import host
from guard.keeping import notifications, upkeep
from guard.keeping.conversations import census
from guard.keeping.journal import CHANGED, KEPT, REFUSED, Journal
from guard.keeping.watch import Watch
from guard_lab import Lab, write_files

CHECKOUT = (("source", 2_000), ("tests", 6_000))


@pytest.fixture
def large(tmp_path, monkeypatch):
    lab = Lab((tmp_path / "user").resolve())
    parts = ("SKILL.md", "references/a.md", "references/b.md", "scripts/a.py", "scripts/b.py", "templates/a.txt")
    write_files(
        lab.home,
        {f"skills/group-{n % 20}/skill-{n}/{part}": f"{n} {part}\n" * 700 for n in range(300) for part in parts},
    )
    while (lab.home / "state.db").stat().st_size < 500_000_000:
        for _ in range(50):
            lab.say(os.urandom(11).hex(), *["a heron wades " * 130] * 50)
    for name, value in lab.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    monkeypatch.setattr(host, "can_ask", lambda: True)
    began = time.perf_counter()
    lab.start().keeper.back_up(300)
    rows = lab.database.execute("SELECT count(*) FROM messages").fetchone()[0]
    print(f"\nthe first copy and backup ({rows:,} messages), on other threads: {time.perf_counter() - began:.1f} s")
    yield lab
    lab.stop()


def milliseconds(action, lab, rounds=40, first=lambda: None, less=lambda: 0):
    times = []
    for _ in range(rounds):
        lab.say("now", "As Hermes does between two calls.")
        time.sleep(0.1)
        first()
        began = time.perf_counter()
        action()
        times.append(1e3 * (time.perf_counter() - began - less()))
    return f"median {statistics.median(times):.3f} ms, longest {max(times):.3f} ms"


def rewrite(lab, number, text):
    with lab.database:
        lab.database.execute("UPDATE messages SET content = ? WHERE id = ?", [text, number])


def test_a_call_beside_the_largest_database_that_is_compared_at_once(tmp_path, monkeypatch):
    lab = Lab((tmp_path / "user").resolve())
    while lab.database.execute("PRAGMA page_count").fetchone()[0] * 4096 < 0.95 * census.QUICKLY_READ_BYTES:
        lab.say(os.urandom(11).hex(), *["a heron wades " * 30] * 20)
    for name, value in lab.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    lab.start()
    times = milliseconds(lambda: lab.call("", lambda: lab.say("other", "Meanwhile.")), lab)
    print("\na call that can write, beside 1 MB, while another chat is stored (with its commit):", times)
    assert reports.log(lab.store, 1)["events"] == []
    lab.stop()


def test_a_turns_first_call_with_a_full_journal(tmp_path, monkeypatch):
    lab = Lab((tmp_path / "user").resolve())
    write_files(lab.home, {f"skills/tidy/references/{n}.md": f"{n}\n" for n in range(20)})
    for name, value in lab.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    lab.start().unforeseen("rm -r @H/skills/tidy"), lab.end()

    def first_call():
        return milliseconds(lambda: (lab.begin(), lab.call("", lambda: None)), lab, first=lab.end)

    print("\nbaseline, a turn's start and its first call at once, with one event:", first_call())
    journal = Journal(lab.store)
    for kind, can_undo in [(CHANGED, True), (KEPT, True), (REFUSED, False)] * upkeep.MOST_EVENTS:
        journal.add(replace(journal.get(1), id=0, kind=kind, can_undo=can_undo))
    lab.registration.stop(), lab.start().call("", lambda: None)
    print(f"the same, with {len(journal.ids()):,} events of 24 paths each:", first_call())
    assert "Deleted" in lab.unforeseen("rm @H/SOUL.md")
    lab.stop()


def test_a_call(large, monkeypatch):
    def hooks(tool="terminal"):
        call = {"tool_name": tool, "task_id": "task", "args": {"command": "cd src && pytest -q | tail -5"}}
        assert large.fire("pre_tool_call", **call) is None
        assert large.ctx.middleware["tool_execution"](next_call=lambda _: "{}", **call) == "{}"
        large.fire("post_tool_call", **call)

    def hooks_beside_a_chat():
        assert large.call("", lambda: large.say("other", "Meanwhile.")) == "{}"

    def share_beside_a_chat():
        """The guard's own wait: the other chat's commit is timed too, and taken off."""

        def commit():
            began = time.perf_counter()
            large.say("other", "Meanwhile.")
            others.append(time.perf_counter() - began)

        others = []
        return milliseconds(lambda: large.call("", commit), large, less=others.pop)

    def bare_scan():
        return [os.lstat(f"{folder}/{name}") for folder, _, names in os.walk(large.home / "skills") for name in names]

    def edit_a_skill():
        write_files(large.home, {"skills/group-0/skill-0/SKILL.md": str(time.time())})

    def count_tokens():
        large.database.executescript("UPDATE sessions SET input_tokens = input_tokens + 1 WHERE id = 'now'")

    def use_the_plugins():
        for each in plugins:
            each.execute("INSERT INTO facts VALUES (1)")

    def seconds(title, action):
        began = time.perf_counter()
        result = action()
        print(f"{title}: {time.perf_counter() - began:.2f} s")
        return result

    def share_of_a_core(*, in_a_call):
        def wait():
            for _ in range(10):
                time.sleep(1), large.say("other", "Meanwhile.")

        began = time.process_time()
        large.call("", wait) if in_a_call else wait()
        return f"{(time.process_time() - began) / 10:.1%}"

    def rest():
        large.end(), large.keeper.do(Watch.let_go)
        assert not large.store.links()

    def restart():
        large.registration.stop()
        large.start().keeper.do(lambda _: None)

    print("a call that cannot write (target 0.2 ms):", milliseconds(lambda: hooks("read_file"), large))
    print("a call that can write (target 40 ms):", milliseconds(hooks, large))
    print("the same, while another chat is stored (with its commit):", milliseconds(hooks_beside_a_chat, large))
    large.end()
    for in_a_call in (False, True):
        large.keeper.back_up(60), large.keeper.proofreader.catch_up()
        share = share_of_a_core(in_a_call=in_a_call)
        print(f"of a core, with a message each second, {'in a call' if in_a_call else 'baseline'}: {share}")
        large.end()
    print("a call that can write, after a rest:", milliseconds(hooks, large, 10, rest))
    print("baseline, one bare walk over the skills:", milliseconds(bare_scan, large))
    write_files(
        large.home,
        {f"hermes-agent/{top}/part-{n % 400}/{n}.py": f"{n}\n" for top, count in CHECKOUT for n in range(count)},
    )
    seconds("the first copy of a checkout of Hermes", hooks)
    large.keeper.do(lambda _: None)
    print("a call that can write, with that checkout:", milliseconds(hooks, large))
    print("the same, after Hermes has edited a skill:", milliseconds(hooks, large, first=edit_a_skill))
    print("the end of a turn that had such a call:", milliseconds(large.end, large, first=hooks))
    print(
        "the end of one whose last call saw another chat stored:",
        milliseconds(large.end, large, 5, hooks_beside_a_chat),
    )
    large.keeper.proofreader.catch_up()
    print("a call during which Hermes raises a counter:", milliseconds(lambda: large.call("", count_tokens), large, 10))
    large.end()
    plugins = [sqlite3.connect(large.home / f"plugin-data/other/{n}.db", isolation_level=None) for n in range(3)]
    for size in (230_000, 10_000_000):  # a call waits for copies of the small ones
        for each in plugins:
            each.executescript(f"DROP TABLE IF EXISTS facts; CREATE TABLE facts AS SELECT randomblob({size})")
        print(
            f"a call after three plugins wrote to {size:,} bytes each:",
            milliseconds(hooks, large, first=use_the_plugins),
        )
    seconds("the first look of a later start, on another thread", restart)
    assert "1 message rewritten" in seconds(
        "a call that rewrites one message", lambda: large.call("", lambda: rewrite(large, 9, "Other."))
    )
    large.end()
    large.call("", lambda: (rewrite(large, 10, "a crane wades " * 130), large.say("other", "Meanwhile.")))
    large.end()
    assert [each["text"][-24:] for each in reports.log(large.store, 9)["events"]] == ["had 1 message rewritten."] * 2
    monkeypatch.setattr(notifications, "LOCAL_DISKS", set())
    restart()
    print("a call that can write, with the checkout and without notifications:", milliseconds(hooks, large))
    print("the same, after Hermes has edited a skill:", milliseconds(hooks, large, first=edit_a_skill))
    print("the same, while another chat is stored (with its commit):", milliseconds(hooks_beside_a_chat, large))
    print("the guard's share of that:", share_beside_a_chat())
    assert "Deleted" in large.unforeseen("rm -r @H/skills/group-0")
