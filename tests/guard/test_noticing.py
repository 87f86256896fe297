"""That no way of changing a file goes unnoticed, and that Hermes's unmarked writes are known by their form."""

import json
import mmap
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from guard.homes import Homes
from guard.keeping import areas, notifications
from guard.keeping.journal import Journal
from guard.keeping.rounds import Call
from guard.keeping.store import Store
from guard.keeping.watch import Watch
from guard.table import PLUGIN_DATA, SKILLS
from guard_lab import state_of, write_files

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux sends notifications")
SKILL = "skills/tidy/SKILL.md"


@pytest.mark.parametrize(
    "command",
    [
        f"ln @H/{SKILL} other && echo x > other && rm other",
        f"cp -p @H/{SKILL} was && tr K k < was > @H/{SKILL} && touch -r was @H/{SKILL}",
        "mv @H/skills/tidy away && echo x > away/SKILL.md && mv away @H/skills/tidy",
        f"cp -r @H/skills copy && mv @H/skills old && mv copy @H/skills && echo x > @H/{SKILL}",
        f"chmod 400 @H/{SKILL}",
    ],
)
def test_a_roundabout_edit_is_told_and_so_is_the_next_one(each_way, lab, command):
    before = lab.state()
    for each in (command, f"echo y > @H/{SKILL}"):
        assert f"Changed: `{SKILL}`." in lab.unforeseen(each)
        lab.guard("undo")
        assert lab.state() == before


def test_a_profile_that_was_swapped_for_a_copy_is_still_watched(each_way, lab):
    lab.unforeseen("true")
    lab.bash("cd ~/.hermes; cp -r profiles copy; mv profiles old; mv copy profiles")
    assert "Changed" in lab.unforeseen("echo x > @H/profiles/work/memories/MEMORY.md")


def test_a_write_to_a_file_that_stays_mapped_is_told_in_that_turn_unless_it_was_the_users(each_way, lab, capsys):
    before = lab.state()
    with (lab.home / SKILL).open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        lab.call("", lambda: mapped.write(b"+++"))
        lab.end()
        assert f"Changed: `{SKILL}`" in capsys.readouterr().err
    lab.guard("undo")
    assert lab.state() == before
    with (lab.home / SKILL).open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        lab.begin(), lab.unforeseen("true"), time.sleep(0.05)
        mapped.write(b"+++")
        lab.end()
        assert capsys.readouterr().err == ""


@on_linux
def test_an_edit_after_the_queue_has_overflowed_is_told(lab):
    def flood():
        for _ in range(int(Path(notifications.LIMIT).with_name("max_queued_events").read_text())):
            os.utime(lab.home / "memories/USER.md"), os.utime(lab.home / "memories/MEMORY.md")
        (lab.home / SKILL).write_text("x")

    assert f"Changed: `{SKILL}`." in lab.call("", flood)
    assert f"Changed: `{SKILL}`." in lab.unforeseen(f"echo y > @H/{SKILL}")


@on_linux
def test_a_folder_with_more_files_than_may_be_followed_is_walked(unguarded, monkeypatch, tmp_path):
    (limit := tmp_path / "limit").write_text("160")
    monkeypatch.setattr(notifications, "LIMIT", str(limit))
    lab = unguarded.start()
    lab.unforeseen("true")
    monkeypatch.setattr(Watch, "step", lambda watch: setattr(watch.patrol, "round", None))  # no call waits for a round
    write_files(lab.home, {f"skills/many/{number}.md": "a" for number in range(60)})
    assert "and 57 more" in lab.unforeseen("echo x | tee @H/skills/many/*")
    assert "and 57 more" in lab.unforeseen("echo y | tee @H/skills/many/*")


@on_linux
def test_a_call_looks_at_no_more_files_in_a_large_home(lab, monkeypatch):
    def looks():
        lab.unforeseen("true")
        paths, lstat = [], os.lstat
        with monkeypatch.context() as patch:
            patch.setattr(os, "lstat", lambda path, **more: (paths.append(path), lstat(path, **more))[1])
            assert "Changed" in lab.call("", lambda: (lab.home / SKILL).write_text(str(time.time())))
        return sum("many" in str(path) for path in paths)

    monkeypatch.setattr(Watch, "step", lambda watch: setattr(watch.patrol, "round", None))  # no call waits for a round
    write_files(lab.home, {f"skills/many/{number}.md": "a" for number in range(50)})
    assert looks() == 0


