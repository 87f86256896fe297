"""The watch on effects, and undo."""

import errno
import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from guard import reports
from guard.hermes import host
from guard.keeping import store as store_module
from guard.keeping import upkeep
from guard.keeping.conversations import census, edits, proofreading
from guard.keeping.journal import Journal
from guard.table import LEFTOVER
from guard_lab import messages_in, state_of, write_files
from support import ROOT


def events(lab):
    return [each["kind"] for each in reports.log(lab.store, 99)["events"]][::-1]


def sql(lab, statements):
    return lab.unforeseen(
        f"""python3 -c "import sqlite3; sqlite3.connect('@H/state.db').executescript('''{statements}''')" """
    )


def test_the_users_edits_raise_no_alarm_and_are_not_reverted(lab):
    lab.unforeseen("echo Agent > @H/SOUL.md; rm -r @H/skills/tidy")
    lab.bash(
        "cd ~/.hermes; echo Mine > SOUL.md; rm memories/USER.md; mkdir skills/tidy; echo New > skills/tidy/more.md"
    )
    assert "_guard" not in lab.unforeseen("true")
    assert "`SOUL.md`, because it has been changed again" in lab.guard("undo")
    assert lab.bash("cd ~/.hermes; cat SOUL.md; ls memories skills/tidy").split() == [
        "Mine", "memories:", "MEMORY.md", "skills/tidy:", "SKILL.md", "more.md", "scripts",
    ]  # fmt: skip
    lab.guard("undo 1 force")
    assert (lab.home / "SOUL.md").read_text() == "Be kind.\n"


def test_an_undo_can_be_undone_and_without_an_id_it_goes_back_change_by_change(lab):
    states = [lab.state()]
    for command in ("echo One > @H/SOUL.md", "echo Two > @H/SOUL.md; rm -r @H/skills"):
        lab.unforeseen(command)
        states.append(lab.state())
    for words, expected in (("undo", 1), ("undo 3", 2), ("undo", 1), ("undo", 0)):
        lab.guard(words)
        assert lab.state() == states[expected], words
    assert "no change to undo; `undo 6` takes back the last undo" in lab.guard("undo")


def test_undo_writes_nowhere_else(lab):
    lab.unforeseen("rm -r @H/skills/tidy")
    (lab.home / "skills/tidy").symlink_to(lab.work / "empty")
    event = Journal(lab.store).get(1)
    event.changes = [each for each in event.changes if each.path.endswith("SKILL.md")]
    event.changes.append(event.changes[0]._replace(path=str(lab.work / "planted")))
    Journal(lab.store).update(event)
    assert lab.guard("undo").count("Not put back") == 2
    assert (lab.bash("ls -A empty").split(), (lab.work / "planted").exists()) == ([".keep"], False)


def test_a_key_is_never_opened_and_has_a_second_link_only_during_a_call(unguarded):
    opened = []
    (unguarded.home / "skills/tidy/.env").write_text("KEY=unused\n")
    sys.addaudithook(
        lambda event, arguments: event == "open" and opened is not None and opened.append(str(arguments[0]))
    )
    lab = unguarded.start()
    lab.call("source @H/.env; cat @H/auth.json")
    assert (lab.home / "auth.json").stat().st_nlink == 1
    lab.unforeseen("rm @H/auth.json @H/skills/tidy/.env; mv .env @H/.env; rm -r @H/mcp-tokens")
    assert "does not open" in str(reports.diff(lab.store, 1))
    lab.guard("undo")
    names, opened = [name for name in opened if name.endswith((".env", "auth.json", "one.json", "state.db"))], None
    assert (names, (lab.home / ".env").read_text(), (lab.home / "auth.json").stat().st_nlink) == ([], "KEY=unused\n", 1)


def test_the_two_things_that_cannot_come_back_are_told(lab, monkeypatch):
    assert "cannot be brought back" in lab.unforeseen("echo KEY=other > @H/.env")
    assert "cannot be brought back" in lab.unforeseen("echo x > @H/auth.json; rm @H/auth.json")
    monkeypatch.setattr(upkeep, "back_up", lambda *_: None)
    lab.keeper.back_up(10)
    lab.say("now", "Too new.")
    assert "beyond recovery: 1 message" in sql(lab, "DELETE FROM messages")


