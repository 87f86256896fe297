"""Another plugin's database that is too large to count, or to copy for each call."""

import random
import sqlite3
from contextlib import closing

import pytest

from guard.errors import GuardError
from guard.keeping import databases, plugin_databases
from guard.keeping.journal import Journal
from guard.keeping.sampling import sample_of
from guard_lab import write_files

NAME, ROWS = "plugin-data/other/a.db", 6_000
TABLE = "CREATE TABLE IF NOT EXISTS facts (id INTEGER PRIMARY KEY, text)"
ADD = "INSERT INTO facts (text) VALUES ('{}')"


def run(path, *statements):
    """As a plugin does that connects for each write."""
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return [[row[0] for row in database.execute(each)] for each in statements][-1]


def filled(database, numbers):
    database.execute(TABLE)
    with database:
        database.executemany("INSERT INTO facts VALUES (?1, 'Fact ' || ?1)", zip(numbers))
    return database


def facts(path):
    return run(path, "SELECT text FROM facts ORDER BY id")


@pytest.fixture
def theirs(lab, monkeypatch):
    """Its copy is older than its last row, as that of a large one mostly is."""
    filled(sqlite3.connect(path := lab.home / NAME), range(1, ROWS + 1)).close()
    lab.call("true"), lab.keeper.back_up(10)
    monkeypatch.setattr(plugin_databases.PluginDatabases, "_is_rested", lambda *_: False)
    run(path, ADD.format("Newer")), lab.bash("sleep 0.03")
    return path


@pytest.fixture
def too_large(monkeypatch):
    monkeypatch.setattr(databases, "LARGEST_COPY", 1_000)


def unread(lab, command, afterwards=()):
    def bash(_, real=lab.bash):
        real(f"cd {lab.home}/plugin-data/other; {command}")
        run(lab.home / NAME, *afterwards) if afterwards else None

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lab, "bash", bash)
        return lab.call("./unknown-program")


def by_sql(lab, statement, afterwards=()):
    write_files(lab.work, {"job.txt": f"import sqlite3; sqlite3.connect('a.db').executescript({statement!r})"})
    return unread(lab, f"python3 -S {lab.work}/job.txt", afterwards)


HARMS = {
    "DELETE FROM facts WHERE id < 4500": "lost all or most rows",
    "DELETE FROM facts WHERE id BETWEEN 700 AND 5000": "lost all or most rows",
    "DELETE FROM facts WHERE id % 4 != 1": "lost all or most rows",
    "UPDATE facts SET text = '' WHERE id <= 6000": "a text overwritten",
    "UPDATE facts SET text = substr(text, 1, 2) || substr(text, -1) WHERE id <= 6000": "a text overwritten",
}


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("afterwards", [[], [ADD.format("Later")]], ids=["idle", "its plugin connects too"])
def test_harm_that_leaves_over_a_thousand_rows_is_told_and_undone(lab, theirs, harm, afterwards):
    before = facts(theirs)
    assert HARMS[harm] in by_sql(lab, harm, afterwards)
    assert ("Undid 1" in lab.guard("undo"), facts(theirs)) == (True, before + ["Later"] * len(afterwards))


@pytest.mark.parametrize("harm", HARMS)
def test_without_a_copy_it_is_told_all_the_same(too_large, lab, theirs, harm):
    told = by_sql(lab, harm)
    assert (HARMS[harm] in told, "cannot be brought back" in told) == (True, True)


@pytest.mark.parametrize(
    "work", ["VACUUM", "DELETE FROM facts WHERE id < 2000", "UPDATE facts SET text = '' WHERE id > 5000"]
)
def test_lesser_work_raises_no_alarm(lab, theirs, work):
    assert "_guard" not in by_sql(lab, work)


@pytest.mark.parametrize("seed", range(5))
def test_numbers_that_come_in_bursts_never_look_like_a_loss_while_rows_are_only_added(seed):
    def burst():
        start = chance.randrange(10**9) + (database.execute("SELECT max(id) FROM facts").fetchone()[0] or 0) + 1
        filled(database, range(start, start + chance.choice([1, 5, 70, 900])))

    chance, last = random.Random(seed), plugin_databases.Glance("", {}, False)
    with closing(filled(sqlite3.connect(":memory:"), [])) as database:
        for _ in range(60):
            burst()
            now = last._replace(tables={"facts": sample_of(database, "facts", last.tables.get("facts"))})
            assert (last.lost_by(now), now.overwritten) == ({}, [])
            last = now


