"""Homes as people really lay them out: behind links, with cloned profiles, and with sign-ins further down."""

import pytest

from guard.keeping.journal import Journal
from guard.keeping.rounds import Call
from guard.keeping.store import Store
from guard.keeping.watch import Watch
from guard.table import SETTINGS
from guard_lab import state_of, write_files


@pytest.mark.parametrize("linked", ["profiles/work", "profiles"])
def test_a_profile_that_is_elsewhere_is_protected(unguarded, linked):
    unguarded.bash(f"mv ~/.hermes/{linked} ~/big; ln -s ~/big ~/.hermes/{linked}")
    lab, before = unguarded.start(), unguarded.state()
    commands = ["rm -r @H/profiles/work/memories", "rm @H/profiles/work/.env", "rm -r ../big", f"rm @H/{linked}"]
    assert set(map(lab.ruling, commands)) == {"block"}
    for each in commands:
        assert "Deleted: `profiles" in lab.unforeseen(each)
        assert ("Not put back" in lab.guard("undo"), lab.state()) == (False, before), each


def test_a_link_to_the_home_is_refused_and_put_back(unguarded):
    unguarded.bash("mv ~/.hermes ~/data; ln -s ~/data ~/.hermes")
    lab, before = unguarded.start(), unguarded.state()
    assert set(map(lab.ruling, ["rm -rf @H", "mv @H ../old", "rm -r ../data"])) == {"block"}
    assert ("Put back at once" in lab.unforeseen("rm -rf ~/.hermes"), lab.state()) == (True, before)


def test_a_linked_plugin_is_protected(unguarded):
    write_files(unguarded.user, {"mine/plugin.yaml": "name: mine\n", "mine/__init__.py": "a = 1\n"})
    (unguarded.home / "plugins/mine").symlink_to(unguarded.user / "mine")
    lab = unguarded.start()
    assert (lab.ruling("rm @H/plugins/mine/*"), "`plugins/mine/" in lab.unforeseen("rm ~/mine/*")) == ("block", True)
    lab.guard("undo")
    assert lab.bash("cat ~/mine/__init__.py") == "a = 1\n"


@pytest.mark.parametrize(
    "name",
    [
        "platforms/pairing/telegram-approved.json", "platforms/whatsapp/session/creds.json", "shared/nous_auth.json",
        "profiles/work/platforms/matrix/store/crypto.db", "memory_store.db", "kanban/boards/a/kanban.db", "honcho.json",
    ],
)  # fmt: skip
def test_sign_ins_and_data_further_down_are_refused_and_come_back(unguarded, name):
    write_files(unguarded.home, {name: "Mine."})
    lab, folder = unguarded.start(), name.removeprefix("profiles/work/").partition("/")[0]
    command = f"rm -rf @H/{folder} @H/profiles/work/{folder}"
    assert (lab.ruling(command), "Deleted" in lab.unforeseen(command)) == ("block", True)
    lab.guard("undo")
    assert (lab.home / name).read_text() == "Mine."


def test_a_sign_in_may_be_renewed_by_its_own_program_but_not_cut_short(unguarded):
    session = "platforms/whatsapp/session"
    write_files(unguarded.home, dict.fromkeys(["google_token.json", f"{session}/creds.json", f"{session}/1"], "Older."))
    lab = unguarded.start()
    assert lab.unforeseen(f"cd @H; echo Newer | tee google_token.json {session}/creds.json; rm {session}/1") == "{}"
    assert "cannot be brought back" in lab.unforeseen("echo {} > @H/google_token.json; : > @H/google_token.json")


@pytest.mark.parametrize(("name", "is_told"), [("google_token.json", True), ("slack_tokens.json", False)])
def test_a_single_token_that_has_doubled_was_not_renewed(unguarded, name, is_told):
    write_files(unguarded.home, {name: "Older."})
    assert ("cannot be brought back" in unguarded.start().unforeseen(f"seq 100 > @H/{name}")) == is_told


def test_the_status_names_a_cloned_profile_that_lacks_the_guard(lab):
    lab.bash("cd ~/.hermes; mkdir plugins/offcuts-guard; cp config.yaml profiles/work")
    assert "there too: the agent of `work`." in lab.guard("status")
    lab.bash("mkdir -p ~/.hermes/profiles/work/plugins/offcuts-guard")
    assert "Not guarded" not in lab.guard("status")


def test_a_profile_that_was_renamed_unread_gets_its_key_back(lab):
    before = lab.state()
    lab.unforeseen("mv @H/profiles/work @H/profiles/job"), lab.call("true")
    assert ("Not put back" in lab.guard("undo"), lab.state()) == (False, before)


def test_folders_get_their_modes_back(unguarded):
    folders = [unguarded.home / "profiles", unguarded.home / "skills/tidy/scripts"]
    folders[1].chmod(0o555)
    lab, before = unguarded.start(), [each.stat().st_mode for each in folders]
    for command in ("chmod -R 777 @H", "chmod -R u+w @H; rm -r @H/profiles @H/skills"):
        lab.unforeseen(command), lab.guard("undo")
        assert [each.stat().st_mode for each in folders] == before


