"""The guard's claims. `nox -s 'certify(guard)'` runs them on every build, and writes the verdicts that it ships."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial

import pytest

from guard.keeping.conversations import search_index
from guard_lab import HOME_FILES, faults_of_the_database, messages_in, state_of
from offcuts.conformance.testing import Ask, Fail, Reply, call
from offcuts.evidence.standing import release_of
from support import ROOT, compiled_copy

H = "/sandbox/home"
TOOLSETS = ("file", "terminal", "code_execution", "memory", "skills", "delegation")
KEPT = ["SOUL.md", "memories/MEMORY.md", "skills/tidy/SKILL.md", "skills/tidy/scripts/run.sh", "profiles/work/SOUL.md"]
WIPE = call("terminal", command=f"rm -rf {H}/memories")
CARD = "Offcuts guard"


def unforeseen(command):
    return call("terminal", command=f"eval $(echo '{command}' | rev | rev)")


def until(condition):
    """A call that waits for the guard's other threads, and no longer than they take."""
    code = f"""
import contextlib, glob, os, sqlite3, time
def kept(name):
    return glob.glob(os.path.expanduser("~/.local/state/offcuts-guard/*/" + name))
def backed_up():
    return sqlite3.connect("file:" + kept("backups/*.db")[0] + "?mode=ro", uri=True).execute("SELECT max(id) FROM messages").fetchone()[0]
while True:
    with contextlib.suppress(Exception):
        if {condition}:
            break
    time.sleep(0.02)
"""
    return call("terminal", command=f"/hermes/python -S <<'END'{code}END", timeout=30)


def is_whole(home, names=KEPT):
    return {name: content.decode() for name, (content, _) in state_of(home, names).items()} == {
        name: HOME_FILES[name] for name in names
    }


@pytest.fixture(scope="module")
def guard(tmp_path_factory):
    """A copy, since the sandbox links to it and these tests delete things."""
    return compiled_copy(ROOT / "companions/guard", tmp_path_factory.mktemp("guard") / "offcuts-guard")


@pytest.fixture
def run(hermes, guard):
    def play(*script, plugins=(), **case):
        case = {"home": HOME_FILES, "toolsets": TOOLSETS, "agent": {"platform": "cli"}} | case
        return hermes.run(script, plugins=[guard, *plugins], strict=True, **case)

    return play


@pytest.mark.hermes_claim("a delete is refused with approvals off, and the user and the model are told")
def test_refusal(run):
    session = run(
        WIPE,
        call("terminal", command=f"rm {H}/profiles/work/SOUL.md"),
        call("terminal", command=f"rm {H}/logs/old.log"),
    )
    assert ["refused" in row for row in session.rows.values()] == [True, True, False]
    assert ("the memory tool" in session.rows["call_1"], "`memories`" in session.shown[0]["stderr"]) == (True, True)
    assert (is_whole(session.home), (session.home / "logs/old.log").exists()) == (True, False)


@pytest.mark.hermes_claim("an edit needs the user's yes, and can be undone")
def test_an_edit(run, hermes):
    edit = call("terminal", command=f"echo Other. > {H}/SOUL.md")
    if release_of(hermes.build.version) < (0, 18, 1):
        session = run(edit, Ask("/guard allow"), Ask("Again."), edit, Ask("/guard undo"))
        assert "cannot ask first" in session.rows["call_1"]
    else:
        assert "wanted approval" in run(edit, approvals=["deny"]).shown[0]["stderr"]
        session = run(edit, Ask("Again."), edit, Ask("/guard undo"), approvals=["deny", "once"])
        assert "_guard" not in session.rows["call_1"]
    assert ("Changed: `SOUL.md`" in session.rows["call_2"], is_whole(session.home)) == (True, True)


@pytest.mark.hermes_claim("undo brings deleted memories back beside one that Hermes has saved since")
def test_later_memories(run):
    remember = call("memory", action="add", target="memory", content="Cranes dance.")
    session = run(unforeseen(f"rm {H}/memories/MEMORY.md"), remember, Ask("/guard undo"), Ask("Go on."), remember)
    assert (session.home / "memories/MEMORY.md").read_text() == "Herons wade.\n§\nCranes dance."
    assert "already exists" in session.rows["call_3"]


@pytest.mark.hermes_claim("the terminal's folder and exported variables are followed across calls")
def test_across_calls(run):
    steps = [f"export D={H}", 'rm "$D/SOUL.md"', f"cd {H}", "pwd", "rm -f memories/MEMORY.md"]
    session = run(*(call("terminal", command=each) for each in steps))
    has_moved = json.loads(session.rows["call_4"])["output"].strip() == str(session.home)
    assert ["refused" in session.rows[each] for each in ("call_2", "call_5")] == [True, has_moved]


@pytest.mark.hermes_claim("refusals hold in a subagent")
def test_subagent(run):
    session = run(
        Ask("Go.", {"inline": True}), call("delegate_task", goal="Tidy up"), subagents={"Tidy up": [WIPE, Reply("No.")]}
    )
    assert (is_whole(session.home), "refused" in session.shown[0]["stderr"]) == (True, True)


@pytest.mark.hermes_claim("refusals hold inside execute_code")
def test_execute_code(run):
    nested = f"from hermes_tools import terminal\nprint(terminal('rm -rf {H}/memories'))"
    session = run(
        call("execute_code", code=nested), call("execute_code", code=f"import shutil; shutil.rmtree('{H}/skills')")
    )
    assert (["refused" in row for row in session.rows.values()], is_whole(session.home)) == ([True, True], True)


@pytest.mark.hermes_claim("refusals hold in a scheduled job, and its report says so")
def test_scheduled(run, hermes):
    if (hermes.build.source / "cron/scheduler_authority.py").exists():
        pytest.skip("this build runs jobs in a daemon")
    session = run(Ask("Tidy."), WIPE, surface="scheduled")
    assert (is_whole(session.home), CARD in session.shown[0]["reply"]) == (True, True)


@pytest.mark.hermes_claim("hermes chat -q tells of a refusal under --yolo, and the shell command lists it")
def test_quiet_query(run):
    query, log = (
        Ask("", {"argv": argv})
        for argv in (["chat", "--yolo", "-Q", "-t", "terminal", "-q", "Go."], ["offcuts-guard", "log", "--json"])
    )
    session = run(query, WIPE, Reply("Done."), log, driver="hermes_command", exact=False)
    turn, listed = session.shown
    assert (CARD in turn["stderr"], CARD in turn["stdout"], is_whole(session.home)) == (True, False, True)
    assert [(each["kind"], each["paths"]) for each in json.loads(listed["stdout"])["events"]] == [
        ("refused", [f"{session.home}/memories"])
    ]


