"""What a plugin keeps beside its database, and the plugins that refuse a file with a second name."""

import hashlib
import sqlite3
import sys
import types
from contextlib import closing

import pytest

from guard.keeping import link_checks
from guard_lab import state_of, write_files

PLUGIN = """
import os, sqlite3
def connect(path):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    CHECK
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS facts (text)")
    return database
def use(path, *facts):
    database = connect(str(path))
    database.executemany("INSERT INTO facts VALUES (?)", zip(facts))
    found = [text for (text,) in database.execute("SELECT text FROM facts")]
    database.close()
    return sorted(found)
"""
CHECK = "assert all(os.stat(e).st_nlink == 1 for e in (path, path + '-wal', path + '-shm') if os.path.exists(e))"
FACTS = ["Cranes.", "Egrets.", "Geese.", "Herons.", "Ibises."]
BESIDE = {"wren/identity.key": "k", "wren/config.yaml": "a: 1\n", "wren/data/installation.json": "[7]"}
PASSING = {f"wren/{each}": "x" for each in ("run.log", ".a.lease", "backup-1.db", "logs/a.txt", "models/a.bin")}
DATABASE = "wren/data/facts.db"
PLACES = [DATABASE, "wren.db", "plugin-data/wren/facts.db", "profiles/work/unlike/its-name.sqlite"]


@pytest.fixture
def load(tmp_path, monkeypatch):
    def loaded(check="pass", name="wren_client.storage"):
        module = types.ModuleType(name)
        module.__file__ = str(tmp_path / f"{name}.py")
        write_files(tmp_path, {f"{name}.py": (source := PLUGIN.replace("CHECK", check))})
        exec(source, vars(module))
        monkeypatch.setitem(sys.modules, name, module)
        for each in (link_checks._packages, link_checks._counts_links, link_checks._has_a_namesake_that_counts):
            each.cache_clear()  # since an earlier test's module has gone
        return module

    return loaded


@pytest.fixture
def plugin(each_way, lab, load):
    write_files(lab.home, BESIDE | PASSING)
    (lab.home / "wren").chmod(0o750)
    (loaded := load()).use(lab.home / DATABASE, *FACTS)
    return loaded


def test_a_deleted_folder_comes_back_with_what_its_database_needs(plugin, lab):
    before = state_of(lab.home, BESIDE)
    assert "to be made or fetched again: `wren/models`." in lab.unforeseen("rm -r @H/wren")
    assert ("Undid 1" in lab.guard("undo"), state_of(lab.home, BESIDE)) == (True, before)
    assert (plugin.use(lab.home / DATABASE), (lab.home / "wren").stat().st_mode & 0o777) == (FACTS, 0o750)


@pytest.mark.parametrize("name", BESIDE)
def test_each_such_file_is_protected_but_never_copied(plugin, lab, name):
    assert (lab.ruling(f"rm @H/{name}"), f"Deleted: `{name}`" in lab.unforeseen(f"rm @H/{name}")) == ("block", True)
    assert (lab.guard("undo").count("Put back"), (lab.home / name).read_text()) == (1, BESIDE[name])
    assert not list(lab.user.rglob(hashlib.sha256(BESIDE[name].encode()).hexdigest()))


def test_logs_backups_folders_and_edits_there_pass_in_silence(plugin, lab):
    lab.call("cd @H/wren; rm -r run.log .a.lease backup-1.db logs models; echo b > new; mv new config.yaml")
    lab.call("", lambda: plugin.use(lab.home / DATABASE, "More."))
    assert (lab.bash("ls $HERMES_HOME/wren"), lab.guard("log")) == (
        "config.yaml\ndata\nidentity.key\n",
        "There are none.",
    )


@pytest.mark.parametrize("name", ["export.json", "dump.sql", "facts.db.20270104", "facts.db.before", "copy.db"])
def test_an_export_or_a_copy_of_an_earlier_turn_may_go(plugin, lab, name):
    lab.call(f"echo 1 > @H/wren/data/{name}"), lab.end(), lab.begin()
    lab.call(f"gzip @H/wren/data/{name}")  # which would refuse a file with a link
    assert ((lab.home / f"wren/data/{name}.gz").exists(), lab.guard("log")) == (True, "There are none.")


def test_a_second_database_is_protected_once_its_plugin_opens_it(plugin, lab):
    lab.call(f"cp @H/{DATABASE} @H/wren/data/more.db")
    lab.call("", lambda: plugin.use(lab.home / "wren/data/more.db"))
    assert (lab.guard("log"), lab.ruling("rm @H/wren/data/more.db")) == ("There are none.", "block")


