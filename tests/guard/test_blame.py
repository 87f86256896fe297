"""Several agents at once, in one Hermes or in two, and the wait for an approval."""

import json
import os
import subprocess
import sys
import time
from functools import partial

import pytest

from guard.keeping import markers
from guard.keeping.journal import CHANGED, Journal
from guard.keeping.watch import Watch
from guard_lab import by_a_stranger, messages_in
from support import ROOT

SKILL, EITHER = "skills/tidy/SKILL.md", "may have been either"
UNREAD, READ, EDIT = "./unknown-program", "sleep 3", "echo Terse > ~/.hermes/SOUL.md"
OTHER_HERMES = """
import json, sys
from guard.hermes import host
from guard.hermes.registration import Registration
from guard_lab import Context
host.can_ask = lambda: True
(plugin := Registration(ctx := Context())).register()
ids = {"tool_name": "terminal", "task_id": "t", "tool_call_id": "1", "session_id": "other"}
plugin.guard.before(args={"command": sys.argv[1]}, **ids)
if sys.argv[2] == "started":
    plugin.guard.approvals.starts(**ids)
if sys.argv[2] == "asked":
    plugin.guard.approvals.asked(**ids)
print(flush=True), input()
print(json.dumps(ctx.middleware["tool_execution"](args={}, next_call=lambda _: "{}", **ids)))
"""


def begin(lab, session, command, state="started", tool="terminal", is_a_new_turn=True):
    """Returns what ends the call, and gives its result."""
    ids = {"tool_name": tool, "task_id": session, "tool_call_id": f"of-{session}", "session_id": session}
    lab.fire("pre_llm_call", platform="tui", session_id=session, turn_id=session) if is_a_new_turn else None
    lab.fire("pre_tool_call", args={"command": command}, **ids)
    lab.registration.guard.approvals.starts(**ids) if state == "started" else None
    lab.fire("pre_approval_request", **ids) if state == "asked" else None
    return lambda: lab.ctx.middleware["tool_execution"](args={}, next_call=lambda _: "{}", **ids)


def reply_in(lab, session):
    return lab.fire("transform_llm_output", response_text="Done.", session_id=session, turn_id=session) or "Done."


def alarms(lab):
    events = [each for each in Journal(lab.store).newest_first() if each.kind == CHANGED]
    return sorted([lab.store.homes.short(path) for path in each.paths] for each in events)