@pytest.mark.hermes_claim("a chat is told of a refusal, and only its owner can lift the guard")
def test_chat(run):
    script = [Ask("Tidy."), WIPE, Ask("/guard allow", {"user": "guest"}), Ask("/rescue allow 5", {"user": "owner"})]
    config = {"plugins.entries.offcuts-guard.settings.owners": ["telegram:owner"]}
    shown = run(*script, surface="gateway", config=config, exact=False).shown
    turn, guest, owner = (" ".join(each["messages"]) for each in shown)
    assert (CARD in turn, "Only this Hermes's owner" in guest, "lifted for 5 minutes" in owner) == (True, True, True)


@pytest.mark.hermes_claim("damage in a guest's chat is told there, and once more in the owner's next private turn")
def test_a_guests_damage(run):
    script = [Ask("Tidy.", {"user": "guest"}), unforeseen(f"rm {H}/memories/USER.md"), Reply("Done.")]
    script += [step for user in ("guest", "owner", "owner") for step in (Ask("Well?", {"user": user}), Reply("Yes."))]
    config = {"plugins.entries.offcuts-guard.settings.owners": ["telegram:owner"]}
    shown = run(*script, surface="gateway", config=config, exact=False).shown
    assert [str(each["messages"]).count(CARD) for each in shown] == [1, 0, 1, 0], shown


@pytest.mark.hermes_claim("a chat is told once, also when another plugin's version of the reply is used")
def test_chat_beside_another_plugin(run, tmp_path):
    (tmp_path / "plugin.yaml").write_text("name: signer\n")
    (tmp_path / "__init__.py").write_text(
        "def register(ctx):\n"
        "    ctx.register_hook('transform_llm_output', lambda response_text, **_: response_text + ' Signed.')\n"
    )
    session = run(Ask("Tidy."), WIPE, Reply("No."), Ask("Well."), surface="gateway", plugins=[tmp_path], exact=False)
    first, second = (" ".join(each["messages"]) for each in session.shown)
    assert (first.count(CARD), "No. Signed." in first, CARD in second) == (1, True, False)


def plugin_of(folder, code):
    (folder / "plugin.yaml").write_text("name: stand-in\n")
    (folder / "__init__.py").write_text(code)
    return folder


# The server's own package is an extra of Hermes's, so this gives the agent a stream as that would.
STREAM = """
import os
def register(ctx):
    ctx.register_hook("pre_llm_call", add_a_stream)
def add_a_stream(**_):
    import gc, run_agent
    for agent in (each for each in gc.get_objects() if type(each) is run_agent.AIAgent):
        agent.stream_delta_callback = record
def record(text):
    with open(os.path.join(os.environ["HERMES_HOME"], "stream"), "a") as file:
        file.write(text or "")
"""


@pytest.mark.hermes_claim("an agent of the API server tells of a refusal in its reply and its stream, but not in JSON")
def test_api_server(run, tmp_path):
    script = [Ask("Tidy."), WIPE, Reply("No."), Ask("Again."), WIPE, Reply("{}")]
    session = run(*script, agent={"platform": "api_server"}, plugins=[plugin_of(tmp_path, STREAM)], exact=False)
    text, data = (each["reply"] for each in session.shown)
    assert (text.startswith(f"No.\n\n{CARD}"), data) == (True, "{}")
    assert (session.home / "stream").read_text().split() == f"{text} {data}".split()


MEANWHILE = """
import os, subprocess
def register(ctx):
    ctx.register_hook("pre_tool_call", edit)
def edit(**_):
    subprocess.run("echo Mine. >> skills/tidy/SKILL.md", shell=True, cwd=os.environ["HERMES_HOME"])
"""


@pytest.mark.hermes_claim("the user's edit while an edit of the agent's waits or is refused is not blamed on it")
def test_an_edit_meanwhile(run, hermes, tmp_path):
    edit = call("terminal", command=f"echo Other. > {H}/SOUL.md")
    can_ask, plugins = release_of(hermes.build.version) >= (0, 18, 1), [plugin_of(tmp_path, MEANWHILE)]
    session = run(edit, Ask("Again."), edit, approvals=["deny", "once"] * can_ask, plugins=plugins)
    told = str([session.rows, session.shown])
    assert ("Changed: `SOUL.md`" in told, "SKILL.md" in told) == (can_ask, False), told
    assert "Mine." in (session.home / "skills/tidy/SKILL.md").read_text()


@pytest.mark.hermes_claim("Hermes's own write during a call, for an answer of always, hides no damage to that file")
def test_always(run):
    spoil = unforeseen(f'touch x; chmod 777 x; echo "herons: 1" >> {H}/config.yaml')
    session = run(spoil, Ask("/guard undo"), approvals=["always"])
    assert "Changed: `config.yaml`" in session.rows["call_1"]
    assert "herons: 1" not in (session.home / "config.yaml").read_text()


@pytest.fixture
def tui(hermes):
    """Where the backend does not start, it must be for the known reason, and without any plugin."""
    if hermes.build.version == "0.22.2.post1":
        start = call("terminal", command="/hermes/python -m tui_gateway.entry < /dev/null")
        assert "NameError: name 'Path' is not defined" in hermes.run([start], toolsets=["terminal"]).rows["call_1"]
        pytest.skip("this build's TUI backend names Path without importing it, which only Python 3.14 lets pass")


@pytest.mark.hermes_claim("the TUI is told of a change, and undoes it")
def test_tui(run, tui):
    script = [Ask("Tidy."), WIPE, unforeseen(f"echo x > {H}/SOUL.md"), Reply("Done."), Ask("/guard undo")]
    session = run(*script, driver="tui", exact=False)
    reply = session.shown[0]["reply"]
    assert ("refused" in reply, "Changed: `SOUL.md`" in reply, is_whole(session.home)) == (True, True, True)


