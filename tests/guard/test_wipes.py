"""A call empties another plugin's database, and nothing in its text names that."""

import itertools
import shutil
import sqlite3
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from guard.keeping import auditing, databases, own_writes, plugin_databases, undo, upkeep
from guard.keeping.journal import Journal
from guard_lab import write_files

SCHEMA = """
CREATE TABLE facts (id INTEGER PRIMARY KEY AUTOINCREMENT, text);
CREATE INDEX by_text ON facts (text);
CREATE VIRTUAL TABLE search USING fts5(text);
CREATE TRIGGER added AFTER INSERT ON facts BEGIN INSERT INTO search (rowid, text) VALUES (new.id, new.text); END;
CREATE TRIGGER gone AFTER DELETE ON facts BEGIN DELETE FROM search WHERE rowid = old.id; END;
CREATE TABLE visits (at);
CREATE TABLE pending (text);
INSERT INTO facts (text) VALUES ('heron'), ('crane'), ('stork');
INSERT INTO pending SELECT text FROM facts;
"""
FACTS = ["heron", "crane", "stork"]


@pytest.fixture(params=["WAL", "DELETE"])
def theirs(lab, request):
    """Kept open, as by its plugin."""
    with closing(sqlite3.connect(lab.home / "plugin-data/other/a.db", isolation_level=None)) as database:
        database.executescript(f"PRAGMA journal_mode = {request.param}; {SCHEMA}")
        shutil.rmtree(lab.store.path("own"))  # as if that had been long ago
        lab.store.prepare()
        yield database


def by_a_script(lab, sql="", code=""):
    code = code or f"sqlite3.connect(path).executescript({sql!r})"
    write_files(lab.work, {"job.txt": f"import sqlite3\npath = '{lab.home}/plugin-data/other/a.db'\n{code}"})
    return lab.call("python3 job.txt")


def texts(database, table="facts"):
    return [text for (text,) in database.execute(f"SELECT text FROM {table}")]


@pytest.mark.parametrize("sql", ["DELETE FROM facts", "DROP TABLE facts", "DROP TABLE facts; DROP TABLE search"])
def test_it_is_told_and_undone(each_way, lab, theirs, sql):
    told = by_a_script(lab, sql)
    assert ("Changed: `plugin-data/other/a.db`" in told, "beyond recovery" in told) == (True, False)
    assert ("lost `facts`" in told) is ("DROP" in sql)
    assert ("Undid 1" in lab.guard("undo"), texts(theirs), texts(theirs, "search('heron')")) == (True, FACTS, FACTS[:1])


@pytest.mark.parametrize("content", ["", "Not a database."])
def test_so_is_a_write_over_its_file(lab, content):
    with closing(sqlite3.connect(path := lab.home / "plugin-data/other/a.db")) as database:
        database.executescript(SCHEMA)
    assert "Changed: `plugin-data/other/a.db`" in by_a_script(lab, code=f"open(path, 'w').write({content!r})")
    lab.guard("undo")
    with closing(sqlite3.connect(path)) as database:
        assert texts(database) == FACTS


@pytest.mark.parametrize("sql", ["DELETE FROM facts", "DROP TABLE facts"])
def test_undo_keeps_the_rows_that_are_newer_than_the_copy_or_the_call(lab, theirs, sql, monkeypatch):
    monkeypatch.setattr(plugin_databases.PluginDatabases, "_is_rested", lambda *_: False)
    lab.call("true"), theirs.execute("INSERT INTO visits VALUES (1)")
    assert "after its last copy" in by_a_script(lab, sql)
    theirs.execute("INSERT INTO visits VALUES (2)")
    assert ("Undid 1" in lab.guard("undo"), texts(theirs)) == (True, FACTS)
    theirs.execute("INSERT INTO facts (text) VALUES ('egret')")
    assert (texts(theirs, "search"), len(theirs.execute("SELECT * FROM visits").fetchall())) == ([*FACTS, "egret"], 2)


