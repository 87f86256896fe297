"""Who is told what, and whom an answer or a lift is for."""

import asyncio
import contextvars
import subprocess
import sys
import time
from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from guard.hermes import chat, host, pane, workers
from guard_lab import write_files
from support import ROOT


def write_as(lab, monkeypatch, user):
    monkeypatch.setenv("TELEGRAM_ALLOWED_USERS", "owner")
    source = SimpleNamespace(platform=SimpleNamespace(value="telegram"), user_id=user, chat_type="dm")
    lab.registration._owners.saw_message(SimpleNamespace(source=source))
    lab.begin("telegram")


def in_a_context(action):
    async def run():
        return action()

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("reply", "is_told"),
    [
        *(
            (each, True)
            for each in ["Done.", "```sh\nls\n```\nRun that.", "[Docs](x) say so.", "<b>Done</b>.", "[1] [2]"]
        ),
        *((each, False) for each in [' {"a": 1}', "42", "[1]\n[2]\n", "<a>\n<b/></a>", "```json\n[]\n```\n"]),
    ],
)
def test_the_api_servers_reply_carries_the_notice_unless_it_is_data(lab, reply, is_told):
    lab.begin("api_server"), lab.unforeseen("rm @H/SOUL.md")
    told = lab.end(reply)
    assert (told.startswith(reply), "`hermes offcuts-guard undo 1`" in told) == (True, is_told)


@pytest.mark.parametrize("streamed", ["Done.", ""])
def test_a_stream_gets_it_only_after_the_reply_itself(lab, streamed):
    def run_conversation(agent):
        lab.begin("api_server")

    deltas = []
    run_conversation(
        SimpleNamespace(
            platform="api_server", stream_delta_callback=deltas.append, _current_streamed_assistant_text=streamed
        )
    )
    lab.call("rm @H/SOUL.md")
    assert (told := lab.end().removeprefix("Done.")).endswith("its dashboard.")
    assert deltas == [told] * bool(streamed)


def test_a_guests_always_is_not_the_owners(lab, monkeypatch):
    def rule_for(user):
        write_as(lab, monkeypatch, user)
        edit = {"tool_name": "terminal", "args": {"command": "echo x > ~/.hermes/SOUL.md"}}
        return lab.fire("pre_tool_call", **edit)["rule_key"], "Only this Hermes's owner" in lab.end()

    (guests, is_referred), (owners, is_not) = (
        in_a_context(lambda user=user: rule_for(user)) for user in ("guest", "owner")
    )
    assert (guests != owners, is_referred, is_not) == (True, True, False)
    lab.bash(f"echo 'command_allowlist: [plugin_rule:{guests}]' >> ~/.hermes/config.yaml")
    assert "edits to personality by a guest" in pane.command("status")["text"]