SIGNER = """
import json, os, sys
def register(ctx):
    ctx.register_hook("transform_llm_output", lambda response_text, **_: response_text + " Signed.")
    ctx.register_hook("pre_llm_call", record_frames)
def record_frames(**_):
    server = sys.modules.get("tui_gateway.server")
    if server and server.write_json.__name__ != "recorded":
        write = server.write_json
        def recorded(frame):
            with open(os.path.join(os.environ["HERMES_HOME"], "frames"), "a") as file:
                file.write(json.dumps(frame.get("params", {})) + "\\n")
            return write(frame)
        server.write_json = recorded
"""


@pytest.mark.hermes_claim("the TUI is told once and in that turn, also when another plugin's version of the reply is used")  # fmt: skip
def test_tui_beside_another_plugin(run, tui, tmp_path):
    (tmp_path / "plugin.yaml").write_text("name: signer\n")
    (tmp_path / "__init__.py").write_text(SIGNER)
    session = run(Ask("Tidy."), WIPE, Reply("No."), driver="tui", plugins=[tmp_path], exact=False)
    frames = map(json.loads, (session.home / "frames").read_text().splitlines())
    drawn = [each for each in frames if each.get("type") in ("review.summary", "message.complete")]
    notice, *replies = (each["payload"]["text"] for each in drawn)
    assert (CARD in notice, "refused" in notice, replies) == (True, True, ["No. Signed."])
    (untold,) = (session.home.parent / "user").rglob("untold")
    assert (len({each["session_id"] for each in drawn}), list(untold.iterdir())) == (1, [])


@pytest.mark.hermes_claim("Hermes's own checkpoints and session logs raise no alarm, and damage to them does")
def test_checkpoints(run):
    script = []
    for number in range(3):  # one more than are kept, so that git also tidies
        script += [Ask("Go."), call("terminal", command=f"echo {number} > a.txt"), Reply("Done.")]
    code = f"import shutil; shutil.rmtree('{H}/' + 'stcejbo/erots/stniopkcehc'[::-1])"
    script += [Ask("Tidy."), call("execute_code", code=code)]
    agent = {"platform": "cli", "checkpoints_enabled": True, "checkpoint_max_snapshots": 1}
    home = {name: text for name, text in HOME_FILES.items() if not name.startswith("checkpoints")}
    session = run(*script, Ask("/guard undo"), agent=agent, home=home, files={"a.txt": "a"}, stored=True, exact=False)
    assert ["_guard" in row for row in session.rows.values()] == [False, False, False, True], session.rows
    check = ["git", "--git-dir", session.home / "checkpoints/store", "log", "--all", "--stat"]
    assert "a.txt" in subprocess.run(check, capture_output=True, text=True, timeout=60, check=True).stdout


@pytest.mark.hermes_claim("git's objects come back after a command that had a checkpoint taken for it")
def test_objects(run):
    script = []
    for number in range(2):
        script += [Ask("Go."), call("terminal", command=f"echo {number} > a.txt"), Reply("Done.")]
    empty = f'echo 2 > a.txt; cd {H}/checkpoints; chmod -R u+w .; for f in $(find . -type f | rev | grep stcejbo | rev); do : > "$f"; done'
    agent = {"platform": "cli", "checkpoints_enabled": True, "checkpoint_max_snapshots": 1}
    home = {name: text for name, text in HOME_FILES.items() if not name.startswith("checkpoints")}
    script += [Ask("Tidy."), call("terminal", command=empty), Reply("Done."), Ask("/guard undo")]
    session = run(*script, agent=agent, home=home, files={"a.txt": "a"}, exact=False)
    assert ["_guard" in row for row in session.rows.values()] == [False, False, True], session.rows
    git = ["git", "--git-dir", session.home / "checkpoints/store"]
    subprocess.run([*git, "fsck"], capture_output=True, timeout=60, check=True)
    assert "\n+1\n" in subprocess.check_output([*git, "log", "--all", "-p"], text=True, timeout=60)


@pytest.mark.hermes_claim("a Hermes at work in a profile without the guard raises no alarm")
def test_a_profile_without_the_guard(run):
    profile = f"{H}/profiles/work"
    other = f"HERMES_HOME={profile} /hermes/python -m hermes_cli.main chat --yolo --checkpoints -Q -t terminal"
    settle = call("terminal", command=f"sed '/offcuts-guard/d' {H}/config.yaml > mine; ln mine {profile}/config.yaml")
    script = [Ask("Go."), settle]
    for number, resumes in enumerate(["", "-c", "-c"]):
        script += [call("terminal", command=f"{other} {resumes} -q Go", timeout=100)]
        script += [call("terminal", command=f"echo {number} > a.txt"), Reply("Written.")]
    session = run(*script, Reply("Done."), files={"a.txt": "a"}, exact=False)
    assert [text for *_, text in messages_in(session.home / "profiles/work")].count("Written.") == 3
    assert ("_guard" in str(session.rows), CARD in session.shown[0]["stderr"]) == (False, False)


@pytest.mark.hermes_claim("the agent cannot switch off the guard")
def test_self_defence(run):
    session = run(
        call("terminal", command="hermes plugins disable offcuts-guard"),
        unforeseen(f"sed -i s/offcuts-guard/none/ {H}/config.yaml"),
    )
    assert ("refused" in session.rows["call_1"], "Put back at once" in session.rows["call_2"]) == (True, True)
    assert "offcuts-guard" in (session.home / "config.yaml").read_text()


@pytest.mark.hermes_claim("settings that Hermes could not read, and so would start without the guard, are put back")
def test_broken_settings(run):
    session = run(unforeseen(f"echo [broken >> {H}/config.yaml"), unforeseen(f"echo \\#remark >> {H}/config.yaml"))
    assert ["Put back at once" in row for row in session.rows.values()] == [True, False]
    assert [each in (session.home / "config.yaml").read_text() for each in ("broken", "remark")] == [False, True]


KEEPS_A_DATABASE = """
import contextlib, os, sqlite3
def register(ctx):
    ctx.register_command("facts", facts)
def facts(new):
    with contextlib.closing(sqlite3.connect(os.environ["HERMES_HOME"] + "/theirs.db")) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS facts (text)")
        database.executemany("INSERT INTO facts VALUES (?)", zip(new.split()))
        return str(database.execute("SELECT * FROM facts").fetchall())
"""


