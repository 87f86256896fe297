"""A plugin's database that goes is only linked, and the link may not hold what was there."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from guard.keeping import plugin_databases

NAME, FACTS = "plugin-data/other/a.db", ["heron", "crane", "stork", "egret"]
MOVE = "mv @H/plugin-data/other ."


def run(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return [[row[0] for row in database.execute(each)] for each in statements][-1]


def facts(path):
    return run(path, "SELECT text FROM facts ORDER BY id")


def by_sql(path, statement):
    return f"python3 -Sc \"import sqlite3; sqlite3.connect('{path}').executescript('{statement}')\""


@pytest.fixture(params=["WAL", "DELETE"])
def theirs(lab, request):
    """Closed, as between two uses."""
    rows = ", ".join(f"('{each}')" for each in FACTS)
    schema = "CREATE TABLE facts (id INTEGER PRIMARY KEY AUTOINCREMENT, text)"
    run(
        path := lab.home / NAME,
        f"PRAGMA journal_mode = {request.param}",
        schema,
        f"INSERT INTO facts (text) VALUES {rows}",
    )
    (
        path.chmod(0o640),
        shutil.rmtree(lab.store.path("own")),
        lab.store.prepare(),
        lab.bash("sleep 0.03"),
        lab.call("true"),
    )
    return path


HARMS = [
    by_sql("other/a.db", "DELETE FROM facts"),
    by_sql("other/a.db", "UPDATE facts SET text = id"),
    by_sql("other/a.db", "DELETE FROM facts WHERE id = 2"),
    ": > other/a.db",
    "echo junk > other/a.db",
]


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("is_in_the_same_call", [True, False])
def test_one_that_is_moved_and_then_harmed_comes_back_whole(lab, theirs, harm, is_in_the_same_call):
    for command in [f"{MOVE}; {harm}"] if is_in_the_same_call else [MOVE, harm]:
        assert "cannot be brought back" not in lab.unforeseen(command)
    said = lab.guard("undo")
    assert ("Not put back" in said, facts(theirs), theirs.stat().st_mode & 0o777) == (False, FACTS, 0o640), said


def test_so_does_one_that_is_emptied_and_then_deleted(lab, theirs):
    lab.unforeseen(by_sql(theirs, "DELETE FROM facts") + f"; rm {theirs}"), lab.guard("undo")
    assert facts(theirs) == FACTS


def with_its_log_left(path, statement):
    """As by a script that crashes, or beside a reader."""
    code = f"import os, sqlite3; c = sqlite3.connect('{path}'); c.executescript('{statement}'); os._exit(0)"
    return f'python3 -Sc "{code}"; rm {path}'


@pytest.mark.parametrize("then", ["", "; PRAGMA wal_checkpoint(TRUNCATE)"])
def test_also_if_its_log_stays_behind(lab, theirs, then):
    lab.unforeseen(with_its_log_left(theirs, "DELETE FROM facts" + then)), lab.guard("undo")
    assert facts(theirs) == FACTS


def test_but_new_rows_in_that_log_are_kept(lab, theirs):
    lab.unforeseen(with_its_log_left(theirs, "INSERT INTO facts (text) VALUES (7)")), lab.guard("undo")
    assert facts(theirs) == [*FACTS, 7]


def test_and_one_whose_link_goes_too(lab, theirs):
    told = lab.unforeseen(f"find ~ -samefile {theirs} > names; xargs rm < names")
    assert ("cannot be brought back" in told, "Undid 1" in lab.guard("undo"), facts(theirs)) == (False, True, FACTS)


def test_what_comes_back_is_a_file_of_its_own(lab, theirs):
    lab.unforeseen(MOVE), lab.guard("undo"), run(lab.work / "other/a.db", "DELETE FROM facts")
    assert facts(theirs) == FACTS


@pytest.fixture
def with_a_row_since_the_copy(lab, theirs, monkeypatch):
    monkeypatch.setattr(plugin_databases.PluginDatabases, "_is_rested", lambda *_: False)
    run(theirs, "UPDATE facts SET text = 'ibis' WHERE id = 1", "INSERT INTO facts (text) VALUES ('rail')")
    shutil.rmtree(lab.store.path("own")), lab.store.prepare(), lab.bash("sleep 0.03")
    return facts(theirs)


@pytest.mark.parametrize("command", [MOVE, "rm -r @H/plugin-data/other", f"touch @H/{NAME}; {MOVE}"])
def test_an_older_copy_never_stands_in_for_a_whole_file(lab, theirs, with_a_row_since_the_copy, command):
    assert "beyond recovery" not in lab.unforeseen(command)
    assert ("Undid 1" in lab.guard("undo"), facts(theirs)) == (True, with_a_row_since_the_copy)


@pytest.mark.parametrize("command", [MOVE, "rm -r @H/plugin-data/other"])
def test_nor_for_what_its_plugin_wrote_during_the_call(lab, theirs, command):
    def meanwhile():
        run(theirs, "UPDATE facts SET text = 'ibis' WHERE id = 1", "INSERT INTO facts (text) VALUES ('rail')")
        lab.bash("sleep 0.03; " + command.replace("@H", str(lab.home)))

    lab.call("", meanwhile)
    assert ("Undid 1" in lab.guard("undo"), facts(theirs)) == (True, ["ibis", *FACTS[1:], "rail"])


def test_where_it_must_that_is_said(lab, theirs, with_a_row_since_the_copy):
    assert "its newest rows may be beyond recovery" in lab.unforeseen(f"{MOVE}; {HARMS[0]}")
    assert ("Undid 1" in lab.guard("undo"), facts(theirs)) == (True, FACTS)


@pytest.mark.parametrize("command", [MOVE, f"rm @H/{NAME}"])
def test_it_fills_one_that_its_plugin_has_made_anew(lab, theirs, command):
    lab.unforeseen(command), theirs.parent.mkdir(exist_ok=True)
    run(theirs, "CREATE TABLE facts (id INTEGER PRIMARY KEY AUTOINCREMENT, text)")
    assert ("Not put back" in lab.guard("undo"), facts(theirs)) == (False, FACTS)


@pytest.mark.parametrize("command", [MOVE, f"rm @H/{NAME}"])
def test_its_undo_can_be_undone_and_that_too(lab, theirs, command):
    lab.unforeseen(command), lab.guard("undo")
    assert ("Not put back" in lab.guard("undo 2"), theirs.exists()) == (False, False)
    assert ("Not put back" in lab.guard("undo 3"), facts(theirs)) == (False, FACTS)


@pytest.mark.parametrize("command", [MOVE, f"rm @H/{NAME}"])
def test_but_that_takes_no_later_row_unasked_and_no_file_that_is_open(lab, theirs, command):
    (
        lab.unforeseen(command),
        lab.guard("undo"),
        lab.bash("sleep 0.03"),
        run(theirs, "INSERT INTO facts (text) VALUES ('rail')"),
    )
    assert "has been written to since" in lab.guard("undo 2")
    with closing(sqlite3.connect(theirs)):
        assert "may be in use" in lab.guard("undo 2 force")
    assert facts(theirs) == [*FACTS, "rail"]


def test_no_undo_is_offered_that_would_bring_only_an_empty_folder(lab, capsys):
    told = lab.unforeseen("find ~ -samefile @H/mcp-tokens/one.json > names; xargs rm < names; rmdir @H/mcp-tokens")
    assert ("cannot be brought back" in told, "undo" in told + lab.end() + capsys.readouterr().err) == (True, False)


@pytest.mark.parametrize("seed", range(3))
def test_accidents_among_its_plugins_work_are_undone_without_a_lost_row(lab, theirs, seed):
    chance, wanted = random.Random(seed), [*FACTS]
    for number in range(4):
        (
            lab.bash("sleep 0.03"),
            run(theirs, f"INSERT INTO facts (text) VALUES ('new {number}')"),
            wanted.append(f"new {number}"),
        )
        shutil.rmtree(lab.store.path("own")), lab.store.prepare(), lab.bash("sleep 0.03; rm -rf other")
        going = chance.choice(
            [MOVE, f"mkdir other; mv @H/{NAME}* other", "cp -r @H/plugin-data/other .; rm -r @H/plugin-data/other"]
        )
        steps = [
            chance.choice([":", by_sql(theirs, "DELETE FROM facts")]) + f"; {going}",
            chance.choice([*HARMS, "rm -r other", ":"]),
        ]
        for command in chance.choice([steps, ["; ".join(steps)]]):
            lab.unforeseen(command)
        said = lab.guard("undo")
        assert ("Not put back" in said, facts(theirs)) == (False, wanted), (steps, said)
