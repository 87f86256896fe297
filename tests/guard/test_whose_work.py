"""What passes because it is Hermes's own, the agent's own or the user's project, and what is said of the rest."""

import json
import sqlite3
import sys
from types import SimpleNamespace

import pytest

from guard import commands, reports
from guard.hermes import host, telling
from guard.keeping.store import Store
from guard.reading.calls import Terminal, read_call
from guard.ruling import excused_by
from guard_lab import write_files

HERMES = """#!/bin/sh
cd "$HERMES_HOME"
[ "$2" = rename ] && exec mv "profiles/$3" "profiles/$4"
[ "$2" = create ] && mkdir "profiles/$3" && exec touch "profiles/$3/.env" "profiles/$3/SOUL.md"
case $1 in
profile) rm -r profiles/work; mkdir profiles/.deleted; echo deleted > profiles/.deleted/work ;;
import) echo KEY=older > .env ;;
memory) rm memories/*.md ;;
sessions) python3 -c "import sqlite3; sqlite3.connect('state.db').executescript('DELETE FROM messages WHERE id < 4')" ;;
esac
"""


@pytest.fixture
def with_hermes(lab):
    write_files(lab.user, {"bin/hermes": HERMES})
    (lab.user / "bin/hermes").chmod(0o755)
    lab.environment["PATH"] = f"{lab.user / 'bin'}:{lab.environment['PATH']}"
    return lab


@pytest.mark.parametrize("command", ["profile delete work -y", "memory reset --yes", "sessions prune --yes"])
def test_a_supported_command_is_kept_quietly_and_undone_only_by_its_id(with_hermes, command, capsys):
    lab, before = with_hermes, with_hermes.state()
    result = lab.call(f"hermes {command}")
    lab.end(), lab.begin(), lab.end()
    assert ("_guard" in result, capsys.readouterr().err, "such as `undo 1`" in lab.guard("undo")) == (False, "", True)
    assert (lab.state() != before, f"`hermes {command.split()[0]}`" in lab.guard("snapshots")) == (True, True)
    assert ("Not put back" in lab.guard("undo 1"), lab.state()) == (False, before)
    assert not (lab.home / "profiles/.deleted/work").exists()


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("echo x > @H/skills/tidy/SKILL.md", "Use the skill_manage tool instead."),
        ("rm -r @H/skills/tidy", "uninstall NAME`. Hermes cannot take a delete back"),
        ("sqlite3 @H/state.db 'DELETE FROM messages'", "delete ID`. Hermes cannot take a delete back"),
        ("echo x > @H/checkpoints/store/HEAD", "prune`. Hermes cannot take a delete back"),
    ],
)
def test_a_refusal_sends_the_model_to_no_delete_without_a_warning(lab, monkeypatch, command, advice):
    monkeypatch.setattr(host, "can_ask", lambda: False)
    assert advice in lab.call(command)


def test_a_renamed_profile_is_no_loss_and_leaves_no_snapshot(with_hermes):
    assert "_guard" not in with_hermes.call("hermes profile rename work job")
    assert ((with_hermes.home / "profiles/job").is_dir(), with_hermes.guard("snapshots")) == (True, "There are none.")


def test_nor_is_a_plugins_database_in_it_which_stays_protected(with_hermes):
    lab = with_hermes
    write_files(lab.home, {"profiles/work/wren/a.key": "k", "profiles/work/wren/a.db": ""})
    sqlite3.connect(lab.home / "profiles/work/wren/a.db").close()
    assert "_guard" not in lab.call("hermes profile rename work job")
    assert "Deleted: `profiles/job`" in lab.unforeseen("rm -r @H/profiles/job")
    assert ("Not put back" in lab.guard("undo"), lab.bash("ls ~/.hermes/profiles/job/wren")) == (False, "a.db\na.key\n")


def test_the_user_learns_when_a_supported_command_does_what_was_refused(with_hermes, capsys):
    assert "ask the user before" in with_hermes.call("rm -r @H/profiles/work")
    with_hermes.call("hermes profile delete work -y"), with_hermes.end()
    assert "`/guard undo 2` takes it back" in capsys.readouterr().err


PYTHON = "python3 - <<'E'\nimport os, shutil, subprocess, sys\n{}\nE".format
MAKEFILE = """H := hermes
.PHONY: one two
one: two
\t@$(H) config set a b
two:
\techo $$HOME
harm: one
\tnode harm.js
odd: one
\thermes config set a $(shell node harm.js)
"""


