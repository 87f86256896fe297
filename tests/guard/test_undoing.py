"""What an undo leaves alone, what it says, and the program that runs it without Hermes."""

import hashlib
import json
import sqlite3
from types import SimpleNamespace

import pytest

from guard.hermes import host
from guard.homes import Homes
from guard.keeping import processes, standalone
from guard.keeping.conversations import sqlite
from guard.keeping.journal import Journal
from guard.keeping.store import Store
from guard_lab import write_files


@pytest.mark.parametrize(
    ("name", "later"),
    [("cron/jobs.json", '{"jobs": [{"name": 1}]}'), ("SOUL.md", "Be brief."), (".env", "NEW=unused")],
)
def test_a_file_that_was_made_anew_stays_unless_forced(lab, name, later):
    path = lab.home / name
    earlier = path.read_text()
    lab.unforeseen(f"rm @H/{name}")
    path.write_text(later)
    said = lab.guard("undo")
    assert (path.read_text(), said.startswith("Nothing of change 1 was undone.")) == (later, True)
    assert lab.bash("zcat -f " + said.partition("is kept as `")[2].partition("`")[0]) == earlier
    assert ("`undo 2` brings it back" in lab.guard("undo 1 force"), path.read_text()) == (True, earlier)
    lab.guard("undo 2")
    assert path.read_text() == later


BUNDLED = "tidy:" + hashlib.md5(b"SKILL.mdAs shipped.").hexdigest()


@pytest.mark.parametrize(
    "made",
    [
        {"cron/jobs.json": '{"jobs": [], "updated_at": "now"}'},
        {"memories/MEMORY.md": "\n"},
        {".env": ""},
        {"SOUL.md": "You are Hermes.\n"},
        {"skills/tidy/SKILL.md": "As shipped.", "skills/.bundled_manifest": BUNDLED},
    ],
    ids=lambda made: next(iter(made)),
)
def test_what_hermes_makes_by_itself_is_replaced(unguarded, monkeypatch, made):
    monkeypatch.setattr(host, "default_personality", lambda: "You are Hermes.")
    lab, before = unguarded.start(), unguarded.state()
    lab.unforeseen("cd @H; rm -r cron memories .env SOUL.md skills")
    write_files(lab.home, made)
    assert ("Not put back" in lab.guard("undo"), lab.state()) == (False, before)


def test_a_change_that_cannot_be_undone_says_so_and_is_then_passed_over(lab):
    lab.unforeseen("rm -r @H/skills/tidy"), lab.unforeseen("echo x > @H/SOUL.md")
    (lab.home / "SOUL.md").write_text("Mine.")
    first = lab.guard("undo")
    assert ("Undid" in first, "goes on to change 1" in first, Journal(lab.store).ids()) == (False, True, [1, 2])
    assert not (lab.home / "skills/tidy").exists()
    second = lab.guard("undo")
    assert ("Undid 1" in second, "Change 2 was passed over" in second) == (True, True)
    assert ((lab.home / "skills/tidy/SKILL.md").exists(), (lab.home / "SOUL.md").read_text()) == (True, "Mine.")


@pytest.mark.parametrize("is_of_rows", [False, True])
def test_a_second_undo_of_one_change_is_no_event_and_the_last_undo_decides(lab, is_of_rows):
    before = lab.state()
    lab.call("", lambda: lab.database.executescript("DELETE FROM messages") if is_of_rows else lab.bash("rm ../.hermes/SOUL.md"))  # fmt: skip
    lab.guard("undo 1")
    assert (lab.guard("undo 1").splitlines()[0], Journal(lab.store).ids()) == ("Change 1 is undone already.", [1, 2])
    for _ in range(2):
        lab.guard("undo 2")
        assert lab.state() != before
        assert (lab.guard("undo")[:7], lab.state()) == ("Undid 1", before)


@pytest.mark.parametrize("place", ["docs/tidy", "neat"])
def test_a_skill_that_was_moved_goes_back_with_the_work_done_on_it_since(lab, place):
    def skills():
        return sorted(str(each.parent.relative_to(lab.home / "skills")) for each in lab.home.rglob("SKILL.md"))

    told = lab.unforeseen(f"cd @H/skills; mkdir docs; mv tidy {place}")
    assert (f"Moved: `skills/tidy` to `skills/{place}`" in told, "Deleted" in told) == (True, False)
    (lab.home / "skills" / place / "more.md").write_text("Later.")
    for words, expected in (("undo", "tidy"), ("undo 2", place), ("undo 3", "tidy")):
        assert ("Not put back" in lab.guard(words), skills()) == (False, sorted(["my notes", expected]))
        assert (lab.home / "skills" / expected / "more.md").exists()


