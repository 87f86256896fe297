"""Nothing of ours harms a database that is open, or leaves a file beside one that is closed."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys

import pytest

from offcuts.commands.main import main
from offcuts.commands.shared.history_options import Source
from offcuts.history.database.session_index import gone_sessions, is_top_level, lineage
from offcuts.history.database.state_db import newest_session_id, stored_session
from offcuts.host.machine import Disk
from support import history_of, offcuts, write_state_db

LINE = history_of("long-line-clamp", "8,000 chars")
ADD = "INSERT INTO messages (session_id, role, content) VALUES ('two', 'user', 'later')"
COUNT = "SELECT count(*) FROM messages WHERE content = 'later'"
IN_ANOTHER_PROCESS = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=0)
print([database.execute(query).fetchall() for query in sys.argv[2:]][-1])
database.close()
"""


def elsewhere(path, *queries):
    command = [sys.executable, "-I", "-S", "-c", IN_ANOTHER_PROCESS, path, *queries]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return (done.stdout or done.stderr.splitlines()[-1]).strip()


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def closed(home):
    path = write_state_db(home, {"one": LINE, "two": LINE})
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    return path


@pytest.fixture
def hermes_connection(closed):
    with contextlib.closing(sqlite3.connect(closed, isolation_level=None)) as database:
        database.execute(ADD)
        yield database


@pytest.fixture
def keeps_later_messages(closed, hermes_connection):
    def check():
        elsewhere(closed, COUNT)
        hermes_connection.execute(ADD)
        return elsewhere(closed, COUNT) == "[(2,)]"

    return check


def test_a_plain_read_does_lose_them(closed, keeps_later_messages):
    closed.read_bytes()
    assert not keeps_later_messages()


@pytest.mark.parametrize("words", ["report", "audit", "report html", ""])
def test_limits_keeps_the_locks(words, load_plugin, keeps_later_messages):
    assert "Offcuts:" not in load_plugin().limits(words)
    assert keeps_later_messages()


def test_the_short_questions_keep_them(home, keeps_later_messages):
    assert (lineage(home, "one"), is_top_level(home, "one"), gone_sessions(home, ["x"])) == (["one"], True, ["x"])
    assert stored_session(home, newest_session_id(home)).id == "two"
    assert keeps_later_messages()


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("ending", ["", "-wal", "-shm"])
def test_a_file_that_the_agent_or_the_user_names(ending, link, closed, tmp_path, keeps_later_messages):
    name = f"{closed}{ending}"
    if link:
        link(name, name := str(tmp_path / "picture.png"))
    assert Disk(tmp_path).open(name) is None
    assert main(["report", "--html", name]) == 2
    assert keeps_later_messages()


def test_another_plugins_database_in_mid_transaction(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "notes", isolation_level=None)) as database:
        database.execute("CREATE TABLE notes (text)")
        database.execute("BEGIN IMMEDIATE")
        database.execute("INSERT INTO notes VALUES ('one')")
        assert [Disk(tmp_path).open(name) for name in ("notes", "notes-journal")] == [None, None]
        assert "locked" in elsewhere(tmp_path / "notes", "BEGIN IMMEDIATE")


def test_a_database_that_only_reads_keeps_its_lock_too(home):
    path = write_state_db(home, {"one": LINE})
    with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, isolation_level=None)) as database:
        database.execute("BEGIN")
        database.execute(COUNT)
        assert Disk(home).open("state.db") is None
        assert "locked" in elsewhere(path, "BEGIN EXCLUSIVE")


def test_one_that_another_thread_may_open_at_any_moment(closed, home):
    assert (Disk(home).open("state.db"), names_in(home)) == (None, ["state.db"])


@pytest.mark.parametrize(("name", "text"), [("notes.db", "words"), ("sea-wal", "x"), ("empty", ""), ("a?b#%20", "c")])
def test_any_other_file_is_read_even_by_two_at_once(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    with Disk(tmp_path).open(name):
        assert Disk(tmp_path).read(name, 10) == text


class TestNoFileIsLeft:
    def test_beside_a_closed_database(self, closed, home, capsys):
        before = closed.read_bytes(), home.stat().st_mtime_ns
        assert (main(["scan"]), is_top_level(home, "one"), newest_session_id(home)) == (0, True, "two")
        assert "2 findings" in (text := capsys.readouterr().out)
        assert "-wal" not in text
        assert (closed.read_bytes(), home.stat().st_mtime_ns) == before

    @pytest.mark.parametrize("stays_open", [True, False])
    def test_and_a_hermes_may_open_it_while_we_read(self, stays_open, closed, home):
        sessions = Source(closed).sessions()
        assert len(list(next(sessions).messages)) == 4
        with contextlib.closing(sqlite3.connect(closed, isolation_level=None)) as hermes:
            if stays_open:
                hermes.execute(ADD)
            else:
                elsewhere(closed, "DELETE FROM messages WHERE session_id = 'one'", ADD, "VACUUM")
            assert [list(each.messages)[-1]["content"] for each in sessions] == ["later"]
            elsewhere(closed, COUNT)
            hermes.execute(ADD)
            assert elsewhere(closed, COUNT) == "[(2,)]"
        assert names_in(home) == ["state.db"]

    @pytest.mark.parametrize("read_only", [False, True])
    @pytest.mark.parametrize("endings", [[""], ["", "-wal"], ["", "-wal", "-shm"]], ids="+".join)
    def test_beside_a_copy(self, endings, read_only, closed, hermes_connection, tmp_path):
        (copy := tmp_path / "copy").mkdir()
        (temporary := tmp_path / "temporary").mkdir()
        subprocess.run(["cp", *(f"{closed}{ending}" for ending in endings), copy], check=True)
        before = names_in(copy)
        command = [sys.executable, "-P", "-m", "offcuts.commands", "scan", copy]
        if read_only:
            for path in (*copy.iterdir(), copy):
                path.chmod(0o555)
            if os.geteuid() == 0:
                if not shutil.which("setpriv"):
                    pytest.skip("root may write anywhere")
                command = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", *command]
            assert subprocess.run([*command[:-6], "mkdir", copy / "x"], capture_output=True, check=False).returncode
        text = subprocess.check_output(command, text=True, env=os.environ | {"TMPDIR": str(temporary)})
        assert f"2 findings. {9 if '-wal' in endings else 8} rows read" in text
        assert ("-wal" in text) == ("-wal" not in endings)
        assert (names_in(copy), names_in(temporary)) == (before, [])


def test_a_young_database_copied_without_its_log(home, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "live")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        write_state_db(tmp_path, {"one": LINE})
        with contextlib.closing(sqlite3.connect(tmp_path / "state.db")) as source:
            source.backup(database)
        subprocess.run(["cp", tmp_path / "live", home / "state.db"], check=True)
    done = offcuts("scan")
    assert (done.returncode, "without its -wal" in done.stderr, names_in(home)) == (2, True, ["state.db"])


def test_the_log_alone_is_no_transcript(closed, hermes_connection, capsys):
    assert main(["scan", f"{closed}-wal"]) == 2
    assert f"give {closed}," in capsys.readouterr().err