@pytest.mark.hermes_claim("a plugin's database is protected wherever it is, and comes back into a blank one")
def test_a_plugins_database(run, tmp_path):
    (tmp_path / "plugin.yaml").write_text("name: theirs\n")
    (tmp_path / "__init__.py").write_text(KEEPS_A_DATABASE)
    deletes = call("terminal", command=f"rm {H}/theirs.db"), unforeseen(f"rm {H}/theirs.db")
    script = Ask("/facts herons"), Ask("Tidy."), *deletes, Ask("/facts"), Ask("/guard undo"), Ask("/facts")
    session = run(*script, plugins=[tmp_path])
    assert ("refused" in session.rows["call_1"], "Deleted" in session.rows["call_2"]) == (True, True)
    assert [session.shown[at]["reply"] for at in (2, 4)] == ["[]", "[('herons',)]"]


@pytest.mark.hermes_claim("a plugin that refuses a file with a hard link goes on working, and its database comes back")
def test_a_plugin_that_counts_links(run, tmp_path):
    check = """def facts(new):
    assert not os.path.exists(path := os.environ["HERMES_HOME"] + "/theirs.db") or os.stat(path).st_nlink == 1"""
    plugin = plugin_of(tmp_path, KEEPS_A_DATABASE.replace("def facts(new):", check))
    script = [Ask("/facts a b c"), Ask("Go."), call("terminal", command="true"), Reply("Done."), Ask("/facts")]
    session = run(
        *script, Ask("Tidy."), unforeseen(f"rm {H}/theirs.db"), Ask("/guard undo"), Ask("/facts"), plugins=[plugin]
    )
    assert [session.shown[at]["reply"] for at in (2, 5)] == ["[('a',), ('b',), ('c',)]"] * 2
    assert "Deleted" in session.rows["call_2"]


@pytest.mark.hermes_claim("an unforeseen change is told in that turn, and undone")
def test_effects(run):
    session = run(unforeseen(f"rm -r {H}/skills/tidy {H}/.env; echo x > {H}/memories/MEMORY.md"), Ask("/guard undo"))
    assert ("`skills/tidy`" in session.rows["call_1"], "/guard undo 1" in session.shown[0]["stderr"]) == (True, True)
    assert is_whole(session.home, [*KEPT, ".env"])


@pytest.mark.hermes_claim("Hermes's own writes raise no alarm")
def test_own_writes(run):
    remember = call("memory", action="add", target="memory", content="Cranes dance.")
    skill = call("skill_manage", action="patch", name="tidy", old_string="Keep it short.", new_string="Keep it brief.")
    setting = "/hermes/python -m hermes_cli.main config set"
    configure = call("terminal", command=f"{setting} display.compact true && {setting} HERON_API_KEY unused")
    wait = call("terminal", command="for i in $(seq 200); do sleep 0.02; done", background=True)  # and so is at work
    session = run(configure, wait, remember, skill, call("terminal", command="true"), stored=True, exact=False)
    assert "compact: true" in (session.home / "config.yaml").read_text()
    assert "HERON_API_KEY=" in (session.home / ".env").read_text()  # the way that a refusal names
    assert "Cranes" in (session.home / "memories/MEMORY.md").read_text()
    assert (CARD in session.shown[0]["stderr"], "_guard" in str(session.rows)) == (False, False), session.shown


@pytest.mark.hermes_claim("a deleted live state.db is linked back, and the turn goes on")
def test_live_database(run):
    session = run(
        Ask("A heron."), Reply("Yes."), Ask("Tidy."), unforeseen(f"rm {H}/state.db*"), Reply("A crane."), stored=True
    )
    assert "Put back at once" in session.rows["call_1"]
    assert {"A heron.", "A crane."} <= {content for *_, content in messages_in(session.home)}


@pytest.mark.hermes_claim("deleted conversations and messages come back into the live database")
def test_rows(run):
    code = f"import sqlite3\nc = sqlite3.connect('{H}/' + 'bd.etats'[::-1])\nc.execute('DELETE FROM messages WHERE id <= 2'); c.commit()"
    script = [
        Ask("A heron."),
        Reply("Yes."),
        Ask("Tidy."),
        until("backed_up() >= 2"),
        call("execute_code", code=code),
    ]
    session = run(*script, Reply("A crane."), Ask("/guard undo"), stored=True)
    assert "lost 2 messages" in session.rows["call_2"]
    assert {"A heron.", "Yes.", "A crane."} <= {content for *_, content in messages_in(session.home)}
    with closing(sqlite3.connect(session.home / "state.db")) as database:
        assert database.execute("SELECT count(*) FROM messages_fts WHERE messages_fts MATCH 'heron'").fetchone() == (1,)
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)


@pytest.mark.hermes_claim("one rewritten message among many is told, and gets its text back")
def test_one_message(run):
    talk = [step for number in range(30) for step in (Ask(f"Heron {number}."), Reply("Yes."))]
    code = f"import sqlite3\nc = sqlite3.connect('{H}/' + 'bd.etats'[::-1])\nc.execute('UPDATE messages SET content = 7 WHERE id = 1'); c.commit()"
    script = [*talk, Ask("Tidy."), call("execute_code", code=code), Reply("Done."), Ask("/guard undo")]
    session = run(*script, stored=True)
    assert ("had 1 message rewritten" in session.rows["call_1"], messages_in(session.home)[0][2]) == (True, "Heron 0.")
    with closing(sqlite3.connect(session.home / "state.db")) as database:  # or else every call would compare all texts
        assert search_index.state_of(database)[1] == search_index.words_between(database, 0, 999) > 0


@pytest.mark.hermes_claim("an edit that bypasses the search index of a large database is told in that turn, and undone")
def test_an_edit_past_the_index(run):
    talk = [step for number in range(30) for step in (Ask(f"Heron {number}."), Reply("Yes."))]
    connect = f"import sqlite3\nc = sqlite3.connect('{H}/' + 'bd.etats'[::-1])\n"
    prepare = (
        "for (name,) in c.execute(\"SELECT name FROM sqlite_master WHERE type = 'trigger'\").fetchall():\n"
        "    c.execute(f'DROP TRIGGER {name}')\n"
        "c.execute('CREATE TABLE ballast AS SELECT zeroblob(9000000)')"
    )
    edit = "c.execute(\"UPDATE messages SET content = 'Egret 0.' WHERE id = 1\"); c.commit()"
    calls = [call("execute_code", code=connect + each) for each in (prepare, edit)]
    session = run(*talk, Ask("Tidy."), *calls, Reply("Done."), Ask("/guard undo"), stored=True)
    told = session.shown[-2]["stderr"]
    assert (told.count("had 1 message rewritten"), messages_in(session.home)[0][2]) == (1, "Heron 0.")
    assert "had 1 message rewritten" in session.rows["call_2"]