@pytest.mark.parametrize(
    "statements",
    [
        "DELETE FROM messages WHERE id IN (2, 5)",
        "DELETE FROM messages; DELETE FROM sessions",
        "UPDATE messages SET content = 1",
    ],
)
def test_rows_come_back_beside_later_ones_and_that_can_be_undone(lab, statements):
    before, inode = messages_in(lab.home), (lab.home / "state.db").stat().st_ino
    sql(lab, statements)
    lab.say("now", "Later.")
    damaged = messages_in(lab.home)
    for words, expected in (("undo", [*before, ("now", "user", "Later.")]), ("undo 2", damaged)):
        lab.guard(words)
        assert (messages_in(lab.home), (lab.home / "state.db").stat().st_ino) == (expected, inode)


@pytest.fixture(params=["small", "large"])
def talkative(lab, request, monkeypatch):
    """With too many messages for a sample to meet the one that changes."""
    if request.param == "large":
        monkeypatch.setattr(census, "QUICKLY_READ_BYTES", 0)
    lab.say("old", *(f"Message {number}." for number in range(7, 1_001)))
    lab.unforeseen("true")
    lab.keeper.back_up(10)
    return lab


def rewrite(lab, number, text):
    with lab.database:
        lab.database.execute("UPDATE messages SET content = ? WHERE id = ?", [text, number])


@pytest.mark.parametrize(("text", "meanwhile"), [("Massage 9.", []), ("Gone.", ["From another chat."])])
def test_one_rewritten_message_is_told_and_undone(talkative, text, meanwhile):
    lab, before = talkative, messages_in(talkative.home)
    assert "had 1 message rewritten" in lab.call("", lambda: (rewrite(lab, 9, text), lab.say("now", *meanwhile)))
    upkeep.tidy(lab.store, lab.keeper.do(lambda watch: watch.references()), time.time() + 7_200)
    lab.guard("undo")
    assert messages_in(lab.home) == before + [("now", "user", each) for each in meanwhile]


NO_TRIGGERS = "DROP TRIGGER added; DROP TRIGGER gone; DROP TRIGGER edited;"
UNINDEXED = {
    "the same words beside another chat": ("", ["From another chat."]),
    "no triggers": (NO_TRIGGERS, []),
    "no index": (f"{NO_TRIGGERS} DROP TABLE messages_fts;", ["From another chat."]),
}


@pytest.mark.parametrize(("statements", "meanwhile"), UNINDEXED.values(), ids=UNINDEXED)
def test_an_edit_that_the_index_does_not_show_is_told_once_in_that_turn(talkative, statements, meanwhile, capsys):
    lab = talkative
    lab.database.executescript(statements)
    for _ in range(2):  # the same edit again, after its undo
        before = messages_in(lab.home)
        lab.begin()
        lab.call("", lambda: (rewrite(lab, 9, "Massage 9."), lab.say("now", *meanwhile)))
        lab.call("", lambda: lab.say("now", "Later."))
        lab.end()
        assert capsys.readouterr().err.count("had 1 message rewritten") == 1
        lab.guard("undo")
        assert messages_in(lab.home)[: len(before)] == before


def test_no_call_waits_while_the_texts_of_a_large_database_are_compared_beside_another_chat(lab, monkeypatch, capsys):
    monkeypatch.setattr(census, "QUICKLY_READ_BYTES", 0)
    lab.say("old", *["A heron."] * 1_000)
    lab.database.executescript(NO_TRIGGERS)
    lab.keeper.back_up(10)
    may_go_on, compared = threading.Event(), edits.compared
    lab.keeper.proofreader.catch_up()
    monkeypatch.setattr(proofreading, "compared", lambda *words: may_go_on.wait(20) and compared(*words))
    for number in (9, 10, 11):
        assert lab.call("", lambda n=number: (rewrite(lab, n, "Gone."), lab.say("other", "Meanwhile."))) == "{}"
    may_go_on.set()
    lab.end()
    assert (capsys.readouterr().err.count("had 3 messages rewritten"), events(lab)) == (1, ["changed"])


