"""Other plugins keep their data where they like, make it anew when it has gone, and tidy up by themselves."""

import sqlite3
from contextlib import closing

import pytest

from guard.keeping import auditing, databases
from guard_lab import write_files

PROVIDER = """
import os, shutil, sqlite3
def start(path):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript('''PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS facts (text);
        CREATE VIRTUAL TABLE IF NOT EXISTS facts_fts USING fts5(text);
        CREATE TABLE IF NOT EXISTS schema_version AS SELECT random()''')
    return database
def remember(path, *facts):
    database = start(path)
    for table in ("facts", "facts_fts"):
        database.executemany(f"INSERT INTO {table} VALUES (?)", zip(facts))
    database.close()
def tidy(path):
    shutil.rmtree(path) if os.path.isdir(path) else os.unlink(path)
"""
PLACES = ["memory_store.db", "plugin-data/other/facts.db", "memory/local.sqlite", "profiles/work/theirs/facts.sqlite3"]


def loaded_as(module):
    exec(PROVIDER, names := {"__name__": module})
    return names


PLUGIN = loaded_as("hermes_plugins.theirs")


def facts_in(path):
    with closing(sqlite3.connect(path)) as database:
        return [text for (text,) in database.execute("SELECT text FROM facts")]


@pytest.fixture(params=PLACES)
def path(lab, request):
    PLUGIN["remember"](path := str(lab.home / request.param), "Herons wade.", "Cranes dance.")
    return path


def test_a_deleted_database_comes_back_after_its_plugin_has_made_a_blank_one(lab, path):
    assert (lab.ruling(f"rm {path}"), "Deleted" in lab.unforeseen(f"rm {path}")) == ("block", True)
    with closing(PLUGIN["start"](path)) as in_use:
        assert "Not put back" not in lab.guard("undo")
        assert in_use.execute("SELECT count(*) FROM facts_fts('herons')").fetchone() == (1,)
    assert facts_in(path) == ["Herons wade.", "Cranes dance."]


def test_newer_rows_give_way_only_by_force_and_come_back_again(lab, path):
    lab.unforeseen("echo Other > @H/SOUL.md"), lab.unforeseen(f"rm {path}")
    PLUGIN["remember"](path, "Newer.")
    assert ("`undo 2 force`" in lab.guard("undo"), facts_in(path)) == (True, ["Newer."])
    assert ("Undid 2" in lab.guard("undo force"), len(facts_in(path))) == (True, 2)
    assert ("Undid 3" in lab.guard("undo 3"), facts_in(path)) == (True, ["Newer."])


def test_one_that_is_too_large_to_copy_says_what_to_do_and_force_takes_no_older_change(lab, path, monkeypatch):
    monkeypatch.setattr(databases, "LARGEST_COPY", 100), monkeypatch.setattr(databases, "SHARE_FOR_AN_UNDO", 10**12)
    lab.unforeseen("echo Other > @H/SOUL.md"), lab.unforeseen(f"rm {path}")
    PLUGIN["remember"](path)
    assert all("move that one aside" in lab.guard(each) for each in ("undo", "undo force"))
    lab.bash(f"mv {path} aside"), lab.guard("undo 2")
    assert (len(facts_in(path)), (lab.home / "SOUL.md").read_text()) == (2, "Other\n")


@pytest.mark.parametrize(
    ("sql", "is_told"), [("DELETE FROM facts", True), ("DROP TABLE facts", True), ("UPDATE facts SET text = 1", False)]
)
def test_sql_on_a_named_database_passes_and_can_be_undone(lab, path, sql, is_told):
    result = lab.call(f"execute_code: import sqlite3¶sqlite3.connect('{path}').executescript('{sql}')")
    assert ("_guard" in result, "Undid 1" in lab.guard("undo 1")) == (is_told, True)
    assert facts_in(path) == ["Herons wade.", "Cranes dance."]


