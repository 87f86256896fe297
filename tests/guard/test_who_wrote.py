"""Where the guard can know who wrote, it does not go by the form of an edit or by the words of a command."""

import sqlite3
import subprocess
import sys
import time
import weakref

import pytest

from guard.keeping import identity, late_saves, own_writes, upkeep, versions
from guard.keeping.conversations import authorship, census, residents
from guard.keeping.journal import Journal
from guard.keeping.watch import Watch
from guard_lab import SessionDB, by_a_stranger, messages_in, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux sends notifications")
FILLED = """
ALTER TABLE sessions ADD COLUMN end_reason;
CREATE TABLE state_meta (key PRIMARY KEY, value);
CREATE TABLE session_model_usage (session_id, model, cost REAL, PRIMARY KEY (session_id, model));
INSERT INTO state_meta VALUES ('goal:old', 'Count herons.'), ('goal:now', 'Tidy.'), ('a', 1), ('b', 2);
INSERT INTO session_model_usage VALUES ('old', 'one', 0.1 + 0.2), ('now', 'one', 1);
"""
LIKE_HERMESS = [
    "UPDATE sessions SET ended_at = unixepoch(), end_reason = 'cli_close' WHERE id = 'old'",
    "UPDATE sessions SET input_tokens = 20, title = 'New', system_prompt = 'New.' WHERE id = 'old'",
    "UPDATE sessions SET rewind_count = 1 WHERE id = 'old'; UPDATE messages SET active = 0 WHERE id = 3",
    "DELETE FROM state_meta WHERE key = 'goal:old'",
    "UPDATE state_meta SET value = 'Other.' WHERE key = 'goal:now'",
    "REPLACE INTO session_model_usage VALUES ('old', 'one', 0)",
    "UPDATE state_meta SET key = 'c' WHERE key = 'a'; DELETE FROM messages WHERE id = 1",
]


@pytest.fixture(params=["small", "large", "without a log"])
def lab(unguarded, monkeypatch, request):
    monkeypatch.setattr(census, "QUICKLY_READ_BYTES", 10**9 * (request.param == "small"))
    unguarded.database.executescript(FILLED + "PRAGMA journal_mode = DELETE" * (request.param == "without a log"))
    unguarded.writer = SessionDB(unguarded.database)
    monkeypatch.setattr(residents, "_writers", weakref.WeakSet([unguarded.writer]))
    return unguarded.start()


def rows_in(lab):
    tables = ("sessions", "messages", "state_meta", "session_model_usage")
    return [lab.database.execute(f"SELECT * FROM {each} ORDER BY 1").fetchall() for each in tables]


@pytest.mark.parametrize("statements", LIKE_HERMESS)
def test_while_no_hermes_writes_an_edit_of_hermess_form_is_told_and_undone(lab, statements):
    lab.database.executescript("UPDATE session_model_usage SET cost = 2 WHERE session_id = 'now'")  # before the call
    before = rows_in(lab)
    assert "_guard" in lab.call("", lambda: by_a_stranger(lab, statements))
    after = rows_in(lab)
    for words, expected in (("undo", before), ("undo 2", after), ("undo 3", before)):
        lab.guard(words)
        assert rows_in(lab) == expected


@pytest.mark.parametrize("statements", ["SELECT 1", "VACUUM", "INSERT INTO state_meta VALUES ('new', 1)"])
def test_a_stranger_that_harms_nothing_is_not_blamed_for_what_hermes_did_in_the_call_before(lab, statements):
    lab.call("", lambda: lab.database.executescript(";".join(LIKE_HERMESS[:-1])))
    lab.call("", lambda: by_a_stranger(lab, statements)), lab.end()
    assert Journal(lab.store).ids() == []


def test_what_this_hermes_writes_while_a_stranger_reads_raises_no_alarm(lab):
    for each in LIKE_HERMESS[:-1]:
        lab.call("", lambda each=each: (by_a_stranger(lab, "SELECT 1"), lab.database.executescript(each)))
    lab.end()
    assert Journal(lab.store).ids() == []