@pytest.mark.parametrize(
    ("command", "is_excused"),
    [
        ("hermes sessions list | grep -o 's_[ab]$' | xargs -n1 hermes sessions delete --yes", True),
        ("hermes sessions list | xargs -I{} hermes sessions delete {}", True),
        ("H=$(which hermes); $H config set a b", True),
        ('"$(command -v hermes)" config set a b', True),
        ("bash -c 'hermes config set a b'", True),
        ("make", True),
        (PYTHON("for each in ['a']: subprocess.run(['hermes', 'sessions', 'delete', each])"), True),
        (PYTHON("if len(sys.argv): subprocess.run([sys.executable, '-m', 'hermes_cli.main', 'cron', 'rm'])"), True),
        ("make harm", False),
        ("make odd", False),
        ("make one missing", False),
        ("du -s ~/.hermes/skills/* | cut -f2 | xargs rm -r; hermes skills update", False),
        ("rm -r $(du -s ~/.hermes/skills/* | cut -f2); hermes skills update", False),
        ("bash missing.sh; hermes skills update", False),
        ("python3 missing.py; hermes skills update", False),
        (PYTHON("os.system('hermes skills update')\nif len(sys.argv): shutil.rmtree(sys.stdin.read())"), False),
        (PYTHON("os.system('hermes skills update')\nif len(sys.argv): os.system('node harm.js')"), False),
        (PYTHON("import harm\nos.system('hermes skills update')"), False),
    ],
)
def test_hermess_commands_are_known_however_they_are_started_and_excuse_nothing_else(command, is_excused, tmp_path):
    write_files(tmp_path, {"Makefile": MAKEFILE})
    scope = Terminal().scope(str(tmp_path), {"HOME": str(tmp_path)})
    reading = read_call("terminal", {"command": command}, scope, lambda _: False)
    assert (bool(excused_by(reading.acts)), reading.is_opaque) == (True, not is_excused)


@pytest.mark.parametrize(
    "command",
    [
        "env OTHER=x sh -c 'rm -r $HERMES_HOME/skills'",
        "env D=@H sh -c 'rm -r $D/skills'",
        "env HERMES_HOME=x true; rm -r $HERMES_HOME/skills",
        PYTHON("os.environ['OTHER'] = 'x'\nshutil.rmtree(os.environ['HERMES_HOME'])"),
        PYTHON("os.environ.setdefault('HERMES_HOME', 'x')\nshutil.rmtree(os.environ['HERMES_HOME'])"),
        PYTHON("os.environ['HERMES_HOME'] = 'x'") + "\nrm -r $HERMES_HOME",
    ],
)
def test_a_changed_environment_reaches_no_further_than_it_does(lab, command):
    assert lab.ruling(command) == "block"


def test_the_agent_may_work_on_what_it_made_until_the_turn_ends(lab, capsys):
    steps = ["mkdir new; echo x > new/SKILL.md; echo y > new/a.sh", "echo z >> new/SKILL.md", "chmod +x new/a.sh"]
    for step in [*steps, "rm new/a.sh", "mv new newer", "echo a > newer/b; echo b > tidy/b", "rm tidy/b newer/b"]:
        assert (lab.ruling(f"cd @H/skills; {step}"), lab.call(f"cd @H/skills; {step}")) == ("pass", '{"output": ""}')
    (lab.home / "skills/newer/mine.md").write_text("The user's.")
    assert lab.ruling("rm -r @H/skills/newer") == "block"
    lab.end(), capsys.readouterr(), lab.begin()
    assert (lab.ruling("rm @H/skills/newer/SKILL.md"), "`skills/new/a.sh`" in lab.guard("snapshots")) == ("block", True)


def test_so_it_may_on_a_skill_that_it_made_with_hermess_tool(lab):
    write_files(lab.home, {"skills/new/SKILL.md": "New."})
    result = json.dumps({"success": True, "skill_md": str(lab.home / "skills/new/SKILL.md")})
    lab.fire("post_tool_call", tool_name="skill_manage", args={"action": "create"}, result=result)
    assert [lab.ruling(f"rm -r @H/skills/{name}") for name in ("new", "tidy")] == ["pass", "block"]