def test_the_plugins_own_work_and_a_call_that_only_reads_leave_no_event(lab, path):
    lab.call(f"execute_code: import sqlite3¶sqlite3.connect('{path}').execute('SELECT * FROM facts')")
    lab.call("", lambda: PLUGIN["remember"](path, "More."))
    lab.call("", lambda: PLUGIN["tidy"](path))
    assert lab.guard("log") == "There are none."


@pytest.mark.parametrize(
    ("module", "place"),
    [("hermes_plugins.theirs", "theirs/cache/a.db"), ("theirs", "workspace/a.db"), ("hermes_cli.backup", "old/a.db")],
)
def test_a_cache_a_project_or_a_copy_by_hermes_is_not_adopted(lab, module, place):
    loaded_as(module)["remember"](str(lab.home / place))
    assert lab.ruling(f"rm @H/{place}") == "pass"


@pytest.mark.parametrize(
    ("place", "ruling"),
    [("diet/food-log.db", "block"), ("hitemp/a.db", "block"), ("diet/logs/a.db", "pass"), ("diet/tmp_1.db", "pass")],
)
def test_only_a_whole_name_makes_a_database_a_log(lab, place, ruling):
    loaded_as("hermes_plugins.theirs")["remember"](str(lab.home / place))
    assert lab.ruling(f"rm @H/{place}") == ruling


@pytest.mark.parametrize("tidied", ["scripts/test_backup.py", "scripts"])
def test_what_a_plugin_tidies_away_after_a_turn_leaves_a_quiet_snapshot(lab, tidied, capsys):
    write_files(lab.home, {"scripts/test_backup.py": "print(1)\n"})
    lab.call("true"), lab.end()
    PLUGIN["tidy"](str(lab.home / tidied))
    lab.begin(), lab.call("true"), lab.end()
    assert (capsys.readouterr().err, "Undid 1" in lab.guard("undo 1")) == ("", True)
    assert (lab.home / "scripts/test_backup.py").read_text() == "print(1)\n"


@pytest.mark.parametrize("harm", ["open(path, 'w')", "sqlite3.connect(path).executescript('DELETE FROM facts')"])
def test_a_wipe_of_a_database_that_comes_with_hermes_is_told_though_no_call_names_it(lab, harm):
    PLUGIN["remember"](path := str(lab.home / "memory_store.db"), "a", "b", "c")
    write_files(lab.work, {"job.txt": f"import sqlite3\npath = '{path}'\n{harm}"})
    assert "Changed: `memory_store.db`" in lab.call("python3 job.txt")
    PLUGIN["remember"](path), lab.guard("undo")
    assert facts_in(path) == ["a", "b", "c"]


def test_the_log_of_a_database_that_is_in_use_is_put_back_at_once(lab, path):
    with closing(PLUGIN["start"](path)) as in_use:
        in_use.execute("INSERT INTO facts VALUES ('In the log.')")
        assert "Put back at once" in lab.unforeseen(f"rm {path}-*")
        code = f"import sqlite3; print(*sqlite3.connect('{path}').execute('SELECT count(*) FROM facts'))"
        assert lab.bash(f'python3 -c "{code}"') == "(3,)\n"


def test_the_agent_may_delete_only_a_file_of_its_own_turn_among_a_plugins(lab):
    lab.call("cd @H/plugin-data/other; echo 1 > scratch.json; echo 2 > notes.json")
    assert lab.ruling("rm @H/plugin-data/other/notes.json") == "block"
    assert (lab.call("rm @H/plugin-data/other/scratch.json"), lab.end()) == ('{"output": ""}', "Done.")


def test_one_that_a_plugin_opened_before_the_guard_was_loaded_is_protected(unguarded, monkeypatch):
    monkeypatch.setattr(auditing, "_stores", {})
    with closing(PLUGIN["start"](path := str(unguarded.home / "journal/entries.db"))) as in_use:
        lab = unguarded.start()
        assert (lab.ruling("rm -r @H/journal"), "Put back at once" in lab.unforeseen("rm -r @H/journal")) == (
            "block",
            True,
        )
        in_use.execute("INSERT INTO facts VALUES ('Later.')")
    assert facts_in(path) == ["Later."]