def test_a_chat_lifts_the_guard_for_its_own_profile_and_a_pane_for_all(lab, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("HERMES_HOME", str(lab.home / "profiles/work"))
        assert "for this profile's agent" in lab.guard("allow")
        assert (lab.ruling("rm @H/SOUL.md"), "is lifted" in lab.guard("")) == ("pass", True)
    assert (lab.ruling("rm @H/SOUL.md"), "The guard is on" in lab.guard("")) == ("block", True)
    assert ("in every profile" in pane.command("allow")["text"], lab.ruling("rm @H/SOUL.md")) == (True, "pass")


def test_the_model_learns_that_a_change_was_undone_before_it_heard_of_it(lab):
    ids = {"tool_name": "mcp_tool", "tool_call_id": "1"}
    lab.fire("pre_tool_call", **ids), lab.bash("rm ~/.hermes/SOUL.md"), lab.fire("post_tool_call", **ids)
    lab.end(), lab.guard("undo")
    note = lab.begin()["context"]
    assert ("has taken that back" in note, "Tell the user" in note) == (True, False)


@pytest.mark.parametrize("arrives", [True, False])
def test_a_notice_on_its_way_is_repeated_only_if_it_fails(lab, monkeypatch, arrives):
    def turns():
        (
            write_as(lab, monkeypatch, "owner"),
            lab.unforeseen("rm @H/SOUL.md"),
            lab.fire("on_session_end", interrupted=True),
        )
        write_as(lab, monkeypatch, "owner")
        meanwhile = lab.end()
        sending.set_result(SimpleNamespace(success=arrives)), write_as(lab, monkeypatch, "owner")
        return meanwhile, "Deleted" in lab.end()

    sending = Future()
    monkeypatch.setattr(chat, "sender_for", lambda _: lambda _: sending)
    lab.end()
    assert in_a_context(turns) == ("Done.", not arrives)


@pytest.fixture
def home_channel(monkeypatch):
    def send(text):
        channel.got.append(text), (sending := Future()).set_result(SimpleNamespace(success=channel.arrives))
        return sending

    channel = SimpleNamespace(got=[], arrives=True, is_the_owners=True, platform="telegram", send=send)
    monkeypatch.setattr(chat, "home_channel", lambda: channel)
    return channel


@pytest.mark.parametrize(
    ("platform", "reply", "is_delivered", "messages"),
    [
        *[("webhook", "Done.", False, 1), ("api_server", "{}", False, 1), ("api_server", "Done.", False, 0)],
        *[
            ("cron", "[SILENT]", True, 1),
            ("cron", "Done.", False, 1),
            ("cron", "Done.", True, 0),
            ("cli", "", False, 0),
        ],
    ],
)
def test_what_no_reply_shows_goes_to_the_home_channel(
    lab, monkeypatch, home_channel, platform, reply, is_delivered, messages
):
    monkeypatch.setattr(host, "delivers_its_job", lambda: is_delivered)
    lab.begin(platform), lab.unforeseen("rm @H/SOUL.md"), lab.end(reply)
    assert ["`/guard undo 1`" in each for each in home_channel.got] == [True] * messages


@pytest.mark.parametrize(("is_the_owners", "arrives"), [(True, True), (True, False), (False, True)])
def test_the_owner_is_told_again_unless_it_reached_their_own_chat(lab, home_channel, capsys, is_the_owners, arrives):
    home_channel.is_the_owners, home_channel.arrives = is_the_owners, arrives
    lab.begin("webhook"), lab.unforeseen("rm @H/SOUL.md"), lab.end(), lab.begin(), lab.end()
    assert ("Deleted" in capsys.readouterr().err) == (not (is_the_owners and arrives))


def test_one_that_has_not_arrived_goes_there_again(lab, home_channel):
    for arrives in (False, True, True):
        home_channel.arrives = arrives
        lab.begin("webhook"), lab.call("rm @H/SOUL.md"), lab.end()
    assert len(home_channel.got) == 2


@pytest.mark.parametrize("command", ["rm @H/.env", "rm @H/SOUL.md", "chmod 666 @H/.env"])
def test_a_chat_that_may_have_lost_its_allowed_users_is_told_the_way_through_the_shell(
    lab, monkeypatch, home_channel, command
):
    monkeypatch.setattr(chat, "sender_for", lambda _: home_channel.send)
    lab.begin("telegram"), lab.unforeseen(command)
    told = lab.end()
    assert "`/guard undo 1`" in told
    assert ("`hermes offcuts-guard undo 1` in a shell" in told) == (command == "rm @H/.env")


@pytest.mark.parametrize("has_a_gateway", [True, False])
def test_what_a_kanban_worker_prints_to_its_log_is_still_told(lab, home_channel, monkeypatch, capsys, has_a_gateway):
    with monkeypatch.context() as worker:
        worker.setenv("HERMES_KANBAN_TASK", "t_1")
        (
            lab.begin(),
            lab.unforeseen("rm @H/SOUL.md"),
            lab.fire("pre_tool_call", tool_name="write_file", args={"path": str(lab.home / "config.yaml")}),
        )
        lab.end()
        lab.begin(), lab.end()  # another worker takes none of it
    assert capsys.readouterr().err.count("Deleted") == 1
    for _ in range(2 * has_a_gateway):
        workers.collect(lab.store, lambda: lab.keeper, lab.registration.teller)
    lab.begin(), lab.end()
    told = "".join(home_channel.got), capsys.readouterr().err
    assert [(each.count("Deleted"), each.count("wanted approval")) for each in told] == [
        (has_a_gateway,) * 2,
        (not has_a_gateway,) * 2,
    ]


KILLED = """
import os
from guard.hermes import host
from guard.keeping.rounds import Call
from guard.keeping.watch import Watch
Watch(host.store()).open(1, Call("terminal")), os.remove(os.path.expanduser("~/.hermes/SOUL.md")), os._exit(0)
"""


def test_a_gateway_tells_of_a_worker_that_was_killed_in_a_call(unguarded, monkeypatch, home_channel):
    monkeypatch.setattr("sys.argv", ["hermes", "gateway", "run"])
    monkeypatch.setattr(workers, "PAUSE_SECONDS", 0.02)
    unguarded.start().end()
    environment = unguarded.environment | {"PYTHONPATH": str(ROOT / "companions")}
    subprocess.run([sys.executable, "-c", KILLED], env=environment, check=True, timeout=60)
    for _ in range(1_500):
        time.sleep(0.02 * (not home_channel.got))
    assert ["Deleted: `SOUL.md`" in each for each in home_channel.got] == [True]


@pytest.mark.parametrize("name", ["", "turn 1"], ids=["known by its thread", "by its name"])
def test_a_turn_whose_conversation_gets_a_new_id_is_told_and_ends(lab, name):
    lab.end(), lab.fire("pre_llm_call", platform="tui", turn_id=name), lab.unforeseen("rm @H/SOUL.md")
    lab.call("mkdir @H/skills/new; echo New > @H/skills/new/SKILL.md")
    edit = {"tool_name": "write_file", "args": {"path": str(lab.home / "skills/new/SKILL.md")}}
    ids = {"session_id": "compressed", "turn_id": name}
    assert lab.fire("pre_tool_call", **edit, **ids) is None
    reply = lab.fire("transform_llm_output", response_text="Done.", **ids)
    lab.fire("post_llm_call", assistant_response=reply, **ids)
    assert ("Deleted: `SOUL.md`" in reply, lab.registration.teller.is_in_a_turn) == (True, False)


def test_a_subagents_second_ending_does_not_pass_for_its_parents_new_id(lab):
    lab.end(), lab.begin("tui"), lab.unforeseen("rm @H/SOUL.md")
    for hook in ("pre_llm_call", "post_llm_call", "on_session_end"):
        lab.fire(hook, session_id="child", platform="subagent")
    assert "Deleted: `SOUL.md`" in lab.end()


@pytest.mark.parametrize(
    ("version", "harm", "is_urgent"),
    [("0.16.0", "messages", True), ("0.17.0", "messages", False), ("0.16.0", "a file", False)],
)
def test_a_gateway_that_would_store_no_more_says_to_undo_first(
    lab, monkeypatch, home_channel, version, harm, is_urgent
):
    monkeypatch.setattr(chat, "sender_for", lambda _: home_channel.send)
    monkeypatch.setattr(host, "version", lambda: version)
    lab.begin("telegram")
    lab.unforeseen("rm @H/SOUL.md" if harm == "a file" else "sqlite3 @H/state.db 'DELETE FROM messages'")
    assert ("Undo before that conversation goes on" in lab.end()) is is_urgent


def test_the_same_refusal_goes_there_only_once(lab, home_channel):
    for name in ("SOUL.md", "SOUL.md", "config.yaml"):
        lab.begin("webhook"), lab.call(f"rm @H/{name}"), lab.end()
    assert ["SOUL.md" in each for each in home_channel.got] == [True, False]


@pytest.mark.parametrize(
    ("words", "is_a_terminal"), [("cron run a", True), ("cron tick", False), ("gateway run", True)]
)
def test_a_job_that_is_run_by_hand_tells_its_terminal(lab, monkeypatch, capsys, words, is_a_terminal):
    monkeypatch.setattr("sys.argv", ["hermes", *words.split()])
    monkeypatch.setattr("os.isatty", lambda _: is_a_terminal)
    lab.begin("cron"), lab.unforeseen("rm @H/SOUL.md"), lab.end()
    assert ("Deleted" in capsys.readouterr().err) == (words == "cron run a")


def test_a_gateway_of_several_profiles_lifts_the_one_that_answers_that_chat(lab, monkeypatch):
    def allow():
        work = lab.home / "profiles/work"
        gateway = SimpleNamespace(
            config=SimpleNamespace(multiplex_profiles=True), _resolve_profile_home_for_source=lambda _: work
        )
        chat._source.set((gateway, None)), lab.guard("allow")

    contextvars.copy_context().run(allow)
    assert lab.ruling("rm @H/SOUL.md") == "block"
    monkeypatch.setenv("HERMES_HOME", str(lab.home / "profiles/work"))
    assert lab.ruling("rm @H/SOUL.md") == "pass"


@pytest.mark.parametrize(("version", "is_warned"), [("0.19.0", True), ("0.20.6", False)])
def test_the_status_warns_of_such_a_gateway_that_loads_no_guard(lab, monkeypatch, version, is_warned):
    monkeypatch.setattr(host, "version", lambda: version)
    write_files(
        lab.home,
        {"profiles/work/config.yaml": "gateway:\n  multiplex_profiles: true\n", "profiles/default/pairing/a": "x"},
    )
    status = lab.guard("status")
    assert ("of the gateway of `work`" in status, "2 profiles" in status, "`default`" in status) == (
        is_warned,
        True,
        False,
    )


def test_a_question_quotes_a_setting_as_it_is_written_but_uploads_nothing(lab, monkeypatch):
    monkeypatch.setattr(host, "without_secrets", str)
    edit = {"command": "echo 'max_turns: 5 MEDIA: /a.png :x: a://b' >> ~/.hermes/SOUL.md"}
    message = lab.fire("pre_tool_call", tool_name="terminal", args=edit)["message"]
    assert "max_turns: 5 MEDIA? /a.png ?x: a?//b' >> ~" in message