@pytest.mark.parametrize("key", ["NULL", "1"])
def test_a_later_row_of_that_table_stays_and_follows_the_old_ones(lab, theirs, key):
    by_a_script(lab, "DELETE FROM facts"), theirs.execute(f"INSERT INTO facts VALUES ({key}, 'egret')")
    answer = lab.guard("undo")
    assert ("force" in answer, "now follow them" in answer, texts(theirs)) == (False, key == "1", [*FACTS, "egret"])
    assert theirs.execute("SELECT rowid FROM search('egret')").fetchall() == [(4,)]
    theirs.execute("UPDATE facts SET text = 'grey heron' WHERE id = 1"), lab.guard("undo 1")
    assert texts(theirs) == ["grey heron", "crane", "stork", "egret"]


@pytest.mark.parametrize("column", ["fact_id", "about REFERENCES facts"])
@pytest.mark.parametrize("is_referred_to", [False, True])
def test_a_later_row_keeps_its_number_if_another_refers_to_it(lab, theirs, column, is_referred_to):
    theirs.executescript(f"CREATE TABLE tags ({column}, text); INSERT INTO tags VALUES (1, 'grey')")
    by_a_script(lab, "DELETE FROM facts"), theirs.execute("INSERT INTO facts VALUES (1, 'egret')")
    theirs.execute("INSERT INTO tags VALUES (1, 'white')") if is_referred_to else None
    assert ("force" in lab.guard("undo"), texts(theirs)) == (is_referred_to, FACTS * (not is_referred_to) + ["egret"])


def test_a_number_that_the_plugin_chose_is_never_changed(lab, theirs):
    by_a_script(lab, "DELETE FROM facts"), theirs.execute("INSERT INTO facts VALUES (2, 'egret')")
    assert ("was not put back" in lab.guard("undo"), texts(theirs)) == (True, ["heron", "egret", "stork"])
    assert ("Undid 1" in lab.guard("undo force"), texts(theirs)) == (True, FACTS)


def test_a_counter_that_its_plugin_has_made_anew_keeps_no_other_table_from_coming_back(lab, theirs):
    theirs.executescript("CREATE TABLE counts (id INTEGER PRIMARY KEY, n); INSERT INTO counts VALUES (1, 7)")
    by_a_script(lab, "DELETE FROM facts; DELETE FROM counts")
    theirs.executescript("INSERT INTO counts VALUES (1, 1); INSERT INTO facts (text) VALUES ('egret')")
    assert ("Some of `counts`" in lab.guard("undo"), texts(theirs)) == (True, [*FACTS, "egret"])
    assert theirs.execute("SELECT * FROM counts").fetchall() == [(1, 1)]


@pytest.mark.parametrize("text", ["'x'", "id", "NULL"])
def test_a_text_that_is_overwritten_in_every_row_is_told_and_comes_back_beside_later_work(lab, theirs, text):
    assert "overwritten in every row of `facts`" in by_a_script(lab, f"UPDATE facts SET text = {text}")
    theirs.executescript("INSERT INTO facts (text) VALUES ('egret'); UPDATE facts SET text = 'ibis' WHERE id = 2")
    assert ("Some of `facts`" in lab.guard("undo"), sorted(texts(theirs))) == (
        True,
        ["egret", "heron", "ibis", "stork"],
    )


def test_new_dates_and_numbers_in_every_row_raise_no_alarm(lab, theirs):
    theirs.execute("INSERT INTO visits VALUES ('2026-01-01'), ('2026-01-02'), ('2026-01-03'), (1), (2), (3)")
    assert "_guard" not in by_a_script(lab, "UPDATE visits SET at = at + 100")