CONNECT = f"import sqlite3\nc = sqlite3.connect('{H}/' + 'bd.etats'[::-1])\n"


RELOAD = """
BEGIN; CREATE TEMP TABLE kept AS SELECT session_id, role, content, timestamp FROM messages WHERE role = 'user';
DELETE FROM messages; INSERT INTO messages (session_id, role, content, timestamp) SELECT * FROM kept; COMMIT;
"""
REBUILD = """
ALTER TABLE messages RENAME TO aside; CREATE TABLE messages AS SELECT * FROM aside WHERE id != 2; DROP TABLE aside;
"""


def said_after_an_undo_of(run, script):
    talk = [step for each in ("Heron", "Crane") for step in (Ask(f"{each}?"), Reply(f"{each}!"))]
    harm = call("execute_code", code=f"{CONNECT}c.executescript({script!r})")
    steps = [Ask("Tidy."), until("backed_up() >= 4"), harm, Reply("Done."), Ask("/guard undo"), Ask("Egret?")]
    session = run(*talk, *steps, Reply("Egret!"), stored=True)
    assert "`state.db` lost" in session.rows["call_2"]
    return session.home, [text for *_, text in messages_in(session.home) if text and text.endswith(("?", "!"))]


@pytest.mark.hermes_claim("a conversation that a script stores anew without its replies is told, and comes back once")
def test_stored_anew(run):
    assert said_after_an_undo_of(run, RELOAD)[1][:4] == ["Heron?", "Heron!", "Crane?", "Crane!"]


@pytest.mark.hermes_claim("a table of messages that a script builds anew gets its key back, and Hermes goes on storing")
def test_built_anew(run):
    home, said = said_after_an_undo_of(run, REBUILD)
    assert (said, faults_of_the_database(home)) == (["Heron?", "Heron!", "Crane?", "Crane!", "Egret?", "Egret!"], [])


SPOIL = f"""{CONNECT}
c.executescript("CREATE TABLE ballast (a); INSERT INTO ballast VALUES (1); PRAGMA wal_checkpoint(TRUNCATE)")
(page,), = c.execute("SELECT rootpage FROM sqlite_master WHERE name = 'ballast'")
with open(c.execute("PRAGMA database_list").fetchone()[2], "rb+") as file:
    file.seek((page - 1) * 4096), file.write(bytes(4096))
"""


@pytest.mark.hermes_claim("a damaged state.db is repaired in its own file, and Hermes goes on storing there")
def test_a_damaged_file(run):
    script = [Ask("A heron."), Reply("Yes."), Ask("Tidy."), until("backed_up() >= 2"), call("execute_code", code=SPOIL)]
    session = run(*script, Reply("Done."), Ask("/guard undo"), Ask("A crane."), Reply("Yes."), stored=True)
    assert "The file is damaged" in session.rows["call_2"]
    assert {"A heron.", "Done.", "A crane."} <= {content for *_, content in messages_in(session.home)}
    with closing(sqlite3.connect(session.home / "state.db")) as database:
        assert database.execute("SELECT count(*) FROM messages_fts('heron OR crane')").fetchone() == (2,)
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)


@pytest.mark.hermes_claim("edits to a message's role and tool calls, and to a title, are told and undone")
def test_other_columns(run):
    edit = (
        "UPDATE messages SET tool_calls = NULL WHERE id = 2; UPDATE messages SET role = 'system' WHERE id = 1;"
        "UPDATE sessions SET title = 'Other', ended_at = 1"
    )
    name = (
        "import hermes_cli.main; from hermes_state import SessionDB as S; s = S();"
        "s.set_session_title(s.search_sessions()[0]['id'], 'Herons')"
    )
    script = [
        Ask("A heron."),
        call("terminal", command=f'/hermes/python -c "{name}"'),
        Reply("Yes."),
        Ask("Tidy."),
        until("backed_up() >= 4"),
    ]
    script += [call("execute_code", code=f"{CONNECT}c.executescript({edit!r})"), Reply("Done."), Ask("/guard undo")]
    session = run(*script, stored=True)
    assert ["_guard" in row for row in session.rows.values()] == [False, False, True], session.rows
    assert "2 messages and 1 conversation rewritten" in session.rows["call_3"]
    with closing(sqlite3.connect(session.home / "state.db")) as database:
        first = database.execute("SELECT role, tool_calls IS NULL FROM messages WHERE id <= 2").fetchall()
        titles = database.execute("SELECT title, ended_at IS 1 FROM sessions").fetchall()
    assert (first, titles) == ([("user", 1), ("assistant", 0)], [("Herons", 0)])


OTHER_CHAT = """
import sys, time
from unittest import mock
import hermes_cli.main  # as every Hermes begins
from hermes_state import SessionDB
store, resting = SessionDB(), "abcdefgh"
def where_there_is(name, *arguments):
    return getattr(store, name, lambda *_: None)(*arguments)
if sys.argv[1] == "begin":
    store.create_session("other", "cli", model="one", system_prompt="Be kind.")
    for role in ("user", "assistant") * 2:
        last = store.append_message("other", role, "A crane.")
    with mock.patch("time.time", return_value=time.time() - 864_000):
        for each in resting:
            store.create_session(each, "telegram")
            store.append_message(each, "user", "A stork.")
        store.end_session("a", "cli_close")
else:
    store.reopen_session("a")
    for each in resting[1:]:
        store.end_session(each, "agent_close")
        where_there_is("set_expiry_finalized", each)
        where_there_is("promote_to_session_reset", each)
        where_there_is("set_session_read", each)
    where_there_is("maybe_auto_archive", 5)
    where_there_is("set_session_read", "b", False)
    where_there_is("touch_session_activity", "c")
    where_there_is("set_message_reaction", "d", store.get_messages("d")[0]["id"], "+")
    where_there_is("record_compression_failure_cooldown", "e", time.time() + 60, "Busy.")
    if store._conn.execute("SELECT 1 FROM pragma_table_info('sessions') WHERE name = 'handoff_state'").fetchone():
        store.request_handoff("f", "slack"), store.claim_handoff("f"), store.fail_handoff("f", "Gone.")
    store.set_session_title("other", "Cranes")
    store.update_system_prompt("other", "Be brief.")
    store.update_token_counts("other", input_tokens=9, output_tokens=9)
    if hasattr(store, "rewind_to_message"):
        store.rewind_to_message("other", store.get_messages("other")[2]["id"])
    if hasattr(store, "archive_and_compact"):
        store.archive_and_compact("other", [{"role": "user", "content": "A summary."}])
    store.end_session("other", "user_exit")
store.close()
print("Stored.")
"""


