"""A call that moves or renames something, and the work that follows in its new place."""

import time

import pytest

from guard.keeping import new_links
from guard_lab import write_files

LINK = "mkdir -p ~/dot; mv @H/{0} ~/dot/; ln -s ~/dot/{0} @H/{0}"
LATER = {"SOUL.md": "SOUL.md", "memories": "memories/USER.md", "skills": "skills/new/SKILL.md"}


def work_on(lab, name):
    time.sleep(0.02), write_files(lab.home, {name: "Later."}), lab.call("true")


@pytest.mark.parametrize("name", [*LATER, "config.yaml"])
def test_a_link_in_its_place_is_told_as_that_and_undone(each_way, lab, name):
    before, told = lab.state(), lab.unforeseen(LINK.format(name))
    assert (f"`{name}` is now a link to" in told, "Deleted" in told, (lab.home / name).is_symlink()) == (
        True,
        False,
        True,
    )
    lab.guard("undo")
    assert (lab.state(), (lab.home / name).is_symlink()) == (before, False)


@pytest.mark.parametrize("text", ["model: two", None])
def test_a_link_to_settings_without_the_guard_is_not_left(lab, text):
    write_files(lab.user, {"other.yaml": text} if text else {})
    assert "Put back at once" in lab.unforeseen("ln -sf ~/other.yaml @H/config.yaml")


@pytest.mark.parametrize(("name", "later"), LATER.items())
def test_later_work_behind_it_stays_in_sight_unless_forced(lab, name, later):
    before = lab.state()
    lab.unforeseen(LINK.format(name) + "; rm @H/cron/jobs.json"), work_on(lab, later)
    said = lab.guard("undo")
    assert (said.count("Not put back"), "later work behind it" in said, "`cron/jobs.json`" in said) == (1, True, True)
    assert (lab.home / later).read_text() == "Later."
    assert ("no longer sees it" in lab.guard("undo 1 force"), lab.state()) == (True, before)
    assert (lab.user / "dot" / later).read_text() == "Later."


def test_also_behind_a_link_that_was_led_elsewhere(lab):
    lab.bash(LINK.format("memories").replace("@H", "~/.hermes")), lab.call("true")
    lab.unforeseen("mv ~/dot ~/files; ln -sfn ~/files/memories @H/memories"), work_on(lab, later := LATER["memories"])
    assert (lab.guard("undo").count("Not put back"), (lab.home / later).read_text()) == (1, "Later.")


@pytest.mark.parametrize("edit", ["true", "sed -i s/name:.*/name:neat/ neat/SKILL.md"])
@pytest.mark.parametrize("then", ["an edit", "a delete"])
def test_a_renamed_skill_goes_back_with_its_old_name_and_its_later_work(lab, edit, then):
    before, script = lab.state()[0], "skills/tidy/scripts/run.sh"
    assert "Moved: `skills/tidy` to `skills/neat`" in lab.unforeseen(f"cd @H/skills; mv tidy neat; {edit}")
    work_on(lab, "skills/neat/scripts/run.sh") if then == "an edit" else lab.bash("rm -r ~/.hermes/skills/neat")
    assert ("force" in lab.guard("undo"), (lab.home / "skills/neat").exists()) == (False, False)
    assert lab.state()[0] == before | ({script: (b"Later.", 0o755)} if then == "an edit" else {})


def test_one_whose_name_was_replaced_throughout_is_known_as_renamed(lab):
    write_files(lab.home, {"skills/tidy/SKILL.md": "---\nname: tidy\n---\nRun tidy, then tidy again.\n"})
    assert "Moved: " in lab.unforeseen("cd @H/skills; mv tidy mytidy; sed -i s/tidy/mytidy/ mytidy/SKILL.md")