def in_turns(lab, *actions):
    """With a reading after each, as the guard's own thread takes them."""
    for each in actions:
        each(), lab.keeper.watch.read_along()


@pytest.mark.parametrize("statements", LIKE_HERMESS)
def test_between_two_writes_of_hermess_such_an_edit_is_told_and_only_it_is_undone(lab, statements):
    def hermes(title):
        lab.writer.write(
            f"UPDATE sessions SET title = '{title}', input_tokens = input_tokens + 1 WHERE id = 'other';"
            f"UPDATE state_meta SET value = '{title}' WHERE key = 'b'; UPDATE messages SET active = 0 WHERE id = 7"
        )

    lab.say("other", "Hello."), lab.keeper.back_up(10), hermes("Second")
    expected = rows_in(lab)
    lab.database.executescript(
        "UPDATE sessions SET input_tokens = -1 WHERE id = 'other'; UPDATE messages SET active = 1"
    )
    actions = (lambda: hermes("First"), lambda: by_a_stranger(lab, statements), lambda: hermes("Second"))
    assert "_guard" in lab.call("", lambda: in_turns(lab, *actions))
    assert ("Undid 1" in lab.guard("undo"), rows_in(lab)) == (True, expected)


@pytest.mark.parametrize(
    "statements",
    [
        "UPDATE sessions SET input_tokens = 0 WHERE id = 'old'",
        "UPDATE sessions SET title = 'Other' WHERE id = 'old'",
        "UPDATE messages SET active = 0 WHERE id = 3",
        *LIKE_HERMESS[3:5],
    ],
)
@pytest.mark.parametrize("committer", ["a stranger", "Hermes"])
def test_in_the_same_instant_as_hermess_write_a_lost_value_is_told_if_another_committed(
    lab, statements, committer, monkeypatch
):
    monkeypatch.setattr(lab.keeper.watch, "read_along", lambda: None)
    lab.database.executescript("UPDATE sessions SET input_tokens = 9, title = 'Herons' WHERE id = 'old'")
    before, its, own = rows_in(lab), *(statements, "SELECT 1")[:: 1 if committer == "a stranger" else -1]
    goes_on = "UPDATE sessions SET input_tokens = 5 WHERE id = 'now'; UPDATE session_model_usage SET cost = 7"
    told = lab.call(
        "", lambda: (by_a_stranger(lab, its), lab.say("old", "On."), lab.database.executescript(f"{own}; {goes_on}"))
    )
    assert ("_guard" in told) is (committer == "a stranger")
    if "_guard" in told:
        lab.guard("undo")
        sessions, messages, meta, usage = rows_in(lab)
        assert (sessions[1], messages[:-1], meta) == (before[0][1], *before[1:3])
        assert (sessions[0][7], {each[2] for each in usage}) == (5, {7})


@pytest.mark.parametrize("tidying", ["VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"])
def test_upkeep_in_the_same_instant_is_not_blamed_for_hermess_edits(lab, monkeypatch, tidying):
    monkeypatch.setattr(lab.keeper.watch, "read_along", lambda: None)
    assert lab.call("", lambda: (by_a_stranger(lab, tidying), lab.writer.write(";".join(LIKE_HERMESS[:-1])))) == "{}"