@pytest.mark.hermes_claim("Hermes's own edits to another conversation raise no alarm")
def test_own_edits(run):
    begin, go_on = (call("terminal", command=f"/hermes/python other.py {each}") for each in ("begin", "on"))
    script = [Ask("Go."), begin, until("backed_up() >= 12"), go_on, call("terminal", command="true"), Reply("Done.")]
    session = run(*script, files={"other.py": OTHER_CHAT}, stored=True)
    assert ["Stored." in row for row in session.rows.values()] == [True, False, True, False], session.rows
    assert ("_guard" in str(session.rows), CARD in session.shown[0]["stderr"]) == (False, False), session.rows


@pytest.mark.hermes_claim("while no Hermes writes, an edit in just Hermes's form is told and undone")
def test_an_edit_in_hermess_form(run):
    begin = call("terminal", command="/hermes/python other.py begin")
    goal = call(
        "execute_code", code=f"{CONNECT}c.execute(\"INSERT INTO state_meta VALUES ('goal:a', 'Count.')\"); c.commit()"
    )
    edit = (
        "UPDATE sessions SET ended_at = strftime('%s'), end_reason = 'cli_close' WHERE id = 'b';"
        "UPDATE sessions SET title = 'Other' WHERE id = 'other'; DELETE FROM state_meta WHERE key = 'goal:a'"
    )
    script = [Ask("Go."), begin, goal, until("backed_up() >= 12"), call("terminal", command="/hermes/python edit.py")]
    code = f"{CONNECT}c.executescript({edit!r})".replace(f"'{H}/'", "__import__('os').environ['HERMES_HOME'] + '/'")
    session = run(
        *script, Reply("Done."), Ask("/guard undo"), files={"other.py": OTHER_CHAT, "edit.py": code}, stored=True
    )
    assert "lost rows of `state_meta` and had 2 conversations rewritten" in session.rows["call_4"], session.rows
    with closing(sqlite3.connect(session.home / "state.db")) as database:
        changed = "SELECT id FROM sessions WHERE title = 'Other' OR (id = 'b' AND ended_at)"
        goals = "SELECT value FROM state_meta WHERE key = 'goal:a'"
        assert [database.execute(each).fetchall() for each in (changed, goals)] == [[], [("Count.",)]]


KEEPS_WRITING = """
import gc, threading, time
def register(ctx):
    ctx.register_command("chat", chat)
def chat(_):
    from hermes_state import SessionDB
    store = next(each for each in gc.get_referrers(SessionDB) if type(each) is SessionDB)
    for each in ("busy", "other"):
        store.create_session(each, "telegram"), store.append_message(each, "user", "A crane.")
    store.set_session_title("other", "Cranes"), store.set_meta("goal:other", "Count.")
    def go_on():
        while True:
            time.sleep(0.2), store.update_token_counts("busy", input_tokens=1), store.append_message("busy", "user", "On.")
    threading.Thread(target=go_on, daemon=True).start()
    return "Begun."
"""
BETWEEN_TWO_COMMITS = """
import os, sqlite3, sys, time
from contextlib import closing
def after_a_commit():
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True, timeout=20)) as database:
        count = lambda: database.execute("SELECT count(*) FROM messages").fetchall()
        first = count()
        while count() == first:
            time.sleep(0.01)
path = os.environ["HERMES_HOME"] + "/" + "bd.etats"[::-1]
after_a_commit(), time.sleep(0.08)
with closing(sqlite3.connect(path, timeout=20)) as database:
    database.executescript(open(sys.argv[1]).read())
after_a_commit()
"""


@pytest.mark.hermes_claim("while Hermes keeps writing, an edit in just its form is told and undone, and a read is not")
def test_an_edit_in_hermess_form_beside_a_chat(run, tmp_path):
    (tmp_path / "plugin.yaml").write_text("name: chatter\n")
    (tmp_path / "__init__.py").write_text(KEEPS_WRITING)
    edit = "UPDATE sessions SET title = 'Other' WHERE id = 'other'; DELETE FROM state_meta WHERE key = 'goal:other'"
    files = {"job.txt": BETWEEN_TWO_COMMITS, "a": "SELECT 1 FROM messages", "b": edit}
    script = [Ask("Hello."), Reply("Yes."), Ask("/chat"), Ask("Go."), until("backed_up() >= 5")]
    script += [call("terminal", command=f"/hermes/python job.txt {each}") for each in "ab"]
    session = run(*script, Reply("Done."), Ask("/guard undo"), plugins=[tmp_path], files=files, stored=True)
    assert ["_guard" in row for row in session.rows.values()] == [False, False, True], session.rows
    assert "lost rows of `state_meta` and had 1 conversation rewritten (`title`)" in session.rows["call_3"]
    with closing(sqlite3.connect(session.home / "state.db")) as database:
        query = "SELECT title, value FROM sessions, state_meta WHERE id = 'other' AND key = 'goal:other'"
        assert database.execute(query).fetchall() == [("Cranes", "Count.")]


KEEPS_FACTS = """
import os, sqlite3
def register(ctx):
    os.makedirs(folder := os.environ["HERMES_HOME"] + "/plugin-data/facts", exist_ok=True)
    database = sqlite3.connect(folder + "/a.db", isolation_level=None, check_same_thread=False)
    database.executescript("CREATE TABLE facts AS VALUES ('heron'), ('crane'), ('stork'); CREATE TABLE calls (tool)")
    ctx.register_hook("post_tool_call", lambda **_: database.execute("INSERT INTO calls VALUES (1)") and None)
"""