def test_a_moved_skill_whose_place_is_taken_is_named(lab):
    lab.unforeseen("cd @H/skills; mv tidy neat")
    (lab.home / "skills/tidy").mkdir()
    assert "both at `skills/tidy` and at `skills/neat`" in lab.guard("undo")


BELONGINGS = ["Gemfile.lock", "data/journal.log", "notes.md.bak", ".git/HEAD", ".git/objects/ab/cd"]


@pytest.mark.usefixtures("each_way")
def test_a_skill_comes_back_with_its_logs_and_history_and_the_rest_is_named(unguarded):
    write_files(unguarded.home / "skills/tidy", dict.fromkeys([*BELONGINGS, "node_modules/a/b.js", "venv/c"], "x"))
    lab = unguarded.start()
    busy = (
        "echo y >> data/journal.log; rm -r notes.md.bak venv .git/objects/ab; echo y > .git/new; mv .git/new .git/HEAD"
    )
    assert lab.unforeseen(f"cd @H/skills/tidy; {busy}") == "{}"
    tree = "cd ~/.hermes/skills/tidy; grep -r . . --exclude-dir=node_modules --exclude-dir=__pycache__ | sort"
    before, sentence = lab.bash(tree), "fetched again: `skills/tidy/node_modules`."
    assert (sentence in lab.unforeseen("rm -r @H/skills/tidy"), sentence in lab.guard("undo")) == (True, True)
    assert (lab.bash(tree), len(before.splitlines())) == (before, 9)
    assert "Deleted: `skills/tidy/.git`" in lab.unforeseen("rm -r @H/skills/tidy/.git")


@pytest.mark.parametrize("command", ["chmod 444 state.db", "chmod 666 state.db*", "chmod 777 .", "chmod -R 777 ."])
def test_the_modes_of_the_database_and_of_the_home_come_back(lab, command):
    modes = "cd ~/.hermes; stat -c '%a %n' . state.db* memories profiles/work .env"
    before = lab.bash(modes)
    assert " went from " in lab.unforeseen(f"cd @H; {command}")
    assert ("Not put back" in lab.guard("undo"), lab.bash(modes)) == (False, before)
    assert lab.unforeseen("cd @H; chmod go-rwx . state.db* memories") == "{}"


@pytest.mark.parametrize("gone", ["", standalone.FILE])
def test_the_program_is_put_back(lab, gone):
    lab.unforeseen(f"rm -r {lab.store.path(gone)}")
    assert "The guard is on" in lab.bash(f"python3 {lab.store.path(standalone.FILE)} status")


def test_the_readmes_command_chooses_among_several_homes(lab):
    for name in ("0", "z"):  # one on each side of this home's, for the shell
        (other := Store(Homes(str(lab.user / name), store=lab.store.path("..", name)))).prepare()
        standalone.leave_program(other)
    lab.unforeseen("rm @H/SOUL.md")
    command = "python3 ~/.local/state/offcuts-guard/*/undo.pyz undo"
    assert lab.bash(f"HERMES_HOME=~/none {command}").count("undo.pyz undo`") == 3
    assert "no change to undo" in lab.bash(f"HERMES_HOME=~/z {command}")
    assert "Undid 1" in lab.bash(f"env -u HERMES_HOME {command}")


def test_the_command_in_the_status_can_be_pasted(unguarded, monkeypatch):
    monkeypatch.setenv("OFFCUTS_GUARD_STORE", str(unguarded.user / ("a long [name] " * 12)))
    lab = unguarded.start()
    lab.unforeseen("rm @H/SOUL.md")
    assert "Undid 1" in lab.bash(lab.guard("").partition("undo with: `")[2].partition("`")[0])


@pytest.mark.parametrize("words", ["allow -5", "allow --5", "undo -1"])
def test_a_negative_number_is_no_number(lab, words):
    assert ("it is written" in lab.guard(words), lab.ruling("rm @H/SOUL.md")) == (True, "block")


@pytest.mark.parametrize(
    "command", ["sed -i s/unused/x/ @H/.env", "rm -r @H/skills", "mv @H/skills sk; ln -s $PWD/sk @H/skills"]
)
def test_an_undo_of_an_undo_is_exact_and_can_be_undone_again(lab, command):
    def listing():
        return lab.bash("cd ~/.hermes; find skills -printf '%p %y %m\\n' | grep -v pycache | sort; cat .env")

    (lab.home / "skills/tidy/tools").symlink_to("scripts")
    before = listing()
    lab.unforeseen(command)
    after = listing()
    for words, expected in (("undo", before), ("undo 2", after), ("undo", before)):
        assert ("Not put back" in lab.guard(words), listing()) == (False, expected), words