def test_without_notifications_only_a_folder_with_a_new_time_is_listed_again(unguarded, monkeypatch):
    monkeypatch.setattr(notifications, "LOCAL_DISKS", set())
    top, store, listed = unguarded.home / "skills", Store(Homes(str(unguarded.home))), []
    store.prepare(), time.sleep(0.05)
    (area := areas.Area(str(top), SKILLS, store, notifications.Notifications())).scan()
    write_files(top, {"new/SKILL.md": "New.", "tidy/scripts/run.sh": "Other."})
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", lambda path, scandir=os.scandir: (listed.append(path), scandir(path))[1])
        entries = area.scan()
    assert listed == [str(top), str(top / "new")]
    assert entries == areas.Area(str(top), SKILLS, store, notifications.Notifications()).scan()


@pytest.mark.parametrize("seed", range(8))
def test_after_any_steps_an_area_is_what_a_first_look_finds(each_way, unguarded, seed, monkeypatch):
    monkeypatch.setattr(areas, "FEW_FILES", 0)
    chance, top, store = random.Random(seed), unguarded.home / "skills", Store(Homes(str(unguarded.home)))
    store.prepare()
    row = PLUGIN_DATA if seed % 2 else SKILLS  # whose files are only linked, and have no stamp
    area = areas.Area(str(top), row, store, notifications.Notifications())

    def kept(area):
        """A link has its file's mode, whatever the entry says."""
        area.scan(in_haste=seed >= 4)
        entries = area.see_the_rest() if area.is_half_seen else area.entries
        return {path: each[:2] if each.kind == areas.LINK else each for path, each in entries.items()}

    def place():
        folder = chance.choice([top, top, top, unguarded.work])
        return folder.joinpath(*chance.choices(["a", "b", "venv"], [4, 4, 1], k=chance.randint(1, 3)))

    steps = [
        lambda: place().mkdir(parents=True), lambda: place().mkdir(parents=True), lambda: place().unlink(),
        lambda: place().write_text(str(chance.random())), lambda: place().write_text(str(chance.random())),
        lambda: place().rename(place()), lambda: place().rename(place()), lambda: place().hardlink_to(place()),
        lambda: place().symlink_to("nowhere"), lambda: shutil.rmtree(place()), lambda: place().chmod(0o750),
    ]  # fmt: skip
    seen = set()
    for _ in range(60):
        for step in chance.choices(steps, k=8):
            try:
                step()
            except OSError:
                continue
        fresh = areas.Area(str(top), row, store, unheard := notifications.Notifications())
        unheard.close()
        assert kept(area) == kept(fresh)
        seen.add(area.saved())
        assert areas.load_entries(area.saved(), store) == area.entries
    assert len(seen) > 10


def test_a_call_that_an_earlier_guard_left_open_raises_no_alarm_over_what_it_only_linked(unguarded, monkeypatch):
    write_files(unguarded.home, {"hermes-agent/a.txt": "a", "hermes-agent/b.txt": "b"})
    (store := Store(Homes(str(unguarded.home)))).prepare()
    with monkeypatch.context() as patch:
        patch.setattr(areas, "is_watched_for_edits", lambda *_: False)
        patch.setattr(os, "getpid", lambda: 99_999_999)  # whose links to the keys have other names
        (earlier := Watch(store)).open(1, Call("terminal")), earlier.stop()
    (unguarded.home / "hermes-agent/b.txt").unlink()
    told = []
    Watch(store, lambda event, _: told.extend(event.paths)).recover()
    assert told == [str(unguarded.home / "hermes-agent/b.txt")]


def test_a_later_start_reads_only_what_has_changed_or_lost_its_copy(unguarded, monkeypatch):
    def first_look():
        return areas.Area(str(top), SKILLS, store, notifications.Notifications()).scan()

    top, store, read = unguarded.home / "skills", Store(Homes(str(unguarded.home))), []
    write_files(top, {f"many/{number}.md": f"Old {number}" for number in range(300)})
    store.prepare(), time.sleep(0.05)
    store.drop(first_look()[str(top / "many/1.md")].reference)
    (top / "many/2.md").write_text("New 2")
    with monkeypatch.context() as patch:
        patch.setattr(store, "put", lambda content, put=store.put: (read.append(content), put(content))[1])
        entries = first_look()
    shutil.rmtree(store.path("known"))
    assert (sorted(read), entries) == ([b"New 2", b"Old 1"], first_look())


def log_of(*texts, at=1):
    return json.dumps({"session_id": "a", "last_updated": at, "messages": [{"content": each} for each in texts]})