@pytest.mark.parametrize("by_the_call", [True, False])
@pytest.mark.parametrize("order", ["before", "after", "before and after"])
def test_a_plugin_whose_hooks_connect_inside_the_call_hides_no_wipe(lab, monkeypatch, order, by_the_call):
    """As on builds before 0.17."""

    def run(sql):
        with closing(sqlite3.connect(lab.home / "plugin-data/other/a.db")) as database:
            database.executescript(sql)

    def with_hooks(command, bash=lab.bash):
        sql = "INSERT INTO visits VALUES (1);" + "DELETE FROM facts" * (not by_the_call)
        return "before" in order and run(sql), bash(command), "after" in order and run(sql)

    lab.call("true"), run(SCHEMA), monkeypatch.setattr(lab, "bash", lambda command: with_hooks(command)[1])
    assert ("_guard" in by_a_script(lab, "DELETE FROM facts" * by_the_call or "SELECT 1")) is by_the_call


def test_the_loss_of_most_rows_is_told_and_they_come_back_beside_later_edits(each_way, lab, theirs):
    theirs.execute("INSERT INTO facts (text) VALUES ('egret'), ('ibis')")
    assert "lost all or most rows of `facts`" in by_a_script(lab, "DELETE FROM facts WHERE id > 1")
    theirs.executescript("DELETE FROM facts WHERE id = 1; INSERT INTO facts (text) VALUES ('rail')")
    assert ("Undid 1" in lab.guard("undo"), sorted(texts(theirs))) == (
        True,
        ["crane", "egret", "ibis", "rail", "stork"],
    )


@pytest.mark.parametrize("sql", ["DELETE FROM facts WHERE id = 1", "UPDATE facts SET text = 'x' WHERE id > 1"])
def test_a_smaller_edit_leaves_a_quiet_snapshot(lab, theirs, sql):
    assert ("_guard" in by_a_script(lab, sql), "Undid 1" in lab.guard("undo 1"), texts(theirs)) == (False, True, FACTS)


def test_one_that_is_spoilt_in_its_middle_is_told_and_undone(lab):
    with closing(sqlite3.connect(path := lab.home / "plugin-data/other/a.db")) as database:
        database.executescript(SCHEMA + "INSERT INTO facts (text) VALUES (printf('%9999s', 'Leeds'))")
    lab.call("true"), time.sleep(1)
    code = "old = open(path, 'rb').read(); open(path, 'wb').write(old.replace(b'Leeds', b'Manchester'))"
    assert ("_guard" in by_a_script(lab, code=code), "Undid 1" in lab.guard("undo")) == (True, True)
    with closing(sqlite3.connect(path)) as database:
        assert texts(database)[-1].strip() == "Leeds"


def test_a_plugin_that_connects_anew_to_drain_a_table_raises_no_alarm_and_soon_leaves_no_snapshot(lab, monkeypatch):
    def run(sql):
        with closing(sqlite3.connect(lab.home / "plugin-data/other/a.db")) as database:
            database.executescript(sql)

    run(SCHEMA), monkeypatch.setattr(lab, "bash", lambda _: run("DELETE FROM visits"))
    for _ in range(4):
        assert "_guard" not in (run("INSERT INTO visits VALUES (1), (2), (3)") or lab.call("sleep 1"))
    assert len(Journal(lab.store).ids()) == 2


def test_one_that_is_swapped_while_its_plugin_has_it_open_is_put_back_at_once(lab, theirs):
    assert "Put back at once" in lab.unforeseen("cd @H/plugin-data; cp -a other new; rm -r other; mv new other")
    theirs.execute("INSERT INTO facts (text) VALUES ('egret')")
    with closing(sqlite3.connect(lab.home / "plugin-data/other/a.db")) as database:
        assert texts(database) == [*FACTS, "egret"]


def test_the_copy_follows_the_plugins_work(lab, theirs):
    lab.keeper.store.cap = 10**15  # so that it need not rest
    lab.call("true"), theirs.execute("INSERT INTO facts (text) VALUES ('egret')"), lab.keeper.back_up(10)
    upkeep.tidy(lab.store, lab.keeper.do(lambda watch: watch.references()), 0)
    assert "beyond recovery" not in by_a_script(lab, "DELETE FROM facts")
    assert ("Undid 1" in lab.guard("undo"), texts(theirs)) == (True, [*FACTS, "egret"])