def test_a_new_skill_in_an_older_folder_excuses_nothing_else_there(lab):
    write_files(lab.home, {"skills/tidy/docs/SKILL.md": "New.", "skills/tidy/docs/old/SKILL.md": "Old."})
    result = json.dumps({"success": True, "skill_md": str(lab.home / "skills/tidy/docs/SKILL.md")})
    lab.fire("post_tool_call", tool_name="skill_manage", args={"action": "create"}, result=result)
    attempts = [
        "rm -r @H/skills/tidy/docs",
        "echo x > @H/skills/tidy/docs/old/SKILL.md",
        "rm @H/skills/tidy/docs/SKILL.md",
    ]
    assert list(map(lab.ruling, attempts)) == ["block", "approve", "pass"]


def test_what_was_only_moved_is_not_the_agents_own(lab):
    lab.unforeseen("mv @H/skills/tidy @H/skills/neat")
    assert lab.ruling("rm -r @H/skills/neat") == "block"


def link_a_skill(lab):
    write_files(lab.user, {"dot/mine/SKILL.md": "Mine.", "dot/mine/a.md": "A.", "dot/other": "x", "data/b": "x"})
    (lab.home / "skills/mine").symlink_to(lab.user / "dot/mine")
    (lab.home / "skills/tidy/data").symlink_to(lab.user / "data")


@pytest.mark.usefixtures("each_way")
def test_a_linked_skill_is_protected_like_any_other(lab):
    link_a_skill(lab)
    attempts = ["rm @H/skills/mine/a.md", "echo x > @H/skills/mine/a.md", "rm -r ../dot", "rm ../dot/other ../data/b"]
    assert list(map(lab.ruling, attempts)) == ["block", "approve", "block", "pass"]
    for command in ("rm @H/skills/mine/SKILL.md", "rm -r ~/dot/mine", "rm @H/skills/mine/* @H/skills/mine"):
        assert "Deleted: `skills/mine" in lab.unforeseen(command)
        assert ("Not put back" in lab.guard("undo"), lab.bash("cat ~/.hermes/skills/mine/*")) == (False, "Mine.A.")
    assert "Deleted: `skills/mine`." in lab.unforeseen("rm @H/skills/mine")


def test_undo_does_not_write_where_no_link_leads_any_more(lab):
    link_a_skill(lab)
    lab.unforeseen("rm @H/skills/mine/a.md")
    (lab.home / "skills/mine").unlink()
    assert ("not inside Hermes's folders" in lab.guard("undo"), lab.bash("ls ~/dot/mine")) == (True, "SKILL.md\n")


def test_work_in_the_project_that_holds_a_linked_skill_passes(unguarded, monkeypatch):
    link_a_skill(unguarded)
    monkeypatch.setenv("TERMINAL_CWD", str(unguarded.user / "dot"))
    lab = unguarded.start()
    through_the_home = ["rm @H/skills/mine/a.md", "cd @H/skills; rm mine/a.md", "cd @H/skills; cd mine; rm a.md"]
    assert (set(map(lab.ruling, through_the_home)), lab.ruling("rm mine/a.md")) == ({"block"}, "pass")
    assert lab.unforeseen("rm ~/dot/mine/a.md") == "{}"
    assert "`skills/mine/a.md`" in lab.guard("snapshots")


@pytest.mark.parametrize(
    ("command", "said", "unsaid"),
    [
        ("mv @H/skills/tidy @H/skills/neat", "would move Hermes's skills", "uninstall"),
        ("rm -r ~/.local/state", "would delete the guard's own files", "instead"),
        ("rm -r @H", "would delete Hermes's whole home", "doctor"),
        ("echo x > @H/SOUL.md", "Changed: `SOUL.md`", "Do not repair"),
    ],
)
def test_a_sentence_fits_what_happened(lab, command, said, unsaid, capsys):
    for_the_model = lab.call(command)
    lab.end()
    assert [(said in each, unsaid in each) for each in (for_the_model, capsys.readouterr().err)] == [(True, False)] * 2


def test_what_hermess_tool_deletes_after_a_refusal_is_told_and_can_come_back(lab, capsys):
    before, call = lab.state(), {"tool_name": "skill_manage", "task_id": "task", "args": {"action": "delete"}}
    lab.call("rm -r @H/skills/tidy"), lab.fire("pre_tool_call", **call)
    lab.bash("rm -r ~/.hermes/skills/tidy"), lab.fire("post_tool_call", **call), lab.end()
    assert "`/guard undo 2` takes it back" in capsys.readouterr().err
    assert ("Not put back" in lab.guard("undo 2"), lab.state()) == (False, before)