LINES = '{"content": "One."}\n{"content": "Two."}\n'
LOGS = {"a.jsonl": LINES, "session_a.json": log_of("One.", "Two."), "sessions.json": '{"chat": {"session_id": "a"}}'}


@pytest.mark.parametrize(
    ("name", "text", "passes_when_idle", "passes_in_use"),
    [
        ("a.jsonl", LINES + '{"content": "Three."}\n', True, True),
        ("a.jsonl", LINES + '{"cont', True, True),
        ("a.jsonl", '{"content": "One."}\n', False, True),
        ("a.jsonl", LINES + "done\n", False, False),
        ("a.jsonl", LINES[:25], False, False),
        ("a.jsonl", "", False, False),
        ("session_a.json", log_of("One.", "Two.", "Three.", at=2), True, True),
        ("session_a.json", log_of("One.", "Other.", "Three.", at=2), False, True),
        ("session_a.json", log_of("One.", "Other."), False, False),
        ("session_a.json", log_of("One.", at=2), False, False),
        ("session_a.json", "{}", False, False),
        ("sessions.json", '{"chat": {"session_id": "b"}}', False, True),
        ("sessions.json", "", False, False),
    ],
)
def test_the_logs_of_a_profile_without_the_guard(lab, name, text, passes_when_idle, passes_in_use):
    profile = lab.home / "profiles/work"
    for passes in (passes_when_idle, passes_in_use):
        write_files(profile / "sessions", LOGS)
        assert ("_guard" not in lab.call("", lambda: write_files(profile / "sessions", {name: text}))) is passes
        lab.guard("undo")
        assert (profile / "sessions" / name).read_text() == (text if passes else LOGS[name])
        write_files(profile, {"logs/agent.log": "A turn began.\n"})


@pytest.fixture(params=["", "profiles/work"])
def checkpoints(request, lab):
    """A real repository, and a function that takes a checkpoint in it as Hermes does."""
    home = lab.home / request.param
    write_files(home, {"logs/agent.log": "A turn began.\n"})
    shutil.rmtree(repository := home / "checkpoints/store", ignore_errors=True)
    (repository / "indexes").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", "--bare", repository], env=lab.environment, check=True)
    names = {"GIT_DIR": repository, "GIT_WORK_TREE": lab.work, "GIT_INDEX_FILE": repository / "indexes/a"}

    def git(*words):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.test", *words]
        return subprocess.check_output(command, env=lab.environment | names, cwd=lab.work, text=True).strip()

    def take(*, tidies=False):
        (lab.work / "a.txt").write_text(str(time.time()))
        git("add", "-A")
        git("update-ref", "refs/hermes/a", git("commit-tree", git("write-tree"), "-m", "a"))
        git("gc", "--prune=now", "--quiet") if tidies else None

    take()
    return repository, take, git


def test_checkpoints_raise_no_alarm(lab, checkpoints):
    _, take, _ = checkpoints
    for tidies in (False, True, False, True, True):
        assert "_guard" not in lab.call("", lambda tidies=tidies: (take(tidies=tidies), lab.bash("true")))


@pytest.mark.parametrize(
    "command",
    [
        "chmod -R u+w objects; find objects -type f -exec truncate -s 0 {} +",
        "rm -rf objects/*",
        "echo x > indexes/a",
        "echo x > packed-refs",
    ],
)
def test_a_checkpoint_in_the_same_call_excuses_no_damage(lab, checkpoints, command):
    repository, take, git = checkpoints
    take(tidies=True)
    is_guarded = "profiles" not in repository.parts
    result = lab.call("", lambda: (is_guarded and take(tidies=True), lab.bash(f"cd {repository} && {{ {command}; }}")))
    assert "checkpoints/store/" in result
    lab.guard("undo")
    assert (git("fsck", "--no-dangling"), git("show", "refs/hermes/a:a.txt")) == ("", (lab.work / "a.txt").read_text())


def test_a_rebuild_raises_no_alarm_and_what_was_built_comes_back_with_its_source(each_way, lab):
    built, shipped = "hermes-agent/web/dist", "hermes-agent/plugins/a/dist/a.js"
    write_files(lab.home, {f"{built}/a.js": "a", shipped: "a"})
    rebuild = f"rm -rf @H/{built}; mkdir @H/{built}; echo b > @H/{built}/b.js"
    assert [lab.ruling(each) for each in (f"echo b > @H/{built}/a.js", rebuild)] == ["pass", "pass"]
    assert (lab.unforeseen(rebuild), lab.ruling(f"rm @H/{shipped}")) == ("{}", "block")
    assert "Deleted: `hermes-agent/web`." in lab.unforeseen("rm -r @H/hermes-agent/web")
    lab.guard("undo")
    assert (lab.home / built / "b.js").read_text() == "b\n"