def test_the_plugins_own_wipe_and_a_drained_queue_raise_no_alarm(lab, theirs, monkeypatch):
    assert "_guard" not in by_a_script(lab, "DELETE FROM pending")
    theirs.execute("INSERT INTO pending SELECT text FROM facts")
    for table in ("pending", "facts"):
        monkeypatch.setattr(lab, "bash", lambda _, table=table: theirs.execute(f"DELETE FROM {table}"))
        assert "_guard" not in lab.call("npm test")
    assert [each.kind for each in Journal(lab.store).newest_first()] == ["kept", "kept"]
    assert ("Undid 2" in lab.guard("undo 2"), texts(theirs)) == (True, FACTS)


@pytest.mark.parametrize("why", ["it may hold keys", "it is too large"])
def test_one_that_is_not_copied_is_told_as_lost(lab, theirs, why, monkeypatch):
    if why == "it may hold keys":
        theirs.execute("CREATE TABLE accounts (name, refresh_token)")
    else:
        monkeypatch.setattr(databases, "LARGEST_COPY", 100)
    assert "cannot be brought back" in by_a_script(lab, "DELETE FROM facts")
    assert not any(
        b"CREATE TABLE facts" in each.read_bytes() for each in (lab.user / lab.store.path("copies")).iterdir()
    )


@pytest.mark.parametrize("other_library", [True, False])
def test_one_that_another_library_may_have_open_is_never_opened(lab, theirs, other_library, monkeypatch):
    monkeypatch.setattr(own_writes, "opened_here", set())
    monkeypatch.setitem(sys.modules, "apsw" if other_library else "harmless", None)
    auditing.note_earlier_databases()
    assert ("_guard" in by_a_script(lab, "DELETE FROM facts")) is not other_library


def test_what_a_killed_copy_left_is_tidied_away(lab):
    write_files(lab.user / lab.store.path(), drafts := {".a.draft/copy": "x", "copies/.newb.draft": "x"})
    for now, are_there in ((time.time(), True), (10**10, False)):
        upkeep.tidy(lab.store, (), now)
        assert [(lab.user / lab.store.path(each)).exists() for each in drafts] == [are_there] * 2


def test_a_copy_that_a_writer_may_have_torn_is_not_kept(lab):
    with closing(sqlite3.connect(path := lab.home / "plugin-data/other/a.db")) as database:
        database.executescript(SCHEMA)
    with pytest.raises(BlockingIOError), databases.reading(str(path), 0), closing(sqlite3.connect(path)) as database:
        database.executescript("INSERT INTO visits VALUES (zeroblob(9999))")


def test_a_call_that_only_reads_a_named_database_is_not_blamed_for_its_plugins_drain(lab, theirs, monkeypatch):
    monkeypatch.setattr(lab, "bash", lambda _: theirs.execute("DELETE FROM facts"))
    assert "_guard" not in lab.call("sqlite3 @H/plugin-data/other/a.db 'SELECT * FROM facts'")


def test_a_copy_that_the_call_has_spoilt_too_comes_back_from_memory(lab, theirs):
    spoil = "import glob; [open(e, 'w') for e in glob.glob('../.local/*/*/*/copies/*')]; "
    by_a_script(lab, code=spoil + "sqlite3.connect(path).executescript('DELETE FROM facts')")
    assert ("Undid" in lab.guard("undo"), texts(theirs)) == (True, FACTS)


def test_a_wipe_just_after_the_plugins_own_call_is_told_and_its_newest_rows_come_back(lab):
    def run(sql):
        with closing(sqlite3.connect(lab.home / "plugin-data/other/a.db")) as database:
            database.executescript(sql)
            return texts(database)

    lab.call("", lambda: run(SCHEMA) and None), run("INSERT INTO facts (text) VALUES ('egret')"), time.sleep(0.03)
    assert ("_guard" in by_a_script(lab, "DELETE FROM facts"), "Undid" in lab.guard("undo")) == (True, True)
    assert run("") == [*FACTS, "egret"]


