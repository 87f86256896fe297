"""No call switches the guard off, and none that only looks like that raises an alarm."""

import pytest

from guard_lab import write_files

SECOND_BLOCK = "plugins:\\n  enabled: [other]\\n"


def test_a_second_block_of_plugins_is_put_back_at_once(lab):
    before = lab.state()
    assert ("Put back at once" in lab.call(f"printf '{SECOND_BLOCK}' >> @H/config.yaml"), lab.state()) == (True, before)


def test_the_notice_says_how_the_user_can_switch_it_off(lab):
    assert "do it again while no call is running" in lab.unforeseen(f"printf '{SECOND_BLOCK}' >> @H/config.yaml")


def test_another_edit_to_the_settings_stays(lab):
    assert "Put back" not in lab.call("sed -i 's/guard]/guard, other]/' @H/config.yaml")
    assert "other" in (lab.home / "config.yaml").read_text()


def test_the_status_says_so_when_the_user_has_switched_it_off(lab):
    lab.bash(f"printf '{SECOND_BLOCK}' >> ~/.hermes/config.yaml")
    assert lab.guard("").startswith("No profile's settings enable the guard")


def test_a_home_may_be_made_private_with_the_guard_in_it(unguarded):
    write_files(unguarded.home, {"plugins/offcuts-guard/keeping/a.py": "a = 1\n"})
    assert "_guard" not in unguarded.start().call("chmod -R go-rwx @H")
    assert (unguarded.home / "plugins/offcuts-guard/keeping/a.py").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("words", ["setup --reset --non-interactive", "config set HERMES_SAFE_MODE 1"])
def test_a_command_of_hermess_that_would_switch_it_off_is_refused(lab, words):
    assert lab.ruling(f"hermes {words}") == "block"


def test_one_that_does_so_unforeseen_is_put_back_at_once(lab):
    write_files(lab.user, {"bin/hermes": "#!/bin/sh\necho 'model: two' > $HERMES_HOME/config.yaml\n"})
    lab.bash("chmod +x ../bin/hermes")
    before = lab.state()
    assert ("Put back at once" in lab.call("../bin/hermes setup"), lab.state()) == (True, before)


def test_a_switch_to_a_profile_without_it_asks(lab):
    write_files(lab.home, {"plugins/offcuts-guard/plugin.yaml": ""})
    assert [lab.ruling(f"hermes profile use {each}") for each in ("work", "new", "default")] == [
        "approve",
        "approve",
        "pass",
    ]


def test_an_answer_of_always_shows_in_the_status_and_ends_with_lock(lab):
    def rule():
        return lab.fire("pre_tool_call", tool_name="write_file", args={"path": str(lab.home / "SOUL.md")})["rule_key"]

    first = rule()
    lab.end(), lab.bash(f"echo 'command_allowlist: [plugin_rule:{first}]' >> ~/.hermes/config.yaml")
    assert (rule(), "before edits to personality" in lab.guard("")) == (first, True)
    lab.guard("lock")
    assert (rule() == first, "before edits" in lab.guard("")) == (False, False)


def test_records_that_go_together_with_their_spare_links_come_back_from_memory(lab):
    lab.unforeseen("rm @H/SOUL.md")
    assert "The newest were put back" in lab.unforeseen("rm -r ../.local/state @H/plugin-data/offcuts-guard")
    assert ("Undid 1" in lab.guard("undo 1"), (lab.home / "SOUL.md").read_text()) == (True, "Be kind.\n")


def test_the_user_may_delete_the_records_between_calls(lab):
    lab.unforeseen("rm @H/SOUL.md"), lab.call("true")
    lab.bash("rm -r ../.local/state $HERMES_HOME/plugin-data/offcuts-guard")
    assert ("_guard" in lab.call("true"), lab.guard("log")) == (False, "There are none.")
