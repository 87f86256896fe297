"""An undo brings lost memories and jobs back beside those that have been saved since."""

import json

import pytest

MEMORY, JOBS = "memories/MEMORY.md", "cron/jobs.json"


def undone(lab, name, before, damaged, later):
    (path := lab.home / name).write_bytes(before.encode())
    lab.call("", lambda: path.unlink() if damaged is None else path.write_bytes(damaged.encode()))
    path.write_bytes(later.encode())
    return lab.guard("undo"), path.read_bytes().decode()


def memories(letters):
    return letters and "\n§\n".join(letters)


@pytest.mark.parametrize(
    ("damaged", "later", "wanted"),
    [(None, "D", "ABCD"), ("", "DA", "ABCD"), ("AC", "ACD", "ABCD"), ("AC", "C", "BC"), ("X", "XD", "ABCD")],
)
def test_memories(lab, damaged, later, wanted):
    said, now = undone(lab, MEMORY, *map(memories, ("ABC", damaged, later)))
    assert (now, "is still there too" in said) == (memories(wanted), True)
    assert (lab.guard("undo 2"), (lab.home / MEMORY).read_text())[1] == memories(later)


def test_memories_as_an_editor_on_windows_saves_them(lab):
    assert undone(lab, MEMORY, "\ufeffA\r\n§\r\nB\r\n", "", "B\n§\nC")[1] == memories("ABC")


def test_what_the_user_has_put_back_by_hand_stays_as_it_is(lab):
    said, now = undone(lab, MEMORY, "A", None, later := "A\n\n§\nB\n")
    assert (now, "needs no undo" in said) == (later, True)


def jobs(**prompts):
    fields = (dict(zip(("prompt", "ran"), each, strict=False)) for each in prompts.values())
    return json.dumps({"jobs": [{"id": name, **each} for name, each in zip(prompts, fields, strict=True)]})


@pytest.mark.parametrize(
    ("damaged", "later", "wanted"),
    [
        (None, jobs(c="c"), jobs(a="a1", b="b1", c="c")),
        (jobs(a="a1"), jobs(a="a2"), jobs(a="a2", b="b1")),
        (jobs(a="x1", b="x1"), jobs(a="x2"), jobs(a="a2")),
        (jobs(a="a1", x="x1"), jobs(a="a1", x="x2", c="c"), jobs(a="a1", b="b1", c="c")),
        (None, jobs(c="a"), jobs(b="b1", c="a")),
    ],
    ids=["made anew", "one has run", "one was deleted on purpose", "the call had added one", "one was made again"],
)
def test_jobs(lab, damaged, later, wanted):
    assert json.loads(undone(lab, JOBS, jobs(a="a1", b="b1"), damaged, later)[1]) == json.loads(wanted)


def test_an_undo_of_that_undo_keeps_a_job_that_was_edited_since_and_says_what_it_does(lab):
    undone(lab, JOBS, jobs(a="a1", b="b1"), None, jobs(c="c"))
    (lab.home / JOBS).write_text(jobs(a="x1", b="b2", c="c"))
    assert "Again without what that undo had done: `cron/jobs.json`." in lab.guard("undo 2")
    assert sorted(each["prompt"] for each in json.loads((lab.home / JOBS).read_text())["jobs"]) == ["c", "x"]


def test_a_redo_is_not_worded_like_the_undo_that_it_takes_back(lab):
    lab.unforeseen("echo Terse > @H/SOUL.md"), lab.guard("undo"), lab.guard("undo 2")
    assert ("Put back: `SOUL.md`." in lab.guard("undo 3"), (lab.home / "SOUL.md").read_text()) == (True, "Be kind.\n")


def test_a_second_undo_brings_back_nothing_that_was_removed_on_purpose(lab):
    undone(lab, MEMORY, memories("AB"), None, "C"), (lab.home / MEMORY).write_text(memories("AC"))
    assert ("undone already" in lab.guard("undo 1"), (lab.home / MEMORY).read_text()) == (True, memories("AC"))


def test_the_routes_of_chats(lab):
    now = undone(lab, "sessions/sessions.json", '{"a": 1, "b": 1}', None, '{"b": 2, "c": 2}')[1]
    assert json.loads(now) == {"a": 1, "b": 2, "c": 2}


@pytest.mark.parametrize(
    ("name", "versions"),
    [
        (MEMORY, ("A", "A, spoilt", "A, spoilt and edited")),
        (JOBS, (jobs(a="a"), jobs(a="x"), jobs(a="y"))),
        (JOBS, (jobs(a="a"), "{", jobs(b="b"))),
        (JOBS, (jobs(a="a"), None, '[{"id": "b", "prompt": "1"}, {"id": "b", "prompt": "2"}]')),
        ("skills/tidy/MEMORY.md", ("A", None, "B")),
    ],
)
def test_what_cannot_be_joined_still_takes_force(lab, name, versions):
    said, now = undone(lab, name, *versions)
    assert (now, "`undo 1 force`" in said) == (versions[-1], True)


def test_a_job_that_was_paused_since_stays_so(lab):
    def job(enabled, state):
        return json.dumps({"jobs": [{"id": "a", "prompt": "x" * enabled, "enabled": enabled, "state": state}]})

    _, now = undone(lab, JOBS, job(True, "scheduled"), job(False, "scheduled"), job(False, "paused"))
    assert json.loads(now)["jobs"] == [{"id": "a", "prompt": "x", "enabled": False, "state": "paused"}]


def test_two_accidents_that_are_undone_oldest_first_leave_no_damaged_memory(lab):
    (path := lab.home / MEMORY).write_text(memories("ABC"))
    lab.call("", lambda: path.write_text(memories("AXC"))), lab.call("", lambda: path.write_text(""))
    assert "Nothing of change 1 was undone" in lab.guard("undo 1")
    lab.guard("undo 2"), lab.guard("undo 1")
    assert path.read_text() == memories("ABC")