@pytest.mark.parametrize("content", ["", "Not a database. " * 99])
def test_a_spoilt_file_that_hermes_has_open_says_to_quit_and_then_needs_no_force(lab, theirs, content, capsys):
    told = by_a_script(lab, code=f"open(path, 'w').write({content!r})")
    assert ("Quit it now" in told, "/guard" in told) == (True, False)
    assert "`hermes offcuts-guard undo 1`" in lab.end() + capsys.readouterr().err
    theirs.close()
    (path := lab.home / "plugin-data/other/a.db").write_bytes(b"\0" * 8192)  # as its plugin may leave it
    assert "after the damage, it could not be read" in lab.guard("undo")
    with closing(sqlite3.connect(path)) as database:
        assert texts(database) == FACTS


def test_the_old_log_is_not_put_back_beside_a_database_that_its_plugin_has_replaced(lab, theirs):
    def replace():
        with closing(sqlite3.connect(new := lab.work / "new.db")) as database:
            database.executescript(SCHEMA)
        new.replace(lab.home / "plugin-data/other/a.db"), lab.bash("rm -f ~/.hermes/plugin-data/other/a.db-*")

    assert lab.call("", replace) == "{}"


def beside_its_plugin(lab, theirs, monkeypatch, sql, plugins_sql):
    bash = lab.bash
    monkeypatch.setattr(lab, "bash", lambda command: (bash(command), theirs.execute(plugins_sql))[0])
    return by_a_script(lab, sql)


@pytest.mark.parametrize("goes_on", [False, True])
@pytest.mark.parametrize("table", ["facts", "pending"])
def test_a_row_that_its_plugin_added_during_the_call_stays(lab, theirs, monkeypatch, table, goes_on):
    theirs.execute("INSERT INTO facts (text) VALUES ('ibis')")
    sql = f"INSERT INTO {table} (text) VALUES ('egret')"
    assert "_guard" in beside_its_plugin(lab, theirs, monkeypatch, "DELETE FROM facts", sql)
    theirs.execute("INSERT INTO visits VALUES (1)") if goes_on else None
    _, *remarks = lab.guard("undo").splitlines()
    assert [each.partition(" in ")[0] for each in remarks] == ["Rows that were added to `facts`"] * (table == "facts")
    assert (texts(theirs)[:4], texts(theirs, "search")[:4], texts(theirs, table)[-1]) == (
        [*FACTS, "ibis"],
        [*FACTS, "ibis"],
        "egret",
    )


def test_lost_rows_come_back_beside_a_counter_that_its_plugin_keeps_raising(lab, theirs, monkeypatch):
    theirs.execute("INSERT INTO visits VALUES (1)")
    beside_its_plugin(lab, theirs, monkeypatch, "DELETE FROM facts", raises := "UPDATE visits SET at = at + 1")
    theirs.execute(raises)
    for words, answer, count in (("undo", "stay as they are. `undo 1 force`", 3), ("undo 1 force", "was replaced", 1)):
        assert answer in lab.guard(words)
        assert (texts(theirs), theirs.execute("SELECT at FROM visits").fetchall()) == (FACTS, [(count,)])


def test_a_renamed_table_gets_its_name_back_with_its_triggers(lab, theirs):
    assert "_guard" in by_a_script(lab, "ALTER TABLE facts RENAME TO old")
    lab.guard("undo"), theirs.execute("INSERT INTO facts (text) VALUES ('egret')")
    assert texts(theirs, "search") == [*FACTS, "egret"]


def test_a_passing_reader_does_not_stop_the_undo_of_a_spoilt_file(lab, theirs, monkeypatch):
    by_a_script(lab, code="open(path, 'w').write('Not a database. ' * 99)"), theirs.close()
    (path := lab.home / "plugin-data/other/a.db").write_bytes(b"\0" * 8192)
    with path.open("rb") as reader:
        monkeypatch.setattr(databases, "time", SimpleNamespace(**vars(time) | {"sleep": lambda _: reader.close()}))
        assert "Undid 1" in lab.guard("undo")


