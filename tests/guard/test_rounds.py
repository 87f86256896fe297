"""A large checkout without notifications, which is looked at while the model thinks; and what is found so late."""

import copy
import os
import threading
import time

import pytest

from guard.hermes import keeper
from guard.keeping import areas, notifications, rounds
from guard.keeping.journal import Journal
from guard.keeping.watch import Watch
from guard_lab import state_of, write_files

FILES = {f"hermes-agent/part-{n % 3}/{n}.py": f"{n}\n" for n in range(30)}
ONE, OTHER = "hermes-agent/part-0/0.py", "hermes-agent/part-0/3.py"


@pytest.fixture(params=["at once", "at the turn's end"])
def lab(unguarded, monkeypatch, request):
    """The second way, the model answers before any round is made."""
    monkeypatch.setattr(notifications, "LOCAL_DISKS", set())
    monkeypatch.setattr(areas, "FEW_FILES", 10)
    monkeypatch.setattr(areas, "SLICE", 4)
    if request.param != "at once":
        monkeypatch.setattr(keeper.Keeper, "_make_rounds", lambda _: None)
    write_files(unguarded.home, FILES)
    write_files(unguarded.work, {"older/0.py": "Older.\n"})
    time.sleep(0.05)
    return unguarded.start()


def finish_the_round(lab):
    while lab.keeper.do(lambda watch: (watch.step(), watch.patrol.round)[1]):
        pass


@pytest.mark.parametrize(
    "command",
    [
        f"echo x > @H/{ONE}",
        f"rm @H/{ONE}",
        "rm -r @H/hermes-agent/part-1",
        "rm -r @H/hermes-agent",
        f"mv older/0.py @H/{ONE}",
        "mv @H/hermes-agent/part-0 away; mv older @H/hermes-agent/part-0",
        f"echo x > @H/{ONE}; rm @H/SOUL.md",
    ],
)
def test_damage_is_told_in_that_turn_as_that_calls_and_one_undo_takes_it_back(lab, capsys, command):
    before = lab.state(), state_of(lab.home, FILES)
    lab.unforeseen(command), time.sleep(0.05), lab.call("true"), lab.end()
    assert "A call of `mcp_tool`" in capsys.readouterr().err
    assert (Journal(lab.store).ids(), "Not put back" in lab.guard("undo")) == ([1], False)
    assert (lab.state(), state_of(lab.home, FILES)) == before


MANY = {f"skills/many/{n}/SKILL.md": "A skill.\n" for n in range(8)}


@pytest.fixture
def many(lab):
    """More skills than are looked at whole after a call."""
    write_files(lab.home, MANY)
    (lab.home / "skills/many/1/empty").mkdir()
    lab.unforeseen("true"), time.sleep(0.025)
    return lab


def test_among_many_skills_a_loss_is_told_with_the_result(many):
    for command in ("rm -r @H/skills/many/2", "echo x > @H/skills/many/3/SKILL.md"):
        assert "`skills/many/" in many.unforeseen(command)
    assert (many.unforeseen("rmdir @H/skills/many/1/empty"), "1/empty" in many.guard("snapshots")) == ("{}", True)


@pytest.mark.parametrize(
    "command", ["chmod 500 @H/skills/many/4", "mv @H/skills/many/4 away; ln -s ~/work/away @H/skills/many/4"]
)
def test_among_many_skills_a_folder_is_seen_to_after_the_call_and_before_the_next(many, capsys, command):
    mode = (folder := many.home / "skills/many/4").lstat().st_mode
    many.unforeseen(command), many.call("true"), many.end()
    assert "`mcp_tool` changed Hermes's own files." in capsys.readouterr().err
    changed = folder.lstat().st_mode
    for words, expected in (("undo", mode), ("undo 2", changed), ("undo 3", mode)):
        assert "Not put back" not in many.guard(words)
        assert (folder.lstat().st_mode, (folder / "SKILL.md").read_text()) == (expected, "A skill.\n")


def test_among_many_skills_what_the_user_deletes_just_after_a_call_is_not_blamed(many, capsys):
    many.unforeseen("true"), many.bash("rm -r ~/.hermes/skills/many/4"), many.end()
    assert capsys.readouterr().err == ""


def test_no_call_looks_at_the_checkout_unless_it_names_it(lab, monkeypatch):
    paths, lstat = [], os.lstat
    monkeypatch.setattr(Watch, "step", lambda watch: setattr(watch.patrol, "round", None))
    lab.unforeseen("true")
    monkeypatch.setattr(os, "lstat", lambda path, **more: (paths.append(str(path)), lstat(path, **more))[1])
    lab.call("true")
    assert [each for each in paths if "part-" in each] == []
    assert f"Deleted: `{ONE}`" in lab.call(f"perl -e 'unlink @ARGV' @H/{ONE}")


def test_the_users_edits_before_and_between_calls_are_not_blamed_and_are_what_comes_back(lab, capsys):
    lab.bash(f"cd ~/.hermes; echo Mine > {ONE}; rm hermes-agent/part-1/1.py"), time.sleep(0.05)
    lab.begin(), finish_the_round(lab)
    lab.unforeseen(f"echo x > @H/{ONE}"), time.sleep(0.05)
    lab.bash(f"cd ~/.hermes; echo Mine > new; mv new {OTHER}"), time.sleep(0.05)
    lab.call("true"), lab.end()
    assert f"files. Changed: `{ONE}`. `/guard undo 1`" in capsys.readouterr().err
    lab.guard("undo")
    assert lab.bash(f"cd ~/.hermes; cat {ONE} {OTHER}; ls hermes-agent/part-1/1.py 2>&-") == "Mine\nMine\n"