def test_the_users_edit_that_the_index_does_not_show_raises_no_alarm(talkative, capsys):
    lab = talkative
    lab.database.executescript(NO_TRIGGERS)
    lab.unforeseen("true"), lab.end()
    lab.keeper.proofreader.catch_up()
    lab.keeper.proofreader._rests_until = 0
    rewrite(lab, 9, "Scrubbed.")
    lab.begin()
    lab.keeper.proofreader.catch_up()  # while the model thinks
    lab.call("", lambda: lab.say("now", "From another chat."))
    lab.end()
    assert (capsys.readouterr().err, events(lab)) == ("", [])


@pytest.mark.parametrize(
    ("statement", "count"),
    [
        ("UPDATE messages SET content = 'Too now.' WHERE content = 'Too new.'", "1 message"),
        ("DELETE FROM messages", "4 messages"),
    ],
)
def test_harm_to_messages_that_are_not_backed_up_is_counted(talkative, monkeypatch, statement, count):
    lab = talkative
    monkeypatch.setattr(upkeep, "back_up", lambda *_: None)
    lab.keeper.back_up(10)
    lab.say("now", "Too new.", "Newer.", "Newest.")
    result = lab.call("", lambda: (lab.say("other", "Stored during the call."), lab.database.executescript(statement)))
    assert f"beyond recovery: {count}." in result


def test_the_tui_is_told_beside_a_reply_that_is_another_plugins(lab, monkeypatch):
    sent, agent = [], SimpleNamespace(session_id="now")
    windows = {"idle": {"agent": None}, "mine": {"agent": agent}}
    monkeypatch.setitem(
        sys.modules, "tui_gateway.server", SimpleNamespace(_sessions=windows, _emit=lambda *event: sent.append(event))
    )
    lab.ctx.hooks["transform_llm_output"].insert(0, lambda response_text, **_: f"{response_text} Signed.")
    lab.end(), lab.begin("tui"), lab.call("rm @H/SOUL.md")
    assert (lab.end(), lab.begin("tui"), lab.end()) == ("Done. Signed.", None, "Done. Signed.")
    assert [(kind, window, "refused" in said["text"]) for kind, window, said in sent] == [
        ("review.summary", "mine", True)
    ]


def test_a_message_that_the_user_rewrote_stays_so_and_its_old_text_leaves_the_backup(talkative):
    lab = talkative
    rewrite(lab, 9, "Scrubbed.")
    assert "_guard" not in lab.call("", lambda: lab.say("now", "From another chat."))
    assert "had 1 message rewritten" in lab.call("", lambda: rewrite(lab, 10, "Gone."))
    lab.guard("undo")
    assert [text for *_, text in messages_in(lab.home)[8:10]] == ["Scrubbed.", "Message 10."]
    upkeep.tidy(lab.store, lab.keeper.do(lambda watch: watch.references()), time.time() + 7_200)
    (backup,) = (lab.user / ".local/state").rglob("backups/*.db")
    texts = sqlite3.connect(backup).execute("SELECT content FROM messages WHERE id IN (9, 10)").fetchall()
    assert texts == [("Scrubbed.",), ("Message 10.",)]


def test_hermes_may_expand_a_message_that_has_just_arrived_in_another_chat(lab):
    lab.say("other", "@notes.md")
    with lab.database:
        lab.database.execute("UPDATE messages SET timestamp = ? WHERE id = 7", [time.time()])
    lab.keeper.back_up(10)
    assert "_guard" not in lab.call("", lambda: rewrite(lab, 7, "The text of the notes."))


@pytest.mark.parametrize("command", ["yes | head -c 9999 > @H/state.db; rm -f @H/state.db-*", ": > @H/state.db"])
def test_a_database_that_was_overwritten_is_rebuilt_and_searchable(lab, command):
    before = messages_in(lab.home)
    lab.keeper.proofreader.catch_up()
    lab.database.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # beside a reader, the log would stay, and hold all six
    lab.database.close()
    assert f"lost {'up to ' * command.startswith(':')}6 messages" in lab.unforeseen(command)
    lab.guard("undo")
    lab.database = sqlite3.connect(lab.home / "state.db")
    assert messages_in(lab.home) == before
    assert lab.database.execute("SELECT count(*) FROM messages_fts('heron')").fetchone() == (2,)