@pytest.mark.parametrize("name", [".env", "state.db"])
def test_a_file_that_was_moved_and_is_back_is_known_under_its_other_name(lab, name, monkeypatch):
    monkeypatch.setattr(processes, "files_of", lambda _: ())  # as on other systems, where a database stays linked too
    said = lab.unforeseen(f"mv @H/{name} moved") + lab.guard("undo")
    assert (f"`{name}` also still has the name" in said, lab.ruling("echo PORT=1 > moved")) == (True, "block")
    assert lab.ruling("rm moved") == "pass"
    lab.bash("rm moved")
    assert "was moved" not in lab.unforeseen(f"rm @H/{name}") + lab.guard("undo")


def sql(lab, statement):
    return lab.call(
        "",
        lambda: lab.bash(
            f"""python3 -c "import sqlite3, sys; sqlite3.connect('../.hermes/state.db').executescript(sys.argv[1])" "{statement}" """
        ),
    )


def test_an_edit_and_a_later_delete_may_be_undone_oldest_first(lab):
    before = lab.state()
    sql(lab, "UPDATE messages SET content = 'x' WHERE id < 4"), sql(lab, "DELETE FROM messages WHERE id < 4")
    assert "undo that first" in lab.guard("undo 1")
    lab.guard("undo 2")
    assert [text for *_, text in lab.state()[1][:3]] == ["x"] * 3
    assert ("Undid 1" in lab.guard("undo"), lab.state()) == (True, before)


def test_a_conversation_that_the_user_deleted_later_stays_away_unless_forced(lab):
    sql(lab, "DELETE FROM messages WHERE id IN (1, 4)")
    lab.database.executescript("DELETE FROM messages WHERE session_id = 'old'; DELETE FROM sessions WHERE id = 'old'")
    assert "deleted later: 1 message" in lab.guard("undo")
    assert [session for session, *_ in lab.state()[1]] == ["now"] * 3
    assert ("1 message and 1 conversation" in lab.guard("undo force"), len(lab.state()[1])) == (True, 4)


def test_messages_that_an_older_copy_lacked_come_back_before_later_ones(lab):
    lab.database.backup(older := sqlite3.connect(":memory:"))
    lab.say("now", "First."), lab.keeper.back_up(10)
    assert "lost 1 message" in lab.call("", lambda: older.backup(lab.database))
    lab.say("now", "Second."), lab.guard("undo")
    assert [text for *_, text in lab.state()[1][-2:]] == ["First.", "Second."]


def test_a_full_disk_makes_no_file_look_changed_again(lab, monkeypatch):
    before = lab.state()
    lab.unforeseen("echo bad > @H/SOUL.md; chmod -R 777 @H/skills/tidy")
    monkeypatch.setattr("guard.keeping.store.LEAST_FREE_BYTES", 10**18)
    assert ("Put back: `SOUL.md`, `skills/tidy`." in lab.guard("undo"), lab.state()) == (True, before)


def test_an_edited_file_that_the_user_has_deleted_since_stays_away_unless_forced(lab):
    lab.unforeseen("echo Other > @H/memories/USER.md"), (path := lab.home / "memories/USER.md").unlink()
    assert ("deleted since" in lab.guard("undo"), path.exists()) == (True, False)
    assert ("Undid 1" in lab.guard("undo force"), path.read_text()) == (True, "Likes tea.\n")


def test_a_long_undo_writes_less_at_a_time_and_rests(monkeypatch):
    now, rests, sizes = [0.0], [], []
    monkeypatch.setattr(sqlite, "time", SimpleNamespace(monotonic=lambda: now[0], sleep=rests.append))
    for batch in map(json.loads, sqlite.in_short_turns(list(range(100)))):
        now[0] += 0.1 * len(batch)
        sizes.append(len(batch))
    assert (sizes[:4], sum(sizes), len(rests) > 10) == ([20, 10, 5, 2], 100, True)


def test_a_skill_that_comes_back_beside_a_namesake_is_named(lab):
    lab.unforeseen("rm -r @H/skills/tidy")
    lab.bash("mkdir -p ~/.hermes/skills/home/tidy; echo Other. > ~/.hermes/skills/home/tidy/SKILL.md")
    assert "both at `skills/tidy` and at `skills/home/tidy`" in lab.guard("undo")