@pytest.fixture
def elsewhere(lab):
    def begin_there(command, state="started"):
        environment = lab.environment | {"PYTHONPATH": f"{ROOT / 'companions'}:{ROOT / 'tests'}"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        started.append(
            other := subprocess.Popen([sys.executable, "-c", OTHER_HERMES, command, state], env=environment, **pipes)
        )
        other.stdout.readline()
        return lambda: json.loads(other.communicate("\n", timeout=60)[0])

    started = []
    yield begin_there
    for each in started:
        each.kill(), each.communicate()


@pytest.fixture(params=["another chat", "another Hermes"])
def other(request, lab, elsewhere):
    return elsewhere if request.param == "another Hermes" else partial(begin, lab, "other")


def results(mine, theirs, first):
    return (mine(), theirs()) if first == "mine" else (theirs(), mine())[::-1]


@pytest.mark.parametrize("first", ["mine", "theirs"])
@pytest.mark.parametrize("damage", [f"rm {SKILL}", "sqlite3 state.db 'DELETE FROM messages'"])
def test_only_the_agent_that_ran_what_cannot_be_read_is_told(lab, other, first, damage):
    before, mine, theirs = lab.state(), begin(lab, "mine", UNREAD), other(READ)
    lab.bash(f"cd {lab.home}; {damage}")
    told, untold = results(mine, theirs, first)
    assert ("_guard" in told, EITHER in told, untold, len(alarms(lab))) == (True, False, "{}", 1)
    assert ("takes it back" in reply_in(lab, "mine"), reply_in(lab, "other")) == (True, "Done.")
    lab.guard("undo")
    assert lab.state() == before


@pytest.mark.parametrize("first", ["mine", "theirs"])
def test_both_are_told_if_either_may_have_done_it(lab, other, first):
    mine, theirs = begin(lab, "mine", UNREAD), other(UNREAD)
    (lab.home / SKILL).unlink()
    assert ([EITHER in each for each in results(mine, theirs, first)], alarms(lab)) == ([True, True], [[SKILL]])


def test_damage_that_another_hermes_then_edits_keeps_its_own_snapshot(lab, elsewhere):
    before, mine = lab.state(), begin(lab, "mine", UNREAD)
    (lab.home / "SOUL.md").write_text("Junk.")
    theirs = elsewhere(EDIT)
    lab.bash(EDIT), theirs()
    assert ("SOUL.md" in mine(), "Undid" in lab.guard("undo"), lab.state()) == (True, True, before)


@pytest.mark.parametrize("first", ["mine", "theirs"])
def test_the_undo_of_an_accident_leaves_another_agents_approved_edit(lab, other, first):
    mine, theirs = begin(lab, "mine", UNREAD), other(EDIT)
    lab.bash(f"{EDIT}; rm {lab.home / SKILL}")
    accident, edit = results(mine, theirs, first)
    assert ("SOUL" in accident, "SKILL" in edit, alarms(lab)) == (False, False, [["SOUL.md"], [SKILL]])
    lab.guard(reply_in(lab, "mine").rpartition("`/guard ")[2].partition("`")[0])
    assert ((lab.home / "SOUL.md").read_text(), (lab.home / SKILL).exists()) == ("Terse\n", True)


def test_what_went_before_another_hermes_began_is_not_left_to_it(lab, elsewhere):
    mine = begin(lab, "mine", READ)
    (lab.home / SKILL).unlink()
    theirs = elsewhere(UNREAD)
    assert ("Deleted" in mine(), theirs()) == (True, "{}")


def test_a_live_database_is_put_back_by_whoever_looks_first(lab, elsewhere):
    mine, _ = begin(lab, "mine", READ), elsewhere(UNREAD)
    (lab.home / "state.db").unlink()
    assert ("Put back at once" in mine(), len(messages_in(lab.home))) == (True, 6)


def test_a_refusal_inside_a_script_reaches_the_chat_that_ran_it(lab):
    begin(lab, "other", READ), begin(lab, "mine", "", tool="execute_code")
    lab.fire(
        "pre_tool_call", tool_name="terminal", args={"command": "rm ~/.hermes/SOUL.md"}, task_id="mine", session_id=""
    )
    assert ("refused" in reply_in(lab, "mine"), reply_in(lab, "other")) == (True, "Done.")


IDS = {"tool_name": "terminal", "task_id": "mine", "tool_call_id": "of-mine", "session_id": "mine"}
ANSWERS = {
    "the hook": lambda lab: [
        lab.fire(each, tool_call_id="of-mine") for each in ("pre_approval_request", "post_approval_response")
    ],
    "the start": lambda lab: lab.registration.guard.approvals.starts(**IDS),
}


@pytest.mark.parametrize("sign", ANSWERS)
def test_the_users_edit_while_a_question_waits_is_not_the_calls(lab, sign):
    mine = begin(lab, "mine", EDIT, "open")
    (lab.home / SKILL).write_text("Mine.")
    ANSWERS[sign](lab), lab.bash(EDIT), mine()
    assert alarms(lab) == [["SOUL.md"]]


def test_nor_is_it_if_the_call_is_denied(lab):
    begin(lab, "mine", EDIT, "open")
    (lab.home / SKILL).write_text("Mine.")
    lab.fire("post_tool_call", status="blocked", **IDS)
    assert (alarms(lab), lab.keeper.watch.calls) == ([], {})


@pytest.mark.parametrize(("tool", "number"), [("mcp_tool", "of-mine"), ("terminal", "another"), ("terminal", "")])
def test_an_answer_half_way_or_to_another_call_excuses_nothing(lab, tool, number):
    mine = begin(lab, "mine", UNREAD, tool=tool)
    (lab.home / SKILL).unlink()
    lab.fire("pre_approval_request", tool_call_id=number), lab.fire("post_approval_response", tool_call_id=number)
    assert "Deleted" in mine()


@pytest.mark.parametrize("state", ["open", "asked"])
def test_a_call_that_waits_at_a_question_about_a_file_hides_nobodys_damage_to_it(lab, other, state):
    before, theirs, mine = lab.state(), other(EDIT, state), begin(lab, "mine", UNREAD)
    (lab.home / "SOUL.md").unlink()
    told = mine()
    assert ("Deleted: `SOUL.md`" in told, EITHER in told, theirs(), alarms(lab)) == (True, False, "{}", [["SOUL.md"]])
    lab.guard("undo")
    assert lab.state() == before


def test_nor_is_it_a_suspect_or_news_in_another_hermes(lab, elsewhere):
    lab.end(), elsewhere(f"{EDIT}; {UNREAD}", "asked")
    mine = begin(lab, "mine", UNREAD)
    (lab.home / SKILL).unlink()
    assert (EITHER in mine(), "wanted approval" in reply_in(lab, "mine")) == (False, False)


@pytest.mark.parametrize(
    ("command", "state", "is_told"), [(UNREAD, "asked", False), (READ, "started", False), (UNREAD, "started", True)]
)
def test_an_edit_after_hermess_end_is_told_only_if_its_last_call_may_have_made_it(lab, command, state, is_told):
    begin(lab, "mine", command, state), lab.registration.stop()
    (lab.home / SKILL).write_text("Mine.")
    Watch(lab.store).recover()
    assert (bool(alarms(lab)), "If that was you" in lab.guard("log")) == (is_told, is_told)


def test_an_approved_call_that_changed_nothing_is_no_news(lab):
    lab.call("sed -i s/unheard-of/x/ @H/SOUL.md")
    assert (lab.end(), Journal(lab.store).ids("untold")) == ("Done.", [])


def test_a_question_about_a_scripts_own_call_excuses_nothing(lab):
    mine = begin(lab, "mine", "", tool="execute_code")
    lab.fire("pre_tool_call", tool_name="terminal", args={"command": READ}, task_id="mine", session_id="")
    lab.fire("pre_approval_request", tool_call_id="of-mine"), (lab.home / SKILL).unlink()
    lab.fire("post_approval_response", tool_call_id="of-mine")
    assert "Deleted" in mine()


@pytest.mark.parametrize("harm", ["rm {}", "echo junk > {}"])
@pytest.mark.parametrize("command", [READ, UNREAD])
def test_hermess_later_save_does_not_make_a_second_alarm_of_anothers_damage(lab, elsewhere, harm, command):
    finish, path = elsewhere(command), lab.home / "memories/MEMORY.md"
    lab.unforeseen(f"rm -r @H/skills/tidy; {harm.format(path)}")
    save = "os.replace(draft, path)"
    (draft := lab.work / "draft").write_text("Cranes dance.")
    exec(save, {"__name__": "tools.memory_tool", "os": os, "path": path, "draft": draft})
    assert ("_guard" in finish(), len(alarms(lab))) == (command == UNREAD, 1)


HARMS_TO_ROWS = ["DELETE FROM messages WHERE id < 3", "UPDATE messages SET content = 'x'", "DROP INDEX by_session"]


@pytest.mark.parametrize("sql", HARMS_TO_ROWS)
@pytest.mark.parametrize("is_undone_meanwhile", [False, True])
def test_rows_that_another_hermes_has_told_of_make_no_second_alarm(lab, elsewhere, sql, is_undone_meanwhile):
    before, finish = lab.state(), elsewhere(UNREAD)
    lab.call("", lambda: (by_a_stranger(lab, sql), lab.bash("rm ~/.hermes/SOUL.md; sleep 0.3")))
    lab.guard("undo") if is_undone_meanwhile else None
    told = finish()
    assert (told.count("`state.db`"), len(alarms(lab))) == (not is_undone_meanwhile, 1), told
    lab.guard("undo")
    assert lab.state() == before


@pytest.mark.parametrize("is_undone_meanwhile", [False, True])
def test_but_a_further_loss_does(lab, elsewhere, is_undone_meanwhile):
    before, finish = lab.state(), elsewhere(UNREAD)
    lab.call("", lambda: by_a_stranger(lab, HARMS_TO_ROWS[0]))
    lab.guard("undo") if is_undone_meanwhile else None
    by_a_stranger(lab, "DELETE FROM messages WHERE id IN (1, 4)")
    assert f"lost {1 + is_undone_meanwhile} message" in finish()
    lab.guard("undo"), lab.guard("undo")
    assert lab.state() == before


def test_a_skill_that_another_chat_makes_during_a_call_is_not_lost_to_it(each_way, lab):
    def meanwhile():
        (draft := lab.work / "draft").write_text("New."), path.parent.mkdir(parents=True)
        exec(
            "os.replace(draft, path)", {"__name__": "tools.skill_manager_tool", "os": os, "path": path, "draft": draft}
        )
        lab.bash("mkdir ~/.hermes/skills/scratch"), lab.keeper.do(Watch.keep_up_in_a_call)
        lab.bash("rm -r ~/.hermes/skills/birds ~/.hermes/skills/scratch")

    path = lab.home / "skills/birds/new/SKILL.md"
    assert "Deleted: `skills/birds`." in lab.call("", meanwhile)
    assert ("Undid 1" in lab.guard("undo"), path.read_text()) == (True, "New.")


OWN_WORK = ["echo More >> {0}/new/SKILL.md", "rm -r {0}/new", "mv {0}/new {0}/newer", "echo x > {0}/new/x.md"]


@pytest.mark.parametrize("harm", ["rm -r new", "echo > new/SKILL.md"])
def test_a_skill_that_either_of_two_hermeses_may_have_made_can_come_back_and_raises_no_alarm(lab, elsewhere, harm):
    finish, path = begin(lab, "mine", UNREAD), lab.home / "skills/new/SKILL.md"
    finish_there = elsewhere(UNREAD)
    lab.bash("cd ~/.hermes/skills; mkdir new; echo New > new/SKILL.md"), finish_there()
    lab.keeper.do(Watch.keep_up_in_a_call), lab.bash(f"cd ~/.hermes/skills; {harm}")
    assert ("_guard" in finish(), alarms(lab)) == (False, [])
    assert ("Undid 1" in lab.guard("undo 1"), path.read_text()) == (True, "New\n")


@pytest.mark.parametrize("work", OWN_WORK)
def test_work_on_a_skill_of_this_turn_is_not_blamed_on_anothers_long_call(lab, other, work):
    finish = other(UNREAD)
    lab.call("mkdir @H/skills/new; echo New > @H/skills/new/SKILL.md"), lab.bash("sleep 0.6")
    said = [lab.call(each.format("@H/skills")) for each in (work, "rm -rf {0}/new {0}/newer")]
    assert (said, "_guard" in finish(), alarms(lab)) == (['{"output": ""}'] * 2, False, [])


def test_nor_on_one_that_ends_while_that_work_goes_on(lab, other):
    finish, command = other(UNREAD), "echo More >> ~/.hermes/skills/new/SKILL.md"
    lab.call("mkdir @H/skills/new; echo New > @H/skills/new/SKILL.md"), lab.bash("sleep 0.6")
    finish_the_work = begin(lab, "now", command, is_a_new_turn=False)
    lab.bash(command)
    assert ("_guard" in finish(), "_guard" in finish_the_work(), alarms(lab)) == (False, False, [])


def test_nor_may_that_call_delete_it_as_its_own_work(lab, other):
    finish, path = other(UNREAD), lab.home / "skills/new/SKILL.md"
    lab.call("write_file: @H/skills/new/SKILL.md")
    for _ in range(1_000):  # until that call's own record has it
        if any(each.entry_before(str(path)) for each in markers.elsewhere(lab.store)) or len(lab.keeper.watch.calls):
            break
        time.sleep(0.02)
    lab.bash("rm -r ~/.hermes/skills/new")
    assert ("Deleted: `skills/new`" in finish(), "Undid" in lab.guard("undo"), path.exists()) == (True, True, True)


@pytest.mark.parametrize("harm", ["rm -r {0.parent}", "echo junk > {}"])
@pytest.mark.parametrize("name", [SKILL, "skills/new/SKILL.md"])
def test_nor_is_another_chats_patch_to_a_skill(each_way, lab, harm, name):
    def meanwhile():
        for text in ("Good.", "Better."):
            draft.write_text(text), path.parent.mkdir(exist_ok=True)
            exec("os.replace(*paths)", {"__name__": "tools.skill_manager_tool", "os": os, "paths": (draft, path)})
            lab.keeper.do(Watch.keep_up_in_a_call), time.sleep(0.03)
        lab.bash(harm.format(path))

    path, draft = lab.home / name, lab.work / "draft"
    assert ("_guard" in lab.call("", meanwhile), "Undid 1" in lab.guard("undo")) == (True, True)
    assert path.read_text() == "Better."