def test_without_a_log_no_reading_comes_between_commits_that_it_could_make_fail(unguarded, monkeypatch):
    unguarded.database.executescript("PRAGMA journal_mode = DELETE")
    lab, steps = unguarded.start(), []
    read_along = lab.keeper.watch.read_along
    monkeypatch.setattr(lab.keeper.watch, "read_along", lambda: None)
    monkeypatch.setattr(authorship.Trail, "_read", lambda _: steps.append("read"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    def script():
        for each in ("CREATE TABLE a (a)", "INSERT INTO a VALUES (zeroblob(9999))", "", "COMMIT", ""):
            print(each, file=held.stdin, flush=True), held.stdout.readline()
            steps.append(each[:6]), read_along()

    with subprocess.Popen(
        [sys.executable, "-c", RESIDENT.replace("executescript", "execute"), lab.home / "state.db"], **pipes
    ) as held:
        lab.call("", script)
    assert steps[:6] == ["CREATE", "INSERT", "", "COMMIT", "", "read"]


def test_the_model_learns_with_the_result_of_an_edit_by_a_plugins_tool_beside_a_new_message(lab):
    tool = {"__name__": "hermes_plugins.theirs", "sqlite3": sqlite3, "path": lab.home / "state.db"}
    exec("kept_open = sqlite3.connect(path, isolation_level=None)", tool)
    edit = "UPDATE messages SET tool_name = 'x' WHERE id = 2"
    told = lab.call("", lambda: (tool["kept_open"].execute(edit), lab.say("other", "Meanwhile.")))
    assert ("1 message rewritten" in told, tool["kept_open"].close()) == (True, None)


RESIDENT = "import sqlite3, sys\nc = sqlite3.connect(sys.argv[1])\nfor line in sys.stdin: c.executescript(line); print(flush=True)"


@pytest.mark.parametrize("writes", [True, False])
def test_another_hermes_excuses_such_an_edit_only_if_it_wrote(lab, writes):
    def order(statements):
        print(statements, file=other.stdin, flush=True), other.stdout.readline()

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", RESIDENT, lab.home / "state.db"], **pipes) as other:
        order("SELECT 1"), write_files(lab.user, {lab.store.path("residents", str(identity.of(other.pid))): ""})
        its, strangers = (LIKE_HERMESS[0], "SELECT 1")[:: 1 if writes else -1]
        assert ("_guard" in lab.call("", lambda: (order(its), by_a_stranger(lab, strangers)))) is not writes


def test_the_model_learns_with_the_result_of_a_strangers_edit_beside_a_new_message(lab):
    edit = "UPDATE messages SET tool_name = 'x' WHERE id = 2"
    assert "1 message rewritten" in lab.call("", lambda: (by_a_stranger(lab, edit), lab.say("other", "Meanwhile.")))


def as_hermes(script):
    """With both logs open, as each of its commands has."""
    return f"(cd @H; exec 8>>logs/agent.log 9>>logs/errors.log; {script}); "


@pytest.mark.parametrize(
    "script",
    [
        "cp config.yaml .new; echo 'a: 1' >> .new; mv .new config.yaml",
        "rm -r skills/tidy",
        "rm -r profiles/work",
        "python3 -c \"import sqlite3; sqlite3.connect('state.db').executescript('DELETE FROM messages WHERE id < 4')\"",
    ],
)
def test_a_command_of_hermess_that_no_reader_sees_is_kept_quietly_and_the_rest_is_told(lab, script):
    before = lab.state()
    told = lab.unforeseen(as_hermes(script) + "rm @H/SOUL.md")
    assert "own files. Deleted: `SOUL.md`. Tell" in told
    lab.guard("undo")
    assert (lab.state() != before, "Not put back" in lab.guard("undo 1"), lab.state()) == (True, False, before)


@pytest.mark.parametrize(
    "command",
    [
        as_hermes("echo a > SOUL.md") + "echo b > @H/SOUL.md",
        as_hermes("echo a > SOUL.md") + "chmod 666 @H/SOUL.md",
        as_hermes("sed -i s/offcuts-guard// config.yaml"),
        "(cd @H; exec 8<logs/agent.log 9<logs/errors.log; rm SOUL.md)",
        "(cd @H; exec 8>>logs/agent.log; rm SOUL.md)",
        ": > @H/logs/agent.log; : > @H/logs/errors.log; rm @H/SOUL.md",
    ],
)
def test_nothing_else_passes_for_one(lab, command):
    write_files(lab.home, {"logs/agent.log": "", "logs/errors.log": ""})
    assert "_guard" in lab.unforeseen(command)


@pytest.fixture
def with_a_guarded_profile(lab):
    lab.bash("cd ~/.hermes; cp config.yaml profiles/work; cp -r skills profiles/work")
    lab.call("true"), time.sleep(0.03), lab.call("true")
    return lab


@pytest.mark.parametrize(("script", "left"), [("mv profiles/work profiles/job", ["job"]), ("rm -r profiles/work", [])])
def test_a_profile_that_a_hidden_command_renames_or_deletes_is_not_brought_back(with_a_guarded_profile, script, left):
    lab = with_a_guarded_profile
    assert "_guard" not in lab.unforeseen(as_hermes(script))
    assert [each.name for each in (lab.home / "profiles").iterdir()] == left
    assert (lab.guard("snapshots") == "There are none.") is bool(left)


@pytest.mark.parametrize("order", ["rm @H/profiles/work/{0}; {1}", "{1} rm @H/profiles/job/{0}"])
@pytest.mark.parametrize("name", [".env", "memories/MEMORY.md"])
def test_damage_beside_such_a_rename_is_undone_under_the_new_name(with_a_guarded_profile, order, name):
    lab = with_a_guarded_profile
    text = (lab.home / "profiles/work" / name).read_text()
    told = lab.unforeseen(order.format(name, as_hermes("mv profiles/work profiles/job")))
    assert (f"own files. Deleted: `profiles/job/{name}`. Tell" in told, "Undid" in lab.guard("undo")) == (True, True)
    assert ((lab.home / "profiles/job" / name).read_text(), (lab.home / "profiles/work").exists()) == (text, False)


def test_nor_does_a_hermes_that_may_be_running_an_agent(lab):
    def start_one():
        own_writes.mark(lab.store, str(lab.home) + own_writes.STARTED)
        lab.bash(as_hermes("rm SOUL.md").replace("@H", str(lab.home)))

    time.sleep(0.01)
    assert "Deleted: `SOUL.md`" in lab.call("", start_one)


OLD_GOES = "; ".join(
    f"DELETE FROM {table} WHERE {column} = 'old'"
    for table, column in (("messages", "session_id"), ("session_model_usage", "session_id"), ("sessions", "id"))
)


def around_a_command(lab, *statements):
    """Another program's, the command's, and that program's again."""

    def step(at, sql):
        script = f'sqlite3 @H/state.db "{sql or "SELECT count(*) FROM messages"}"'
        lab.keeper.do(Watch.keep_up_in_a_call), lab.keeper.watch.read_along()
        lab.bash((as_hermes(script) if at == 1 else script).replace("@H", str(lab.home)))
        lab.keeper.watch.read_along(), lab.keeper.watch.read_along(), lab.keeper.do(Watch.keep_up_in_a_call)
        time.sleep(0.3)

    return lab.call("", lambda: [step(*each) for each in enumerate(statements)])


@pytest.mark.parametrize("when", range(3))
def test_a_conversation_that_goes_is_known_by_its_time_if_others_had_the_database_open_too(lab, when):
    before = rows_in(lab)
    told = around_a_command(lab, *(OLD_GOES * (each == when) for each in range(3)))
    assert ("_guard" in told, "Undid" in lab.guard("undo 1"), rows_in(lab)) == (when != 1, True, before)


def test_an_undo_of_damage_beside_such_a_command_leaves_its_conversation_deleted(lab):
    others = [[row for row in table if "old" not in row] for table in rows_in(lab)]
    assert "lost 1 message. Tell" in around_a_command(lab, "DELETE FROM messages WHERE id = 5", OLD_GOES, "")
    assert ("Undid" in lab.guard("undo"), rows_in(lab)) == (True, others)


def test_the_database_is_not_read_as_a_saved_file_since_that_would_drop_hermess_locks(lab, monkeypatch):
    copied = []
    monkeypatch.setattr(late_saves, "copy_of", lambda path, _: copied.append(path))
    around_a_command(lab, "", OLD_GOES, "")
    assert (copied, versions.saves_of(lab.store, str(lab.home / "state.db"), 0)) == ([], [])


def test_nor_what_a_pipe_does_while_a_command_that_only_lists_is_running(lab):
    meanwhile = as_hermes("""perl -e 'unlink "skills/tidy/SKILL.md"'""")
    assert "Deleted: `skills/tidy/SKILL.md`" in lab.call(f"{meanwhile} hermes skills list")


def test_a_conversation_that_the_user_deletes_in_hermes_during_a_command_is_kept_quietly(lab, monkeypatch):
    before = rows_in(lab)
    monkeypatch.setattr(lab, "bash", lambda _: lab.database.executescript("DELETE FROM messages WHERE id < 4"))
    assert ("_guard" in lab.call("npm test"), "Undid" in lab.guard("undo 1"), rows_in(lab)) == (False, True, before)


def test_but_not_one_that_a_helper_deletes_which_keeps_the_database_open(lab, monkeypatch):
    def delete(*_):
        print("DELETE FROM messages WHERE id < 4", file=kernel.stdin, flush=True), kernel.stdout.readline()
        return lab.say("other", "Meanwhile.") or "{}"

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", RESIDENT, lab.home / "state.db"], **pipes) as kernel:
        monkeypatch.setattr(lab, "execute", delete)
        assert "lost 3 messages" in lab.call("execute_code: import tidy")


def test_many_rows_that_go_to_a_stranger_are_told_whoever_else_wrote(lab):
    many = "DELETE FROM state_meta WHERE key != 'a'"
    assert "lost rows of `state_meta`" in lab.call("", lambda: (by_a_stranger(lab, many), lab.say("other", "Hello.")))


def test_a_conversation_that_the_user_deletes_in_the_dashboard_is_kept_quietly(lab):
    route = {"__name__": "hermes_cli.web_server", "sqlite3": sqlite3, "path": lab.home / "state.db"}
    exec(
        "def delete_session(): sqlite3.connect(path).close()\ndef list_sessions(): sqlite3.connect(path).close()", route
    )
    delete = "DELETE FROM messages WHERE session_id = '{0}'; DELETE FROM sessions WHERE id = '{0}'".format
    assert "_guard" in lab.call("", lambda: (route["list_sessions"](), by_a_stranger(lab, delete("now"))))
    assert lab.call("", lambda: (route["delete_session"](), by_a_stranger(lab, delete("old")))) == "{}"


def test_a_commit_of_hermess_that_became_visible_late_is_not_blamed_on_a_stranger(lab, monkeypatch):
    stamp = census.stamp_of
    monkeypatch.setattr(census, "stamp_of", lambda _: "as it is once the frames are written")
    lab.unforeseen("true"), lab.database.executescript("UPDATE session_model_usage SET cost = 2")
    assert lab.call("", lambda: (monkeypatch.setattr(census, "stamp_of", stamp), by_a_stranger(lab, "VACUUM"))) == "{}"


@pytest.mark.parametrize("command", ["rm state.db-wal", "rm state.db*", "cp state.db new; mv new state.db"])
def test_no_reading_opens_a_database_that_has_lost_its_log_or_its_file(unguarded, monkeypatch, command):
    lab, steps = unguarded.start(), []
    monkeypatch.setattr(authorship.Trail, "_read", lambda _: steps.append("read"))
    lab.call("", lambda: in_turns(lab, lambda: lab.bash(f"cd ~/.hermes; {command}"), lambda: steps.append("end")))
    assert steps[0] == "end"


def test_where_nothing_says_who_wrote_a_lost_value_is_kept_quietly(lab, monkeypatch):
    monkeypatch.setattr(lab.keeper.watch, "read_along", lambda: None)
    lab.database.executescript("UPDATE sessions SET title = 'Herons' WHERE id = 'old'")
    before = rows_in(lab)

    def meanwhile():
        sqlite3.connect(lab.home / "state.db").close()  # as Hermes does for one task
        by_a_stranger(lab, f"UPDATE sessions SET title = 'Other' WHERE id = 'old'; {LIKE_HERMESS[3]}")
        lab.say("old", "On.")

    assert (lab.call("", meanwhile), "Undid 1" in lab.guard("undo 1")) == ("{}", True)
    assert rows_in(lab)[::2] == before[::2]


ADD = "INSERT INTO messages (session_id, role, content) VALUES ('old', 'user', '{}');".format
REWRITE = f"BEGIN; DELETE FROM messages WHERE session_id = 'old'; {ADD('A heron.')} {{}} COMMIT".format


def by_turns_with_a_stranger(lab, *steps):
    def call():
        for at, statements in enumerate(steps):
            by_a_stranger(lab, statements) if at % 2 else lab.writer.write(statements)
            lab.keeper.watch.read_along(), lab.keeper.watch.read_along()

    return lab.call("", call)


def test_a_message_that_goes_before_the_backup_has_it_is_counted(lab, monkeypatch):
    monkeypatch.setattr(upkeep, "back_up", lambda _: None)
    assert "beyond recovery: 1 message." in by_turns_with_a_stranger(
        lab, ADD("An egret."), "DELETE FROM messages WHERE id = 7"
    )


def test_so_is_one_whose_number_is_used_again(lab):
    forget = "DELETE FROM messages WHERE id = 7; UPDATE sqlite_sequence SET seq = 6"
    assert "lost 1 message." in by_turns_with_a_stranger(lab, ADD("An egret."), forget, ADD("An ibis."))


def test_a_message_that_comes_during_a_call_is_backed_up_at_once(lab):
    def call():
        lab.keeper._backed_up.clear(), lab.writer.write(ADD("An egret.")), lab.keeper._backed_up.wait(30)
        by_a_stranger(lab, "DELETE FROM messages WHERE id = 7")

    assert ("lost 1 message." in lab.call("", call), "Undid" in lab.guard("undo")) == (True, True)
    assert messages_in(lab.home)[-1] == ("old", "user", "An egret.")


def test_a_later_rewrite_hides_no_loss_in_the_middle(lab):
    before = messages_in(lab.home)
    assert "lost 1 message." in by_turns_with_a_stranger(
        lab, "", "DELETE FROM messages WHERE id = 2", REWRITE(ADD("A stork."))
    )
    lab.guard("undo")
    assert sorted(messages_in(lab.home), key=lambda each: each[0] == "now") == before


@pytest.mark.parametrize(
    "steps", [[REWRITE(""), "VACUUM"], [ADD("An egret."), REWRITE("")], [ADD("A."), "", REWRITE("")]]
)
def test_a_rewrite_is_no_loss_whichever_hermes_does_it(lab, steps, monkeypatch):
    monkeypatch.setattr(residents, "others", lambda _: {residents.IN_ANOTHER_CONTAINER: None})
    assert by_turns_with_a_stranger(lab, *steps) == "{}"


@pytest.mark.parametrize("hermess", ["", ADD("An egret.")])
def test_a_page_that_no_comparison_reads_is_found_spoilt(lab, hermess):
    def spoil():
        lab.bash(f"dd if=/dev/zero of=../.hermes/state.db bs=4096 seek={page - 1} count=1 conv=notrunc")

    lab.writer.write("CREATE TABLE theirs (a); PRAGMA wal_checkpoint(TRUNCATE)")
    ((page,),) = lab.database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'theirs'")
    told = lab.call("", lambda: in_turns(lab, lambda: lab.writer.write(hermess), spoil))
    assert "The file is damaged" in told


def test_a_rewrite_hides_no_loss_even_where_nothing_says_who_wrote(lab, monkeypatch):
    monkeypatch.setattr(authorship, "_may_have_an_unknown_writer", lambda *_: True)
    steps = ["", "DELETE FROM messages WHERE id = 2", REWRITE(ADD("A stork."))]
    assert "lost 1 message." in by_turns_with_a_stranger(lab, *steps)


def test_the_rewrite_of_a_conversation_that_began_during_the_call_is_no_loss(lab):
    def call():
        lab.say("new", "An egret.", "An ibis."), lab.keeper.back_up(10), by_a_stranger(lab, "SELECT 1 FROM messages")
        lab.writer.write(REWRITE("").replace("'old'", "'new'").replace("A heron.", "An egret.") + ";" + REWRITE(""))

    assert lab.call("", call) == "{}"


def test_a_rewrite_before_the_call_of_which_the_backup_has_not_learnt_is_no_loss(lab, monkeypatch):
    monkeypatch.setattr(upkeep, "back_up", lambda _: None), lab.keeper.back_up(10), lab.writer.write(REWRITE(""))
    assert by_turns_with_a_stranger(lab, REWRITE("").replace("'old'", "'now'"), "SELECT 1 FROM messages") == "{}"


EMPTY = "DELETE FROM messages WHERE id <= 3"
RELOAD = """
BEGIN; CREATE TEMP TABLE kept AS SELECT * FROM messages WHERE session_id = 'old' AND {};
DELETE FROM messages WHERE session_id = 'old';
INSERT INTO messages (session_id, role, content, timestamp) SELECT session_id, role, {}, timestamp FROM kept; COMMIT;
""".format


@pytest.mark.parametrize(
    "script", [RELOAD("id != 2", "content"), RELOAD("id = 1", "content"), RELOAD("id > 1", "content"), RELOAD(1, "'A'")]
)
def test_a_reload_by_the_call_is_told_and_undone_without_its_copies(lab, script):
    before = messages_in(lab.home)
    assert "lost 3 messages." in lab.call("", lambda: by_a_stranger(lab, script))
    after = messages_in(lab.home)
    for words, expected in (("undo", before), ("undo 2", after), ("undo 3", before)):
        lab.guard(words)
        assert messages_in(lab.home) == expected


def test_the_copies_that_an_undo_removed_are_not_the_next_calls_loss(lab, monkeypatch):
    lab.call("", lambda: by_a_stranger(lab, RELOAD(1, "'A'"))), lab.keeper.back_up(10)
    monkeypatch.setattr(upkeep, "back_up", lambda _: None), lab.guard("undo")
    assert "lost 1 message." in lab.call("", lambda: by_a_stranger(lab, "DELETE FROM messages WHERE id = 5"))


def test_the_only_copy_of_a_message_that_was_not_backed_up_stays(lab, monkeypatch):
    monkeypatch.setattr(upkeep, "back_up", lambda _: None), lab.keeper.back_up(10)
    lab.writer.write("INSERT INTO messages (session_id, role, content, timestamp) VALUES ('old', 'user', 'New', 1e30)")
    lab.call("", lambda: by_a_stranger(lab, RELOAD("id != 2", "content"))), lab.guard("undo")
    assert [text for at, _, text in messages_in(lab.home) if at == "old"] == ["A heron.", "A crane.", "A stork.", "New"]


def test_a_reload_of_most_conversations_is_told_even_while_another_hermes_may_write(lab, monkeypatch):
    monkeypatch.setattr(residents, "others", lambda _: {residents.IN_ANOTHER_CONTAINER: None})
    lab.say("third", "A heron.", "A crane."), lab.keeper.back_up(10)
    script = RELOAD("content = 'A heron.'", "content").replace("session_id = 'old'", "1")
    assert "lost 8 messages." in lab.call("", lambda: by_a_stranger(lab, script))


@pytest.mark.parametrize(
    "steps",
    [[EMPTY, ADD("A bird."), ADD("A fish.")], [ADD("A bird."), EMPTY], [RELOAD(1, "'A'"), RELOAD(1, "'B'")]],
    ids=["row by row", "the new ones first", "twice"],
)
def test_so_is_a_reload_in_several_steps(lab, steps):
    def call():
        for each in steps:
            by_a_stranger(lab, each), lab.keeper.watch.read_along(), lab.keeper.watch.read_along()
            lab.keeper.back_up(10)

    before = messages_in(lab.home)
    assert "lost 3 messages." in lab.call("", call)
    assert ("in their place was removed" in lab.guard("undo"), messages_in(lab.home)) == (True, before)