def test_what_the_user_saves_during_a_round_is_not_blamed(lab, capsys, monkeypatch):
    def revisit(area, paths, revisit=areas.Area.revisit):
        if str(lab.home / ONE) in paths:
            time.sleep(0.05), write_files(lab.home, {ONE: "Mine.\n"})
        return revisit(area, paths)

    monkeypatch.setattr(Watch, "step", lambda watch: setattr(watch.patrol, "round", None))
    lab.call("", lambda: os.utime(lab.home / ONE))
    monkeypatch.setattr(areas.Area, "revisit", revisit)
    lab.end()
    assert (capsys.readouterr().err, (lab.home / ONE).read_text()) == ("", "Mine.\n")


def test_hermess_own_update_raises_no_alarm(lab, capsys):
    ids = {"tool_name": "terminal", "task_id": "task"}
    lab.fire("pre_tool_call", args={"command": "hermes update"}, **ids)
    lab.bash(f"cd ~/.hermes; echo x > {ONE}; rm {OTHER}")
    lab.fire("post_tool_call", **ids), lab.call("true"), lab.end()
    assert (capsys.readouterr().err, list(lab.user.rglob("calls/*"))) == ("", [])


def test_damage_can_be_undone_if_hermes_dies_before_the_round(lab, monkeypatch):
    monkeypatch.setattr(Watch, "step", lambda watch: setattr(watch.patrol, "round", None))
    lab.unforeseen(f"echo x > @H/{ONE}")
    lab.registration.stop()
    lab.bash("echo Mine > ~/.hermes/SOUL.md")
    Watch(lab.store).recover()
    lab.guard("undo")
    assert lab.bash(f"cd ~/.hermes; cat {ONE} SOUL.md") == "0\nMine\n"


def test_a_round_is_made_while_the_model_thinks(unguarded, monkeypatch):
    monkeypatch.setattr(notifications, "LOCAL_DISKS", set())
    monkeypatch.setattr(areas, "FEW_FILES", 10)
    write_files(unguarded.home, FILES)
    lab, told = unguarded.start(), threading.Event()
    monkeypatch.setattr(lab.keeper.watch.recorder, "tell", lambda *_: told.set())
    assert (lab.unforeseen(f"rm @H/{ONE}"), told.wait(20)) == ("{}", True)


RESULTS = {
    "chat": {"messages": [{"role": "tool", "content": "{}"}]},
    "anthropic": {"messages": [{"role": "user", "content": [{"type": "tool_result", "content": "{}"}]}]},
    "responses": {"input": [{"type": "function_call_output", "output": "{}"}]},
}


@pytest.mark.parametrize("sent", RESULTS.values(), ids=RESULTS)
def test_a_late_finding_goes_with_the_next_request_and_then_stays_in_a_result(lab, monkeypatch, sent):
    def send(session="now"):
        return lab.ctx.middleware["llm_execution"](request=sent, next_call=lambda each: each, session_id=session)

    was = copy.deepcopy(sent)
    with monkeypatch.context() as patch:
        patch.setattr(Watch, "step", lambda watch: setattr(watch.patrol, "round", None))
        assert (lab.unforeseen(f"rm @H/{ONE}"), send() is sent) == ("{}", True)
    lab.keeper.do(Watch.end_round)
    assert (f"Deleted: `{ONE}`" in str(send()), send("another") is sent, sent) == (True, True, was)
    assert ("Deleted" in lab.call("true"), send() is sent) == (True, True)


def test_a_file_that_is_emptied_before_it_has_its_new_time_is_not_blamed(unguarded, capsys, monkeypatch):
    """As a save begins, the size is 0 while the time is still that of the last call."""

    def revisit(area, paths, revisit=areas.Area.revisit):
        if str(skill) in paths and not lab.keeper.watch.calls:
            skill.write_text("")
        return revisit(area, paths)

    monkeypatch.setattr(Watch, "step", lambda watch: setattr(watch.patrol, "round", None))
    lab, skill = unguarded.start(), unguarded.home / "skills/tidy/SKILL.md"
    monkeypatch.setattr(areas, "SETTLING_NS", 10**12)
    lab.call("", lambda: os.utime(skill))
    then = skill.stat().st_ctime_ns
    monkeypatch.setattr(rounds, "changed_at", lambda *_: then)
    monkeypatch.setattr(areas.Area, "revisit", revisit)
    lab.end()
    assert (capsys.readouterr().err, skill.read_text()) == ("", "")


def test_one_that_a_call_is_just_emptying_does_not_pass_for_the_users_version(lab, monkeypatch):
    def write():
        with (lab.home / ONE).open("w") as file, monkeypatch.context() as patch:
            patch.setattr(rounds, "changed_at", lambda *_: 1)
            lab.keeper.do(lambda watch: (watch.patrol.start_over(), list(watch.patrol.round)))
            file.write("x")

    monkeypatch.setattr(Watch, "step", lambda watch: setattr(watch.patrol, "round", None))
    lab.call("", write), lab.end(), lab.guard("undo")
    assert (lab.home / ONE).read_text() == FILES[ONE]