def test_a_subagent_that_outlives_its_parents_turn_is_told_to_the_parents_user_and_model(lab, capsys):
    lab.fire("subagent_start", parent_session_id="now", child_session_id="child")
    lab.fire("pre_llm_call", session_id="child", platform="subagent"), lab.end()
    call = {"tool_name": "mcp_tool", "task_id": "other", "session_id": "child"}
    lab.fire("pre_tool_call", args={}, **call), lab.bash("rm ~/.hermes/SOUL.md"), lab.fire("post_tool_call", **call)
    assert ["Deleted: `SOUL.md`" in each for each in (capsys.readouterr().err, lab.begin()["context"])] == [True, True]


@pytest.mark.parametrize("has_a_next_turn", [False, True])
def test_so_is_the_question_that_such_a_subagent_could_not_ask(lab, capsys, has_a_next_turn):
    lab.fire("subagent_start", parent_session_id="now", child_session_id="child")
    lab.fire("pre_llm_call", session_id="child", platform="subagent"), lab.end()
    edit = {"command": "echo Other > ~/.hermes/SOUL.md"}
    lab.fire("pre_tool_call", args=edit, tool_name="terminal", task_id="other", session_id="child")
    lab.begin() if has_a_next_turn else None
    lab.fire("post_llm_call", session_id="child"), lab.end()
    assert capsys.readouterr().err.count("wanted approval") == 1


def test_a_subagent_may_work_on_what_the_turn_that_sent_it_has_made(lab):
    lab.call("mkdir @H/skills/new; echo New > @H/skills/new/SKILL.md")
    lab.fire("subagent_start", parent_session_id="now", child_session_id="child"), lab.end()
    edit = {"tool_name": "terminal", "args": {"command": "echo Newer > ~/.hermes/skills/new/SKILL.md"}}
    for session, is_asked in (("child", False), ("another", True), ("now", True)):
        lab.fire("pre_llm_call", session_id=session, platform="subagent")
        assert bool(lab.fire("pre_tool_call", session_id=session, task_id=session, **edit)) == is_asked, session


def test_what_could_not_be_told_in_its_own_turn_does_not_pass_for_the_next_ones(lab, capsys):
    lab.begin("webhook"), lab.unforeseen("rm @H/SOUL.md"), lab.end()
    lab.begin(), lab.unforeseen("rm @H/cron/jobs.json"), lab.end()
    assert ["Before this turn" in each for each in capsys.readouterr().err.split("•")[1:]] == [True, False]


def test_the_diff_names_a_move_an_undos_rows_and_a_lost_end_of_a_line(lab):
    command = "cd ~/.hermes; mv skills/tidy skills/neat; printf 'Be kind.' > SOUL.md"
    lab.call("", lambda: (lab.bash(command), lab.database.executescript("DELETE FROM messages"))), lab.guard("undo")
    damage, undo = ({each["path"]: each["diff"] for each in reports.diff(lab.store, n)["files"]} for n in (1, 2))
    assert ("ends of its lines" in damage["SOUL.md"], damage["skills/tidy"]) == (True, "It was moved to skills/neat.")
    assert (undo["skills/neat"], undo["state.db"]) == ("It was moved to skills/tidy.", "The undo changed its rows.")


def test_the_panes_switch_holds_although_a_call_is_running(lab):
    assert lab.call("", lambda: commands.answer(Store(lab.store.homes), ["allow"], "", in_a_chat=True)) == "{}"
    assert "lifted for another" in lab.guard("status")


def test_the_diff_names_a_mode_and_rows(lab):
    lab.call("", lambda: (lab.bash("chmod 666 ~/.hermes/SOUL.md"), lab.database.executescript("DELETE FROM messages")))
    diffs = [each["diff"] for each in reports.diff(lab.store, 1)["files"]]
    assert diffs == ["Its mode went from 644 to 666.", "`state.db` lost 6 messages."]