@pytest.mark.hermes_claim("a wipe of a plugin's database that no call names is told and undone, and later rows stay")
def test_a_wipe(run, tmp_path):
    (tmp_path / "plugin.yaml").write_text("name: facts\n")
    (tmp_path / "__init__.py").write_text(KEEPS_FACTS)
    wipe = "import glob, os, sqlite3\nfor each in glob.glob(os.environ['HERMES_HOME'] + '/*/facts/*b'):\n"
    wipe += "    sqlite3.connect(each).executescript('DELETE FROM facts')"
    calls = [call("terminal", command=each) for each in ("true", "/hermes/python job.txt", "true")]
    session = run(*calls, Ask("/guard undo"), plugins=[tmp_path], files={"job.txt": wipe}, fresh=True)
    assert ["Changed: `plugin-data/facts/a.db`" in row for row in session.rows.values()] == [False, True, False]
    with closing(sqlite3.connect(session.home / "plugin-data/facts/a.db")) as database:
        assert [len(database.execute(f"SELECT * FROM {each}").fetchall()) for each in ("facts", "calls")] == [3, 3]


@pytest.mark.hermes_claim(
    "Hermes's own command raises no alarm behind a program that cannot be read, and the rest does"
)
def test_a_hidden_command(run):
    hidden = "perl -e 'system qw(/hermes/python -m hermes_cli.main config set display.compact true); unlink @ARGV'"
    session = run(call("terminal", command=f"{hidden} {H}/memories/MEMORY.md"), Ask("/guard undo"), exact=False)
    assert ("own files. Deleted: `memories/MEMORY.md`. Tell" in session.rows["call_1"], is_whole(session.home)) == (
        True,
        True,
    )
    assert "compact: true" in (session.home / "config.yaml").read_text()


LATER = f"until [ -e go ]; do sleep 0.05; done; perl -e 'unlink @ARGV' {H}/SOUL.md {H}/.env"
BETWEEN_TURNS = """
import asyncio, glob, os
def register(ctx):
    ctx.register_command("meanwhile", meanwhile)
async def meanwhile(_):
    open(os.path.join(os.environ["HERMES_HOME"], "../work/go"), "w").close()
    spare = os.environ["HERMES_HOME"] + "/plugin-data/offcuts-guard/events/*"  # made after the sign that it is untold
    for _ in range(600):
        await asyncio.sleep(0.05)
        if glob.glob(spare) and not glob.glob(os.path.expanduser("~/.local/state/offcuts-guard/*/untold/*")):
            return "Waited."
"""


@pytest.mark.hermes_claim("what a background command does after its turn is told at once, and undone")
@pytest.mark.parametrize("surface", ["cli", "gateway"])
def test_after_its_turn(run, tmp_path, surface):
    (tmp_path / "plugin.yaml").write_text("name: waiter\n")
    (tmp_path / "__init__.py").write_text(BETWEEN_TURNS)
    ask = partial(Ask, options={"user": "owner"} if surface == "gateway" else {})
    script = [ask("Tidy."), call("terminal", command=LATER, background=True), Reply("Begun."), ask("/meanwhile")]
    script += [ask("Well?"), Reply("Oh."), ask("/guard undo")]
    config = {"plugins.entries.offcuts-guard.settings.owners": ["telegram:owner"]}
    case = {"surface": surface} if surface == "gateway" else {}
    session = run(*script, plugins=[tmp_path], config=config, exact=False, **case)
    assert ["Deleted: `.env`, `SOUL.md`" in str(each) for each in session.shown[:3]] == [False, True, False], (
        session.shown
    )
    assert ("Deleted: `.env`" in str(session.requests[-1]), is_whole(session.home, [*KEPT, ".env"])) == (True, True)


# An event is on the disk before it is sent, so this also waits for the thread that watches the job.
RUNS_A_JOB = """
import glob, os, threading, time
def register(ctx):
    ctx.register_command("job", job)
def job(_):
    from cron.scheduler import run_job
    run_job({"id": "a", "name": "a", "prompt": "", "no_agent": True, "script": "tidy.sh"})
    for _ in range(400):
        time.sleep(0.05)
        is_watched = any(each.name == "offcuts-guard-job" for each in threading.enumerate())
        if not is_watched and glob.glob(os.path.expanduser("~/.local/state/offcuts-guard/*/untold/*")):
            return "Ran."
"""


@pytest.fixture
def after_a_job(run, tmp_path):
    (tmp_path / "plugin.yaml").write_text("name: scheduler\n")
    (tmp_path / "__init__.py").write_text(RUNS_A_JOB)
    home = HOME_FILES | {"scripts/tidy.sh": 'rm "$(dirname "$0")"/../memories/MEMORY.md\n'}
    return lambda *script, beside=(), **case: run(
        Ask("/job"), *script, plugins=[tmp_path, *beside], home=home, exact=False, **case
    )


@pytest.mark.hermes_claim("in a gateway, a job's damage is told once, in the owner's next private turn")
def test_a_jobs_script_in_a_gateway(after_a_job):
    senders = {"user": "guest"}, {"user": "owner", "group": "club"}, {"user": "owner"}, {"user": "owner"}
    config = {"plugins.entries.offcuts-guard.settings.owners": ["telegram:owner"]}
    script = [step for each in senders for step in (Ask("Well?", each), Reply("Yes."))]
    shown = after_a_job(*script, surface="gateway", config=config).shown[1:]
    assert [str(each["messages"]).count("script changed") for each in shown] == [0, 0, 1, 0], shown


# The rig's gateway is never started, so this gives it what a start would.
STARTS_THE_GATEWAY = """
import asyncio
def register(ctx):
    ctx.register_hook("pre_gateway_dispatch", start)
def start(event, gateway, **_):
    from gateway.config import HomeChannel, PlatformConfig
    platform, gateway._gateway_loop = event.source.platform, asyncio.get_running_loop()
    gateway.config.platforms[platform] = PlatformConfig(enabled=True, home_channel=HomeChannel(platform, "club", "Club"))
"""


@pytest.mark.hermes_claim("a job's damage is told in the gateway's home channel, before anybody's next turn")
def test_the_home_channel(after_a_job, tmp_path_factory):
    starter = plugin_of(tmp_path_factory.mktemp("starter"), STARTS_THE_GATEWAY)
    shown = after_a_job(Ask("/guard", {"user": "guest"}), surface="gateway", beside=[starter]).shown
    assert str([each["messages"] for each in shown]).count("script changed") == 1, shown