def test_two_renames_are_undone_newest_first(lab):
    before = lab.state()
    lab.unforeseen("cd @H/skills; mv tidy neat"), lab.unforeseen("cd @H/skills; mv neat trim")
    assert "undo change 2 first" in lab.guard("undo 1")
    lab.guard("undo 2"), lab.guard("undo 1")
    assert (lab.state(), sorted(each.name for each in (lab.home / "skills").iterdir())) == (
        before,
        ["my notes", "tidy"],
    )


@pytest.mark.parametrize("work", ["mv scripts/run.sh scripts/go.sh", "rm -r scripts", "echo x > .settings"])
def test_a_rename_a_delete_or_a_hidden_file_behind_a_link_is_later_work_too(lab, work):
    lab.unforeseen(LINK.format("skills")), lab.bash(f"sleep 0.02; cd ~/dot/skills/tidy; {work}")
    assert "later work behind it" in lab.guard("undo")


def test_so_may_be_what_is_too_much_to_look_through(lab, monkeypatch):
    lab.unforeseen(LINK.format("skills")), monkeypatch.setattr(new_links, "MOST_FOLDERS", 1)
    assert "later work behind it" in lab.guard("undo")


GIT = "unset GIT_DIR; git -C ~ -c user.name=a -c user.email=a@example.test"


def test_a_repository_of_the_whole_user_folder_takes_in_nothing_of_the_store(lab):
    lab.unforeseen("rm @H/SOUL.md"), lab.unforeseen(f"{GIT} init -q; {GIT} add -A; {GIT} commit -qm all")
    tracked = lab.bash(f"{GIT} ls-files")
    assert (".hermes/config.yaml" in tracked, "offcuts-guard" in tracked) == (True, False)
    lab.say("now", "An egret."), lab.database.executescript("PRAGMA wal_checkpoint")
    before = lab.state()
    assert "Put back at once: `state.db`" in lab.unforeseen(f"{GIT} checkout -q .")
    assert (lab.guard("undo"), lab.state())[1] == before


def test_a_key_that_cannot_come_back_is_at_least_shut_to_others_again(lab):
    (key := lab.home / ".env").chmod(0o600), lab.unforeseen("echo x > @H/.env; chmod 644 @H/.env; rm @H/SOUL.md")
    assert ("`.env` has the mode 600 again." in lab.guard("undo"), key.stat().st_mode & 0o777) == (True, 0o600)


def test_a_sign_in_that_renews_itself_is_told_if_it_is_opened_to_others(each_way, lab):
    write_files(lab.home, {"google_token.json": "{}"}), (key := lab.home / "google_token.json").chmod(0o600)
    assert "from 600 to 644: `google_token.json`" in lab.unforeseen(f"chmod 644 {key}")
    assert (lab.guard("undo")[:5], key.stat().st_mode & 0o777) == ("Undid", 0o600)


def test_the_guards_own_spare_links_are_no_later_work(lab):
    before = lab.state()
    lab.unforeseen(LINK.format("plugin-data"))
    assert ("later work" in lab.guard("undo"), (lab.home / "plugin-data").is_symlink(), lab.state()) == (
        False,
        False,
        before,
    )


def test_a_renamed_profile_keeps_its_skills_when_the_old_one_comes_back(lab):
    write_files(lab.home, {"profiles/work/skills/w/SKILL.md": "W."})
    lab.unforeseen("cd @H/profiles; mv work job"), lab.guard("undo")
    assert [(lab.home / f"profiles/{each}/skills/w/SKILL.md").exists() for each in ("work", "job")] == [True, True]


def test_a_profile_behind_a_new_link_has_lost_nothing_and_is_guarded_in_its_new_place(each_way, lab):
    before, told = lab.state(), lab.unforeseen("mkdir ~/dot; mv @H/profiles/work ~/dot; ln -s ~/dot/work @H/profiles")
    assert ("_guard" in told, lab.state(), lab.ruling("rm -r ~/dot/work/memories")) == (False, before, "block")
    assert "Deleted" in lab.unforeseen("rm -r ~/dot")
    assert ("Not put back" in lab.guard("undo"), lab.state()) == (False, before)