def test_another_plugins_data_may_be_edited_but_not_deleted(lab):
    name = "plugin-data/other/notes.json"
    assert "_guard" not in lab.unforeseen(f"echo b > @H/{name}")
    assert "Deleted" in lab.unforeseen(f"rm @H/{name}")
    lab.guard("undo")
    assert state_of(lab.home, [name])[name][0] == b"b\n"


TOUCH = "touch -d 2001-01-01 @H/.env @H/mcp-tokens/one.json"


@on_linux
@pytest.mark.parametrize("command", [TOUCH, "chmod 600 @H/.env", f"{TOUCH}; chmod -R go= @H/.env @H/mcp-tokens"])
def test_a_key_that_is_only_touched_or_made_private_raises_no_alarm(lab, command):
    assert (lab.unforeseen(command), lab.unforeseen("true"), lab.end()) == ("{}", "{}", "Done.")
    assert Journal(lab.store).ids() == []


@on_linux
@pytest.mark.parametrize("deed", ["rm", "chmod 666", "chmod 0"])
def test_a_key_that_was_touched_first_still_comes_back(lab, deed):
    before = lab.state()
    told = lab.unforeseen(f"{TOUCH}; {deed} @H/.env @H/mcp-tokens/one.json")
    lab.guard("undo")
    assert ("`.env`, `mcp-tokens/one.json`" in told, "cannot" in told, lab.state()) == (True, False, before)
    assert (lab.home / ".env").stat().st_nlink == 1


@pytest.mark.parametrize("name", [".env", "mcp-tokens/one.json"])
def test_no_write_of_the_same_length_passes_for_a_touch(each_way, unguarded, name):
    def through_a_map():
        with (lab.home / name).open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
            mapped.write(b"+")

    time.sleep(0.05)
    lab = unguarded.start()
    assert "cannot be brought back" in lab.call("", through_a_map)
    assert "cannot be brought back" in lab.unforeseen(f"printf - 1<> @H/{name}; {TOUCH}")


@on_linux
@pytest.mark.parametrize("name", [".env", "mcp-tokens/one.json"])
def test_a_key_that_keeps_its_size_and_its_time_is_told_only_if_a_call_wrote_to_it(unguarded, name):
    os.utime(unguarded.home / name, (1, 1))
    lab, keeping_the_time = (
        unguarded.start(),
        f"printf - 1<> {unguarded.home / name}; touch -d @1 {unguarded.home / name}",
    )
    lab.bash(keeping_the_time)
    assert lab.unforeseen(f"cat @H/{name}; : >> @H/{name}; touch -d @1 @H/{name}") == "{}"
    assert f"could not be kept: `{name}`" in lab.unforeseen(keeping_the_time)
    assert lab.unforeseen("true") == "{}"


def test_a_key_that_has_grown_may_only_have_been_added_to(lab):
    assert "perhaps it was only added to: `.env`" in lab.unforeseen("echo B=2 >> @H/.env")


def test_without_notifications_a_touched_key_is_told_as_a_doubt(unguarded, monkeypatch):
    monkeypatch.setattr(notifications, "LOCAL_DISKS", set())
    lab = unguarded.start()
    assert "perhaps the content is too: `.env`" in lab.unforeseen(TOUCH)
    assert "perhaps" not in lab.unforeseen("echo x > @H/.env")


@pytest.mark.parametrize("name", [".env", "mcp-tokens/one.json", SKILL])
@pytest.mark.parametrize("later", ["touch {0}", "echo Mine >> {0}", "sed -i 1iMine {0}"])
def test_a_mode_is_told_and_goes_back_whatever_the_file_holds_by_then(lab, name, later):
    (path := lab.home / name).chmod(0o600)
    assert f"The mode went from 600 to 666: `{name}`." in lab.unforeseen(f"chmod 666 {path}")
    (lab.call if "touch" in later else lab.bash)(later.format(path))
    content = path.read_bytes()
    assert "Not put back" not in lab.guard("undo")
    assert state_of(lab.home, [name]) == {name: (content, 0o600)}
    assert name != ".env" or path.stat().st_nlink == 1