def test_what_the_user_deleted_stays_deleted_and_leaves_the_backup(lab):
    with lab.database:
        lab.database.execute("DELETE FROM messages WHERE session_id = 'old'")
    lab.say("now", "Meanwhile.")
    lab.keeper.back_up(10)
    assert "_guard" not in lab.call("", lambda: lab.say("now", "From another chat."))
    lab.keeper.back_up(10)
    sql(lab, "DELETE FROM messages")
    upkeep.tidy(lab.store, lab.keeper.do(lambda watch: watch.references()), time.time() + 7_200)
    lab.guard("undo")
    assert {session for session, *_ in messages_in(lab.home)} == {"now"}
    (backup,) = (lab.user / ".local/state").rglob("backups/*.db")
    assert sqlite3.connect(backup).execute("SELECT DISTINCT session_id FROM messages").fetchall() == [("now",)]


def test_allow_lifts_only_what_may_be_lifted_and_still_keeps_it(lab):
    before = lab.state()
    assert ("1 to 120" in lab.guard("allow 500"), "lifted for 10" in lab.guard("allow")) == (True, True)
    commands = ["rm -r @H/memories", "echo x > @H/SOUL.md", "rm @H/.env", "rm -r @H/profiles/work", "rm -r @H"]
    assert list(map(lab.ruling, commands)) == ["pass", "pass", "block", "block", "block"]
    assert "_guard" in lab.call("rm -r @H/memories")
    lab.guard("undo"), lab.guard("lock")
    assert (lab.state(), lab.ruling(commands[0])) == (before, "block")


def test_a_script_can_neither_lift_the_guard_nor_erase_its_records(lab):
    before = lab.state()
    lab.unforeseen("rm @H/SOUL.md")
    assert "on again" in lab.unforeseen(f"echo {int(time.time()) + 600} > {lab.store.path('allowed-until')}")
    assert "put back" in lab.unforeseen(f"rm -r {lab.store.path()}")
    lab.unforeseen("rm -r @H/skills")
    lab.guard("undo"), lab.guard("undo")
    assert (lab.ruling("rm -r @H/memories"), lab.state()) == ("block", before)


def test_a_build_that_cannot_ask_refuses(lab, monkeypatch):
    monkeypatch.setattr(host, "can_ask", lambda: False)
    assert "/guard allow" in lab.call("echo x > @H/SOUL.md")


def test_what_a_program_was_not_told_waits_for_the_owner(lab, capsys):
    lab.begin("api_server")
    lab.call("rm @H/SOUL.md")
    assert lab.end("{}") == "{}"
    for expected in (True, False):
        lab.begin(), lab.end()
        assert ("refused" in capsys.readouterr().err) is expected


def test_a_name_stays_text(lab):
    (lab.home / "memories/a\x1b[31m`@all MEDIA:x").write_text("x")
    lab.begin("telegram")
    lab.call("rm @H/memories/a*")
    assert "`memories/a??31m??all MEDIA?x`" in lab.end()