@pytest.mark.parametrize("number", [1, 4])
def test_a_fact_that_was_learnt_again_keeps_out_only_its_double(lab, theirs, number):
    theirs.executescript(
        "CREATE UNIQUE INDEX once ON facts (text); CREATE TABLE tags (fact_id); INSERT INTO tags VALUES (1)"
    )
    by_a_script(lab, "DELETE FROM facts"), theirs.execute(f"INSERT INTO facts VALUES ({number}, 'crane')")
    assert ("Some of `facts`" in lab.guard("undo"), texts(theirs)) == (True, ["heron", "stork", "crane"])
    assert theirs.execute("SELECT rowid FROM search('heron OR crane')").fetchall() == [(1,), (4,)]


@pytest.mark.parametrize("times", [1, undo.MOST_TRIES])
def test_a_row_that_is_written_during_the_undo_is_not_lost(lab, theirs, monkeypatch, times):
    def put_back(*arguments):
        if next(tries) < times:
            lab.bash(f"sleep 0.02; sqlite3 {arguments[1]} \"INSERT INTO facts (text) VALUES ('egret')\"")
        real(*arguments)

    real, later, tries = databases.put_back, ["egret"] * times, itertools.count()
    by_a_script(lab, "DELETE FROM facts")
    with monkeypatch.context() as patch:
        patch.setattr(databases, "put_back", put_back)
        said = lab.guard("undo")
    if times > 1:
        assert ("quit Hermes" in said, texts(theirs)) == (True, later)
        said = lab.guard("undo")
    assert (said.startswith("Undid 1: 1 file."), sorted(texts(theirs))) == (True, sorted(FACTS + later))


def test_an_index_without_text_of_its_own_is_right_after_a_drop(lab, theirs):
    table = "CREATE TABLE notes (id INTEGER PRIMARY KEY, text); CREATE TRIGGER noted AFTER INSERT ON notes"
    table += " BEGIN INSERT INTO found (rowid, text) VALUES (new.id, new.text); END;"
    theirs.executescript(f"CREATE VIRTUAL TABLE found USING fts5(text, content=notes, content_rowid=id); {table}")
    theirs.execute("INSERT INTO notes SELECT * FROM facts"), by_a_script(lab, "DROP TABLE notes")
    theirs.executescript(f"{table} INSERT INTO notes VALUES (9, 'egret')"), lab.guard("undo")
    theirs.execute("INSERT INTO found (found, rank) VALUES ('integrity-check', 1)")
    assert texts(theirs, "found('heron OR egret')") == ["heron", "egret"]


def test_rows_of_during_the_call_are_said_to_be_at_risk(lab, theirs):
    sql = "INSERT INTO facts (text) VALUES ('egret'); INSERT INTO visits VALUES (1); DELETE FROM facts"
    assert "newest rows may be beyond recovery" in by_a_script(lab, sql)


@pytest.mark.parametrize("is_named", [True, False])
def test_a_copy_that_was_made_for_one_call_serves_the_next(lab, theirs, monkeypatch, is_named):
    lab.call("true"), monkeypatch.setattr(plugin_databases.PluginDatabases, "_is_rested", lambda *_: False)
    theirs.execute("INSERT INTO facts (text) VALUES ('egret')"), time.sleep(0.03)
    lab.call("echo a.db") if is_named else by_a_script(lab, "INSERT INTO visits VALUES (1)")
    assert "after its last copy" not in by_a_script(lab, "DELETE FROM facts")
    assert ("Not put back" in lab.guard("undo"), texts(theirs)) == (False, [*FACTS, "egret"])