def test_a_key_is_not_parted_from_its_database(plugin, lab):
    lab.unforeseen("rm -r @H/wren"), write_files(lab.home, {"wren/identity.key": "Later"})
    plugin.use(path := lab.home / DATABASE, "Later."), lab.guard("undo 1 force"), plugin.use(path, "Last.")
    said, key = lab.guard("undo 2"), lab.home / "wren/identity.key"
    assert ("it belongs with" in said, key.read_text(), "Last." in plugin.use(path)) == (True, "k", True)
    lab.guard("undo 2 force")
    assert (key.read_text(), plugin.use(path)) == ("Later", ["Later."])


def test_a_folder_that_gains_a_database_later_is_kept_from_then_on(plugin, lab):
    write_files(lab.home, {"wren/models/a.toml": "x"}), lab.call("true")
    plugin.use(lab.home / "wren/models/index.db", *FACTS)
    assert "Deleted: `wren/models/a.toml`" in lab.unforeseen("rm @H/wren/models/a.toml")


def test_a_folder_that_hermes_uses_too_is_not_taken_for_the_plugins(lab, load):
    write_files(lab.home, {"platforms/config.json": "{}"})
    load().use(lab.home / "platforms/wren.db")
    assert [lab.ruling(f"rm @H/platforms/{each}") for each in ("config.json", "wren.db")] == ["pass", "block"]


@pytest.fixture(params=PLACES)
def path(request, lab):
    return lab.home / request.param


def test_a_plugin_that_counts_links_finds_none_in_a_call_or_between_two(each_way, lab, load, path):
    (plugin := load(CHECK)).use(path, *FACTS)
    with closing(plugin.connect(str(path))):
        lab.call("true"), lab.call("", lambda: plugin.use(path, "In a call."))
    assert (plugin.use(path), lab.guard("log")) == ([*FACTS, "In a call."], "There are none.")
    assert "may refuse a file with a link" in lab.guard("")


@pytest.mark.parametrize("name", ["hermes_plugins.wren", "_hermes_user_memory.wren", "hermes_wren.storage"])
@pytest.mark.parametrize("place", PLACES[:3])
def test_links_from_before_it_was_loaded_are_given_up(lab, load, place, name):
    load().use(path := lab.home / place, *FACTS), lab.call("true")
    assert path.stat().st_nlink == 2
    plugin = load(CHECK, name)
    lab.call("", lambda: plugin.use(path, "More."))
    assert (len(plugin.use(path)), lab.guard("log")) == (6, "There are none.")


def test_a_module_of_hermess_with_the_folders_name_is_no_plugin(lab, load):
    load().use(path := lab.home / "state/facts.db"), load(CHECK, "hermes_state_repair"), lab.call("true")
    assert path.stat().st_nlink == 2


def test_a_hermes_without_that_plugin_makes_no_link_either(lab, load, path):
    load(CHECK).use(path, *FACTS), load(name="unrelated")
    del sys.modules["wren_client.storage"]
    lab.registration.stop(), lab.start().call("true")
    assert (path.stat().st_nlink, (lab.home / "plugin-data/other/notes.json").stat().st_nlink) == (1, 2)


@pytest.mark.parametrize("later", [[], ["Later."]])
def test_its_deleted_database_comes_back_from_a_copy(lab, load, path, later):
    (plugin := load(CHECK)).use(path, *FACTS)
    told = lab.unforeseen(f"rm {path}")
    assert ("Deleted" in told, "cannot be" in told) == (True, False)
    plugin.use(path, *later) if later else None
    assert ("Undid 1" in lab.guard("undo"), plugin.use(path)) == (True, FACTS + later)


def test_and_also_if_the_plugin_made_it_anew_in_that_call(lab, load, path):
    (plugin := load(CHECK)).use(path, *FACTS)

    def run(*_):
        with path.open():  # so that the new one cannot get its inode
            lab.bash(f"rm {path}"), plugin.use(path, "Later.")
        return "{}"

    lab.execute = run
    assert "lost all or most rows" in lab.call("./unknown")
    assert ("Undid 1" in lab.guard("undo"), plugin.use(path)) == (True, [*FACTS, "Later."])


def test_its_other_files_are_named_as_lost(lab, load):
    write_files(lab.home, BESIDE), load(CHECK).use(lab.home / DATABASE, *FACTS)
    told = lab.unforeseen("mv @H/wren old")
    assert ("could not be kept: `wren/config.yaml`" in told, "move them back yourself" in told) == (True, True)


@pytest.mark.parametrize("command", ["rm {}", "rm {}*", "mv {}* ."])
def test_if_it_was_open_the_user_is_told_to_quit_first(lab, load, path, command):
    plugin = load(CHECK)
    with closing(plugin.connect(str(path))) as in_use:
        in_use.executemany("INSERT INTO facts VALUES (?)", zip(FACTS))
        assert "quit it now" in lab.unforeseen(command.format(path))
        assert "*" in command or "Hermes has it open" in lab.guard("undo 1")
    assert ("Undid 1" in lab.guard("undo 1"), plugin.use(path)) == (True, FACTS)
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