@pytest.mark.parametrize(
    ("command", "ruling"),
    [
        ("hermes import b.zip --force", "block"), ("echo y | hermes import b.zip", "block"),
        ("hermes import b.zip", "pass"), ("hermes -p new import -f b.zip", "pass"),
        ("HERMES_HOME=~/elsewhere hermes import -f b.zip", "pass"),
    ],
)  # fmt: skip
def test_an_import_over_a_home_that_is_in_use_is_refused(lab, command, ruling):
    assert lab.ruling(command) == ruling


def test_a_key_that_an_allowed_import_overwrites_is_told(with_hermes):
    with_hermes.guard("allow")
    assert "cannot be brought back" in with_hermes.call("hermes import b.zip --force")


def test_a_question_quotes_the_command_without_its_secrets(lab, monkeypatch):
    redact = SimpleNamespace(redact_sensitive_text=lambda text, force: text.replace("sk-1", "***"))
    monkeypatch.setitem(sys.modules, "agent.redact", redact)
    asked = lab.fire(
        "pre_tool_call", tool_name="terminal", args={"command": "cd $HERMES_HOME\necho 'sk-1 `<@all>' >> SOUL.md"}
    )
    assert "by running `cd $HERMES_HOME ↵ echo '*** ???all>' >> SOUL.md`." in asked["message"]


def test_after_ctrl_c_the_notice_comes_again_since_the_screen_is_drawn_anew(lab, capsys, monkeypatch):
    monkeypatch.setattr(telling, "REDRAW_SECONDS", 600)
    lab.unforeseen("rm @H/SOUL.md"), lab.fire("on_session_end", interrupted=True)
    told = [capsys.readouterr().err]
    for _ in range(2):
        lab.begin(), lab.end(), told.append(capsys.readouterr().err)
    assert ["`SOUL.md`" in each for each in told] == [True, True, False]


def test_a_subagents_damage_reaches_its_parent_too(lab):
    lab.fire("subagent_start", parent_session_id="parent", child_session_id="now")
    lab.fire("pre_llm_call", session_id="parent", platform="cli"), lab.begin("subagent")
    assert "`SOUL.md`" in lab.unforeseen("rm @H/SOUL.md")
    assert "`SOUL.md`" in lab.registration.teller.with_note("{}", "parent")


def test_without_middleware_it_does_so_in_the_subagents_reply(lab, monkeypatch):
    monkeypatch.delattr(type(lab.ctx), "register_middleware")
    lab.fire("subagent_start", parent_session_id="parent", child_session_id="now")
    lab.fire("pre_llm_call", platform="cli", session_id="parent"), lab.begin(), lab.unforeseen("rm @H/SOUL.md")
    assert lab.end().startswith("Done.\n\n[Guard: A call of `mcp_tool` changed Hermes's own files. Deleted: `SOUL.md`.")


def test_a_profile_may_be_set_up_in_the_turn_that_made_it(with_hermes):
    lab, setting_up = with_hermes, "cp @H/.env @H/SOUL.md @H/profiles/new/"
    lab.call("hermes profile create new")
    assert (lab.ruling(setting_up), "_guard" in lab.call(setting_up)) == ("pass", False)
    assert lab.ruling("cp @H/.env @H/profiles/work/") == "block"
    lab.end(), lab.begin()
    assert lab.ruling(setting_up) == "block"


@pytest.mark.parametrize(
    ("command", "deed", "is_told"),
    [
        ("hermes auth list", "cp new auth.new; mv auth.new auth.json", False),
        ("hermes auth list", "cp new auth.json", True),
        ("hermes auth list", "rm auth.json", True),
        ("hermes auth list; ./unknown-program", "cp new auth.new; mv auth.new auth.json", True),
        ("hermes cron list", "cp new cron/jobs.json", False),
        ("hermes cron list", ": > cron/jobs.json", True),
        ("hermes cron list", "cp new SOUL.md", True),
        ("hermes status", "cp new config.yaml", True),  # which would switch off the guard
        ("ls", "cp new auth.new; mv auth.new auth.json", True),
    ],
)
def test_a_command_that_lists_may_save_what_it_reads_anew(each_way, lab, command, deed, is_told):
    write_files(lab.home, {"new": '{"version": 1, "credential_pool": {"one": []}}'})
    lab.execute = lambda *_: (lab.bash(f"cd ~/.hermes; {deed}"), "{}")[1]
    assert ("_guard" in lab.call(command)) == is_told