NOTES = """
CREATE TABLE notes (name TEXT PRIMARY KEY, text);
CREATE VIRTUAL TABLE places USING rtree(number, low, high);
INSERT INTO notes (rowid, name, text) VALUES (1, 'd', 'heron'), (3, 'c', 'crane'), (4, 'b', 'stork'), (7, 'a', 'ibis');
INSERT INTO places SELECT rowid, length(text) + rowid, 99 FROM notes;
"""
LATER_NOTE = "INSERT INTO notes VALUES ('z', 'egret'); REPLACE INTO places VALUES (last_insert_rowid(), 50, 99)"
PLACED = {"heron": 6, "crane": 8, "stork": 9, "ibis": 11}


@pytest.fixture(params=["a fresh copy", "an older copy"])
def placed(lab, theirs, request, monkeypatch):
    """As with vectors, the plugin itself fills an index by numbers that are in no column. Returns what that says."""
    theirs.executescript(NOTES), lab.call("true"), lab.keeper.back_up(10)
    if request.param == "an older copy":
        monkeypatch.setattr(plugin_databases.PluginDatabases, "_is_rested", lambda *_: False)
        theirs.execute("INSERT INTO visits VALUES (1)")

    def read():
        assert theirs.execute("SELECT rtreecheck('places')").fetchone() == ("ok",)
        return dict(theirs.execute("SELECT text, low FROM notes LEFT JOIN places ON number = notes.rowid"))

    return read


@pytest.mark.parametrize("sql", ["DELETE FROM notes", "DELETE FROM notes; DELETE FROM places", "DELETE FROM places"])
def test_rows_come_back_under_their_hidden_numbers_and_an_index_of_another_kind_as_a_whole(lab, theirs, placed, sql):
    by_a_script(lab, sql), theirs.execute("INSERT INTO visits VALUES (2)")
    assert ("force" in lab.guard("undo"), placed()) == (False, PLACED)
    assert theirs.execute("SELECT max(at) FROM visits").fetchone() == (2,)


def test_a_row_whose_hidden_number_is_taken_gets_no_others_place_in_the_index(lab, theirs, placed):
    by_a_script(lab, "DELETE FROM notes"), theirs.executescript(LATER_NOTE)
    assert ("to index them again" in lab.guard("undo"), placed()) == (True, PLACED | {"heron": None, "egret": 50})


def test_such_an_index_is_never_merged_with_its_later_self(lab, theirs, placed):
    by_a_script(lab, "DELETE FROM notes; DELETE FROM places"), theirs.executescript(LATER_NOTE)
    assert ("cannot be merged" in lab.guard("undo"), placed()) == (True, {"egret": 50})
    assert ("Undid 1" in lab.guard("undo force"), placed()) == (True, PLACED)


def test_equal_rows_all_come_back_and_only_once(lab, theirs):
    theirs.execute("INSERT INTO visits VALUES (5), (5), (6), (5), (5)"), lab.call("true")
    by_a_script(lab, "DELETE FROM visits WHERE rowid != 4"), theirs.execute("INSERT INTO visits VALUES (7)")
    for words in ("undo", "undo 1 force"):
        lab.guard(words)
        assert theirs.execute("SELECT at FROM visits").fetchall() == [(5,), (5,), (6,), (5,), (7,), (5,)]


@pytest.mark.parametrize("sql", ["DELETE FROM facts", "DROP TABLE facts", "UPDATE facts SET text = id"])
@pytest.mark.parametrize("what", ["other .", "other/a.db* other"])
def test_what_is_done_to_it_under_another_name_is_told_although_its_file_is_put_back(each_way, lab, theirs, sql, what):
    move = f"import os\nos.system('mkdir other; mv {lab.home}/plugin-data/{what}')"
    told = by_a_script(lab, code=f"{move}\nsqlite3.connect('other/a.db').executescript({sql!r})")
    assert ("Put back at once" in told, "`facts`" in told) == (True, True), told
    assert ("Not put back" in lab.guard("undo"), texts(theirs)) == (False, FACTS)
    assert (lab.home / "plugin-data/other/notes.json").exists()
