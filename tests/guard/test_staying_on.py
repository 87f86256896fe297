"""No call switches the guard off, and none that only looks like that raises an alarm."""

from guard_lab import write_files

SECOND_BLOCK = "plugins:\\n  enabled: [other]\\n"


def test_a_second_block_of_plugins_is_put_back_at_once(lab):
    before = lab.state()
    assert ("Put back at once" in lab.call(f"printf '{SECOND_BLOCK}' >> @H/config.yaml"), lab.state()) == (True, before)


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