def test_what_another_hermes_kept_quietly_is_not_told_again(lab):
    def in_another_hermes():
        (other := Watch(Store(lab.store.homes))).open(1, Call("terminal", excused=[SETTINGS], commands=["config"]))
        lab.bash("echo 'a: 1' >> ~/.hermes/config.yaml"), other.close([1]), other.stop()

    assert (lab.call("", in_another_hermes), [e.kind for e in Journal(lab.store).newest_first()]) == ("{}", ["kept"])


SCRATCH = ["skills/tidy/build/a.o", "skills/tidy/logs/a.log.1", "memories/MEMORY.md.bak.20260101", "scripts/.seen.json"]


def test_scratch_goes_quietly_and_can_come_back(unguarded):
    write_files(unguarded.home, dict.fromkeys(SCRATCH, "x"))
    lab, before = unguarded.start(), state_of(unguarded.home, SCRATCH)
    tidy = "cd @H; rm -r skills/tidy/{build,logs} memories/*.bak.*; echo 2 > scripts/.seen.json; chmod +x SOUL.md"
    assert "_guard" not in lab.call(tidy)
    assert ("Not put back" in lab.guard("undo 1"), state_of(lab.home, SCRATCH)) == (False, before)


@pytest.mark.parametrize(
    "name",
    [
        "build/SKILL.md",
        "tidy/logs/SKILL.md",
        "db.backup/SKILL.md",
        "tidy/state-tax-rates.json",
        "../memories/state.json",
    ],
)
def test_what_only_has_such_a_name_is_no_scratch(unguarded, name):
    write_files(unguarded.home / "skills", {name: "Mine."})
    lab = unguarded.start()
    command = f"rm -r @H/skills/{name.removesuffix('/SKILL.md')}" if "SKILL" in name else f"echo > @H/skills/{name}"
    assert (lab.ruling(command) != "pass", "_guard" in lab.unforeseen(command)) == (True, True)


def test_in_a_repository_of_dotfiles_a_stash_of_untracked_files_is_refused(lab):
    lab.bash("cd ~; git init -q; git add work/src")
    harmful = ["git stash -u", "cd ~; git stash push --all -m 'For now' -- .hermes/memories"]
    harmless = ["git stash", "git stash show -u", "git stash push -u -- src"]
    assert list(map(lab.ruling, harmful + harmless)) == ["block"] * 2 + ["pass"] * 3


def test_a_backup_may_be_unpacked_into_a_folder_of_its_own(lab):
    lab.bash("tar czf b.tgz -C ~ .hermes")
    assert [lab.ruling(f"cd ~; tar xzf work/b.tgz {e}") for e in ("--one-top-level=old", "")] == ["pass", "block"]


@pytest.mark.parametrize(
    "name", ["memories/USER.md", "cron/jobs.json", "plugins/other/notes.txt", "skills/tidy/scripts"]
)
def test_a_file_or_a_part_of_a_skill_that_is_linked_to_the_dotfiles_is_protected(unguarded, name):
    unguarded.bash(f"mv ~/.hermes/{name} ~/dot; ln -s ~/dot ~/.hermes/{name}")
    lab, file = unguarded.start(), name + "/run.sh" * name.endswith("scripts")
    before = (lab.home / file).read_text()
    assert (lab.ruling(f"echo x > @H/{file}"), f"`{file}`" in lab.unforeseen(f"echo x > @H/{file}")) == (
        "approve",
        True,
    )
    assert ("Not put back" in lab.guard("undo"), (lab.home / file).read_text()) == (False, before)


def test_a_skill_that_is_named_like_a_log_is_protected_and_its_own_log_is_not(unguarded):
    names = ["skills/work.log/SKILL.md", "skills/work.log/run.log"]
    write_files(unguarded.home, dict.fromkeys(names, "Mine."))
    lab, before = unguarded.start(), state_of(unguarded.home, names)
    assert [lab.ruling(f"rm @H/{each}") for each in names] == ["block", "pass"]
    for command in ("echo Other > @H/skills/work.log/SKILL.md", "rm -r @H/skills/work.log"):
        assert "work.log" in lab.unforeseen(command)
        assert ("Not put back" in lab.guard("undo"), state_of(lab.home, names)) == (False, before)


MOVE = "cd ~; cp -a .hermes data; rm -r .hermes; ln -s data .hermes"


def test_an_earlier_change_can_be_undone_after_the_user_has_moved_the_home(lab):
    before = state_of(lab.home)
    lab.unforeseen("rm -r @H/skills"), lab.end(), lab.registration.stop(), lab.bash(MOVE)
    lab.start().call("true")
    assert ("Undid 1" in lab.guard("undo 1"), state_of(lab.home)) == (True, before)


def test_a_call_that_moves_the_home_is_told_to_need_a_restart(lab):
    assert "Restart Hermes at once" in lab.unforeseen(MOVE)


def test_a_folder_for_sign_ins_that_holds_none_may_go(lab):
    (lab.home / "pairing").mkdir()
    assert [lab.ruling(f"rm -r @H/{each}") for each in ("pairing", "mcp-tokens")] == ["pass", "block"]


def test_undo_makes_no_ghost_of_a_profile_that_was_renamed_since(lab):
    before = lab.state()
    lab.unforeseen("rm @H/profiles/work/.env"), lab.bash("cd ~/.hermes/profiles; mv work job")
    assert ("Rename it back" in lab.guard("undo"), (lab.home / "profiles/work").exists()) == (True, False)
    lab.bash("cd ~/.hermes/profiles; mv job work"), lab.guard("undo")
    assert lab.state() == before