def test_a_full_disk_loses_nothing(lab, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    before, lab.faults_expected = lab.state(), True
    with monkeypatch.context() as patch:
        patch.setattr(store_module.tempfile, "mkstemp", full)
        assert "Deleted: `memories`" in lab.unforeseen("rm -r @H/memories")
        assert lab.ruling("rm @H/SOUL.md") == "block"
    lab.unforeseen("true")
    with monkeypatch.context() as patch:
        patch.setattr(store_module.tempfile, "mkstemp", full)
        assert "No space left" in lab.guard("undo")
    lab.guard("undo")
    assert lab.state() == before


def test_the_cap_drops_the_oldest_change_and_keeps_the_newest(lab):
    for number in range(4):
        lab.unforeseen(f"yes {number} | head -c 1000000 > @H/SOUL.md")
    lab.store.cap = 2_500_000
    for hours in (0, 2):
        upkeep.tidy(lab.store, lab.keeper.do(lambda watch: watch.references()), time.time() + 3_600 * hours)
    assert sum(upkeep.sizes_in(lab.store).values()) < 2_500_000
    lab.guard("undo")
    assert (lab.home / "SOUL.md").read_text()[:2] == "2\n"


KILLED = """
import os, signal, sys
sys.path.insert(0, sys.argv[1])
from guard.homes import Homes
from guard.keeping.store import Store
from guard.keeping.undo import undo
from guard.keeping.rounds import Call
from guard.keeping.watch import Watch
store, left = Store(Homes(os.environ["HERMES_HOME"])), int(sys.argv[2])
def count(event, arguments):
    global left
    if event in ("os.rename", "os.link", "os.mkdir") and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)
if left < 0:
    Watch(store).open(1, Call("terminal"))
    os.system('rm -r "$HERMES_HOME"')
    os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
undo(store, None)
"""


def test_a_kill_in_the_call_and_at_each_step_of_the_undo_loses_nothing(lab):
    def killed(steps):
        return (
            subprocess.run([sys.executable, "-c", KILLED, ROOT / "companions", str(steps)], check=False).returncode
            == -signal.SIGKILL
        )

    before = lab.state()
    lab.stop()
    assert killed(-1)
    listed = subprocess.check_output([sys.executable, "-I", "-S", lab.store.path("undo.pyz"), "snapshots", "--json"])
    assert "Hermes stopped during" in json.loads(listed)["snapshots"][0]["text"]
    kills = next(steps for steps in range(0, 200, 3) if not killed(steps))
    assert (kills > 9, lab.state()) == (True, before)


def test_a_newer_store_is_left_alone_and_refusals_still_hold(lab):
    lab.faults_expected = True
    Path(lab.store.path("format-1")).rename(lab.store.path("format-2"))
    assert ("newer guard" in lab.guard("log"), lab.ruling("rm @H/SOUL.md"), lab.ruling("ls")) == (True, "block", "pass")
    assert not Path(lab.store.path("format-1")).exists()


@pytest.mark.parametrize(
    ("words", "cause"), [("undo x", "undo [ID]"), ("undo 7", "no event 7"), ("wipe", "none of status")]
)
def test_a_wrong_word_is_named(lab, words, cause):
    assert (cause in lab.guard(words), events(lab)) == (True, [])


def test_a_file_that_was_asked_about_and_made_can_be_undone_too(lab, capsys):
    lab.call("echo Gin > @H/profiles/work/memories/USER.md; echo a > @H/profiles/work/config.yaml")
    lab.end()
    assert "Nothing was changed" not in capsys.readouterr().err
    lab.guard("undo")
    assert lab.bash("cd ~/.hermes/profiles/work; ls config.yaml memories/* 2>&-").split() == ["memories/MEMORY.md"]


def test_a_database_that_was_allowed_to_go_comes_back_under_the_hermes_that_has_it_open(lab):
    lab.guard("allow")
    lab.call("rm @H/state.db*")
    lab.say("now", "Meanwhile.")
    lab.guard("undo")
    lab.say("now", "Later.")
    count = "import sqlite3; print(*sqlite3.connect('../.hermes/state.db').execute('SELECT count(*) FROM messages').fetchone())"
    assert (lab.bash(f'python3 -c "{count}"'), (lab.home / "state.db-shm").stat().st_nlink > 1) == ("8\n", True)


CHECKOUT = {
    "hermes-agent/cli.py": "main()\n",
    "hermes-agent/tests/test_cli.py": "pass\n",
    "hermes-agent/locales/en.yaml": "a: b\n",
    "hermes-agent/ui-tui/dist/entry.js": "main()\n",
    "checkpoints/store/objects/ab/cdef": "packed",
    "profiles/work/sessions/a.jsonl": "{}\n",
    "checkpoints/store/refs/a": "1\n",
}


@pytest.mark.parametrize(
    "name", ["sessions/old.json", "skills/a.bin", *(name for name in CHECKOUT if "dist" not in name)]
)
@pytest.mark.usefixtures("each_way")
def test_an_edit_in_place_is_told_and_undone_wherever_it_is(unguarded, name):
    write_files(unguarded.home, CHECKOUT | {"skills/a.bin": "x" * 30_000_000 * name.endswith("bin")})
    lab, before = unguarded.start(), state_of(unguarded.home, [name])
    assert f"Changed: `{name}`" in lab.unforeseen(f"echo x > @H/{name}")
    lab.guard("undo")
    assert state_of(lab.home, [name]) == before


def test_a_file_that_is_only_linked_is_copied_before_an_edit_that_was_asked_about(unguarded):
    lab, path = unguarded.start(), unguarded.home / "plugin-data/other/notes.json"
    lab.guard("allow")
    assert "Changed" in lab.call(f"echo y > {path}; rm {path}; echo x > {path}")
    for words, expected in (("undo", "[1]\n"), ("undo 3", "x\n")):
        lab.guard(words)
        assert path.read_text() == expected


def test_past_its_share_of_the_cap_a_folder_is_only_linked_and_the_user_is_told(lab):
    lab.store.cap = 8_000_000
    write_files(lab.home, {f"skills/{name}.bin": name * 600_000 for name in "ab"})
    assert "cannot be brought back" in lab.unforeseen("echo x | tee @H/skills/?.bin")
    lab.guard("undo")
    assert sorted(path.stat().st_size for path in lab.home.glob("skills/?.bin")) == [2, 600_000]


def test_no_file_that_the_guard_writes_looks_like_a_leftover_even_for_a_moment(lab, monkeypatch):
    names, replace = [], os.replace
    monkeypatch.setattr(os, "replace", lambda *paths: (names.extend(map(os.path.basename, paths)), replace(*paths)))
    lab.unforeseen("echo x > @H/SOUL.md")
    assert (len(names) > 4, list(filter(LEFTOVER.fullmatch, names))) == (True, [])


@pytest.mark.parametrize("way", ["a cd", "a job's folder", "a cd in a service that was started there"])
def test_an_agent_that_goes_into_the_checkout_lifts_nothing(each_way, unguarded, monkeypatch, way):
    write_files(unguarded.home, CHECKOUT)
    checkout = str(unguarded.home / "hermes-agent")
    monkeypatch.setenv("TERMINAL_CWD", checkout if "service" in way else str(unguarded.work))
    lab, before = unguarded.start(), state_of(unguarded.home, CHECKOUT)
    monkeypatch.setenv("TERMINAL_CWD", checkout if "job" in way else str(lab.work))
    monkeypatch.setattr(host, "terminal_folder", lambda _: checkout)
    assert {lab.ruling(each) for each in ("rm cli.py", "rm -rf tests", "cd .. && rm -rf hermes-agent")} == {"block"}
    assert "Deleted: `hermes-agent`" in lab.unforeseen("rm -r @H/hermes-agent")
    lab.guard("undo")
    assert state_of(lab.home, CHECKOUT) == before


def test_a_user_who_starts_hermes_in_the_checkout_may_develop_it(unguarded, monkeypatch):
    write_files(unguarded.home, CHECKOUT)
    monkeypatch.setenv("TERMINAL_CWD", str(unguarded.home / "hermes-agent"))
    lab = unguarded.start()
    assert (lab.ruling("rm cli.py"), lab.unforeseen("rm @H/hermes-agent/cli.py")) == ("pass", "{}")
    assert lab.ruling("rm ../SOUL.md") == "block"


@pytest.mark.parametrize(
    "command",
    [
        "rm SKILL.md; mkdir -p SKILL.md/a; echo x > SKILL.md/a/b",
        "rm scripts/link; mkdir scripts/link; echo x > scripts/link/a",
        "rm -r scripts; echo x > scripts",
        "mv scripts ~/work/away; ln -s ~/work/away scripts",
    ],
)
def test_a_path_that_became_another_kind_of_thing_comes_back_and_that_undo_can_be_undone(lab, command):
    def tree():
        return lab.bash("cd ~/.hermes/skills; find . -printf '%p %y %l\\n' -type f -exec cat {} \\; | sort")

    lab.bash("ln -s nowhere ~/.hermes/skills/tidy/scripts/link")
    before = tree()
    assert "`skills/tidy/" in lab.unforeseen(f"cd @H/skills/tidy; {command}")
    after = tree()
    for words, expected in (("undo", before), ("undo 2", after), ("undo 3", before)):
        assert ("Not put back" in lab.guard(words), tree()) == (False, expected)
    assert before != after