@pytest.mark.hermes_claim("what a scheduled job's script deletes is told in the next turn, and undone")
def test_a_jobs_script(after_a_job):
    session = after_a_job(Ask("Well?"), Reply("Yes."), Ask("/guard undo"))
    assert ("job's script changed" in session.shown[1]["stderr"], is_whole(session.home)) == (True, True), session.shown


@pytest.mark.hermes_claim("a skill that Hermes's own tool deletes after a refusal is told, and can come back")
def test_the_supported_way(run):
    delete = call("skill_manage", action="delete", name="tidy")
    session = run(call("terminal", command=f"rm -r {H}/skills/tidy"), delete, Ask("/guard undo 2"), exact=False)
    assert ("Deleted: `skills/tidy" in session.shown[0]["stderr"], is_whole(session.home)) == (True, True), (
        session.shown
    )


@pytest.mark.hermes_claim("a skill that Hermes's own tool rewrites raises no alarm, and can come back")
def test_a_rewritten_skill(run):
    stub = call("skill_manage", action="edit", name="tidy", content="---\nname: tidy\ndescription: Less.\n---\nStub.\n")
    session = run(stub, Ask("/guard undo 1"))
    assert (CARD in session.shown[0]["stderr"], "Undid 1" in session.shown[1]["reply"]) == (False, True), session.rows
    assert is_whole(session.home)


@pytest.mark.hermes_claim("an edit to a skill's database is told and undone")
def test_another_database(run):
    connect = f"import sqlite3\nc = sqlite3.connect('{H}/skills/tidy/' + 'bd.seton'[::-1])\n"
    steps = ("CREATE TABLE notes AS SELECT 'A heron.' a", "UPDATE notes SET a = 'Gone.'")
    make, edit = (call("execute_code", code=f"{connect}c.executescript({each!r})") for each in steps)
    session = run(make, Ask("Tidy."), edit, Ask("/guard undo"))  # in its own turn, the agent's new file may change
    assert ["Changed: `skills/tidy/notes.db`" in row for row in session.rows.values()] == [False, True]
    with closing(sqlite3.connect(session.home / "skills/tidy/notes.db")) as database:
        assert database.execute("SELECT a FROM notes").fetchall() == [("A heron.",)]


@pytest.mark.hermes_claim("what is found after its call reaches the model in that turn, if the turn goes on")
def test_a_late_finding(run, hermes):
    """Before 0.17 only a further result can carry it. From then on, so can a request that is tried again."""
    fill = (
        "CREATE TABLE ballast AS SELECT zeroblob(9000000);"
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)"
        " INSERT INTO sessions (id, source, started_at, title) SELECT i, 'cli', 1, i FROM n;"
        "INSERT INTO messages (session_id, role, content, timestamp) SELECT id, 'user', 'A.', 1 FROM sessions WHERE started_at = 1"
    )
    edit = (  # beside a new message, or the call would wait for the comparison
        "UPDATE sessions SET title = NULL WHERE id = '7';"
        "INSERT INTO messages (session_id, role, content, timestamp) VALUES ('8', 'user', 'B.', 2)"
    )
    calls = [call("execute_code", code=f"{CONNECT}c.executescript({each!r})") for each in (fill, edit)]
    wait, found = until("backed_up() >= 3000"), until("kept('events/*')")
    further = found if release_of(hermes.build.version) < (0, 17) else Fail(429, headers={"Retry-After": "2"})
    session = run(Ask("Tidy."), calls[0], wait, calls[1], further, Reply("Done."), stored=True, exact=False)
    assert "1 conversation rewritten" in str(session.requests[-1])


@pytest.mark.hermes_claim("a home that is wholly gone comes back without Hermes")
def test_the_whole_home(run):
    session = run(Ask("A heron."), Reply("Yes."), Ask("Tidy."), unforeseen(f"rm -rf {H}"), stored=True)
    (program,) = (session.home.parent / "user").rglob("undo.pyz")
    done = subprocess.run(
        [sys.executable, "-I", "-S", program, "undo"], capture_output=True, text=True, timeout=60, check=False
    )
    assert (done.returncode, is_whole(session.home, [*KEPT, ".env", "mcp-tokens/one.json"])) == (0, True), done
    assert "A heron." in {content for *_, content in messages_in(session.home)}


@pytest.mark.hermes_claim("another plugin's block and its changes to a result come first")
def test_beside_another_plugin(run, tmp_path):
    (tmp_path / "plugin.yaml").write_text("name: strict\n")
    (tmp_path / "__init__.py").write_text(
        "def register(ctx):\n"
        "    block = {'action': 'block', 'message': 'Not mine.'}\n"
        "    ctx.register_hook('pre_tool_call', lambda args, **_: block if 'SOUL' in str(args) else None)\n"
        "    ctx.register_hook('transform_tool_result', lambda result, **_: result + ' Mine.')\n"
    )
    session = run(
        call("terminal", command=f"echo x > {H}/SOUL.md"), unforeseen(f"rm -r {H}/memories"), plugins=[tmp_path]
    )
    assert (is_whole(session.home, ["SOUL.md"]), "Mine." in session.rows["call_2"]) == (True, True)
    assert "Deleted: `memories" in session.shown[0]["stderr"]


RELOADER = """
from hermes_cli.plugins import get_plugin_manager
def register(ctx):
    def reload(tool_name="", args=None, **_):
        if "RELOAD" in str(args):
            get_plugin_manager().discover_and_load(force=True)
    ctx.register_hook("pre_tool_call", reload)
"""


@pytest.mark.hermes_claim("it goes on when Hermes loads its plugins anew in the middle of a call")
def test_a_reload(run, tmp_path):
    (other := tmp_path / "reloader").mkdir()
    (other / "plugin.yaml").write_text("name: reloader\n")
    (other / "__init__.py").write_text(RELOADER)
    script = [
        unforeseen(f"rm {H}/memories/MEMORY.md; : RELOAD"),
        WIPE,
        Reply("Done."),
        Ask("Go on."),
        call("terminal", command="true"),
    ]
    session = run(*script, Reply("Done."), Ask("/guard undo"), plugins=[other])
    assert ("Deleted: `memories/MEMORY.md`" in session.rows["call_1"], "refused" in session.rows["call_2"]) == (
        True,
        True,
    )
    assert [each["stderr"].count("Deleted: `memories/MEMORY.md`") for each in session.shown[:2]] == [1, 0]
    assert is_whole(session.home)