def test_one_that_its_plugin_makes_anew_in_the_call_gets_every_row_back(each_way, lab, theirs):
    before = facts(theirs)
    told = unread(lab, "rm a.db", [TABLE, ADD.format("Later")])
    assert ("lost all or most rows" in told, "beyond recovery" in told) == (True, False)
    assert ("force" in lab.guard("undo"), facts(theirs)) == (False, [*before, "Later"])


@pytest.mark.parametrize("harm", ["rm a.db", ": > a.db"])
def test_so_does_one_that_it_makes_anew_afterwards(lab, theirs, harm):
    before = facts(theirs)[: None if "rm" in harm else -1]  # only a link has the row that is newer than the copy
    unread(lab, harm), run(theirs, TABLE, ADD.format("Later"))
    assert ("force" in lab.guard("undo"), facts(theirs)) == (False, [*before, "Later"])


def test_and_one_of_which_there_is_no_copy(too_large, lab, theirs):
    before = facts(theirs)
    assert "cannot be brought back" not in unread(lab, "rm a.db", [TABLE, ADD.format("Later")])
    assert ("force" in lab.guard("undo"), facts(theirs)) == (False, [*before, "Later"])
    assert ("Undid 2" in lab.guard("undo 2"), facts(theirs)) == (True, ["Later"])


def test_but_two_versions_of_its_own_bookkeeping_are_not_joined(lab, theirs):
    set_up = "CREATE TABLE schema_version AS SELECT random()"
    run(theirs, set_up), unread(lab, "rm a.db"), run(theirs, TABLE, set_up, ADD.format("Later"))
    assert ("`undo 1 force`" in lab.guard("undo"), facts(theirs)) == (True, ["Later"])


def test_the_undo_of_a_forced_undo_does_not_splice_two_databases(lab, theirs):
    set_up = "CREATE TABLE schema_version AS SELECT random()"
    run(theirs, set_up), unread(lab, "rm a.db"), run(theirs, TABLE, set_up, *map(ADD.format, "abcd"))
    lab.guard("undo 1 force"), run(theirs, ADD.format("Later"))
    before = facts(theirs)
    assert ("`undo 2 force`" in lab.guard("undo 2"), facts(theirs)) == (True, before)
    assert ("Undid 2" in lab.guard("undo 2 force"), facts(theirs)) == (True, list("abcd"))


def test_damage_that_was_undone_does_not_come_back_with_a_later_undo(lab, theirs):
    before = facts(theirs)
    lab.call(f"sqlite3 {theirs} \"UPDATE facts SET text = text || '?' WHERE id > 9\""), lab.guard("undo 1")
    assert "lost all or most rows" in by_sql(lab, "DELETE FROM facts")
    assert ("Undid" in lab.guard("undo"), facts(theirs)) == (True, before)


def test_no_text_is_read_in_one_that_may_hold_keys(lab, theirs):
    run(theirs, "CREATE TABLE credentials (value)"), lab.call("true")
    sample = lab.keeper.watch.lookout.glance()[str(theirs)].tables["facts"]
    assert (sample.rows > 5_000, set(sample.texts.values())) == (True, {()})


def test_a_file_that_is_swapped_for_one_with_the_same_rows_is_no_news(lab, theirs):
    assert ("_guard" in unread(lab, "cp a.db new; mv new a.db"), Journal(lab.store).ids()) == (False, [])


def test_an_undo_that_fails_does_not_say_what_it_would_have_moved(lab, theirs, monkeypatch):
    def fail(*_):
        raise GuardError("it is busy")

    by_sql(lab, "DELETE FROM facts"), run(theirs, ADD.format("Later"))
    with monkeypatch.context() as patch:
        patch.setattr(databases, "put_back", fail)
        assert "now follow them" not in lab.guard("undo")
    assert "now follow them" in lab.guard("undo")


@pytest.mark.parametrize(
    ("command", "is_refused"),
    [
        *[(f"sqlite3 {{}} '{each}'", True) for each in ("DELETE FROM facts", "DROP TABLE facts", "UPDATE facts SET text = 1")],
        *[(each, True) for each in ("cp SOUL.md {}", ": > {}")],
        *[(f"sqlite3 {{}} '{each}'", False) for each in ("DELETE FROM facts WHERE id = 1", "VACUUM", "CREATE TABLE t (a)")],
        *[(each, False) for each in ("cp {} backup.db", "mv SOUL.md {}")],
    ],
)  # fmt: skip
def test_a_sweep_that_no_snapshot_could_take_back_is_refused_until_it_is_allowed(
    lab, theirs, monkeypatch, command, is_refused
):
    command = command.format(theirs)
    assert lab.ruling(command) == "pass"
    monkeypatch.setattr(databases, "LARGEST_COPY", 1_000)
    assert (lab.ruling(command) == "block", lab.guard("allow") and lab.ruling(command)) == (is_refused, "pass")
