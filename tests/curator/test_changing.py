"""The gatekeeper, apply and the refresh, with stand-ins for Hermes's functions. tests/live has the real ones."""

import io
import threading
from types import SimpleNamespace
from unittest import mock

import pytest

from curator.errors import CuratorError
from curator.hermes import commands, host, refresh, runs
from curator.hermes.applying import apply
from curator.hermes.gatekeeper import objection
from curator.hermes.registration import Registration
from curator.records import Records
from curator.settings import settings_from
from curator_lab import BODY, MORE, skill_text, survey_of, write_skill


@pytest.fixture(autouse=True)
def hermes_parts(home, monkeypatch):
    def archive_skill(name):
        (home / "skills/.archive").mkdir(exist_ok=True)
        return True, (home / "skills" / name).rename(home / "skills/.archive" / name)

    parts = SimpleNamespace(
        archive_skill=archive_skill,
        snapshot_skills=lambda _: "snapshot",
        get_hermes_home=lambda: home,
        load_config=dict,
        given={"mode": "apply"},
    )
    monkeypatch.setattr(host, "function", lambda module, name: getattr(parts, name))
    monkeypatch.setattr(host, "settings", lambda: settings_from(parts.given))
    monkeypatch.setattr(host, "archives_on_delete", lambda: True)
    write_skill(home, "part"), write_skill(home, "near", BODY + "\nBe quick.\n", {"scripts/a": "x"})
    write_skill(home, "whole", BODY + MORE)
    return parts


@pytest.mark.parametrize(
    ("operation", "passes"),
    [
        ({"action": "delete", "name": "part", "absorbed_into": "near"}, True),
        ({"action": "delete", "name": "near", "absorbed_into": "whole"}, False),
        ({"action": "delete", "name": "part"}, False),
        ({"action": "create", "name": "new", "content": "x"}, True),
        ({"action": "create", "name": "part", "content": "x"}, False),
        ({"action": "patch", "name": "whole", "old_string": "channel.", "new_string": "channel. Be quick."}, True),
        ({"action": "patch", "name": "whole", "old_string": "Never", "new_string": "Always"}, False),
        ({"action": "patch", "name": "whole", "old_string": "never", "new_string": "never"}, False),
        ({"action": "patch", "name": "whole", "content": skill_text("whole")}, False),
        ({"action": "edit", "name": "part", "content": skill_text("part", BODY + MORE)}, True),
        ({"action": "edit", "name": "part", "content": skill_text("renamed")}, False),
        ({"action": "write_file", "name": "whole", "file_path": "scripts/a", "file_content": "x"}, True),
        ({"action": "write_file", "name": "near", "file_path": "./scripts//a", "file_content": "y"}, False),
        ({"action": "remove_file", "name": "near", "file_path": "scripts/a"}, False),
        ({"action": "rename", "name": "part"}, False),
    ],
)
def test_the_gatekeeper_reads_both_shapes(operation, passes):
    for arguments in (operation, {"operations": [{"action": "create", "name": "first"}, operation]}):
        assert (not objection("skill_manage", arguments, is_dry=False)) is passes
        assert "dry run" in objection("skill_manage", arguments, is_dry=True)


@pytest.mark.parametrize(
    ("command", "passes"),
    [
        ("ls ~/.hermes/skills | wc -l", True),
        ("mv a b", False),
        ("cat a > b", False),
        ("ls; mv a b", False),
        ("ls\nmv a b", False),
        ("find . -de''lete", False),
        ("ls $(mv a b)", False),
    ],
)
def test_its_terminal_may_only_look(command, passes):
    assert (not objection("terminal", {"command": command}, is_dry=False)) is passes


@pytest.mark.parametrize("change", ["skills/part/new.txt", "skills/near/SKILL.md", "skills/.bundled_manifest"])
def test_apply_checks_again_after_the_snapshot(change, home, hermes_parts):
    hermes_parts.snapshot_skills = lambda _: (home / change).write_text("part")
    applied = apply(survey_of(home).plans, bool, print)
    assert (applied.archived, bool(applied.failure), (home / "skills/part").is_dir()) == ([], True, True)


@pytest.mark.parametrize(
    ("cause", "mode", "in_a_chat"),
    [("always dry", "apply", True), ("mode apply", "guard", False), ("no snapshot", "apply", False)],
)
def test_apply_is_refused(cause, mode, in_a_chat, home, hermes_parts):
    hermes_parts.given, hermes_parts.snapshot_skills = {"mode": mode}, lambda _: None
    text, status = commands.Commands(None, in_a_chat).answer(["run", "--apply"])
    assert (status, cause in text, (home / "skills/part").is_dir()) == (2, True, True)


@pytest.mark.parametrize(
    ("typed", "is_a_terminal", "agrees"), [("yes\n", True, True), ("\n", True, False), ("yes\n", False, False)]
)
def test_only_a_yes_at_a_terminal_counts(typed, is_a_terminal, agrees, home, monkeypatch):
    (keyboard := io.StringIO(typed)).isatty = lambda: is_a_terminal
    monkeypatch.setattr("sys.stdin", keyboard)
    plans = [plan._replace(basis="judgment") for plan in survey_of(home).plans]
    assert bool(apply(plans, commands._agrees, print).archived) is agrees


def test_a_burst_of_changes_gives_one_dry_refresh_after_a_busy_one(home, monkeypatch):
    timers = []

    class Timer(threading.Timer):
        def start(self):
            timers.append(self)

    monkeypatch.setattr(refresh.threading, "Timer", Timer)
    refresher, records = refresh.Refresher(None), Records(home)
    refresher.skills_changed(), refresher.skills_changed()
    assert [(each.interval, each.finished.is_set()) for each in timers] == [(60, True), (60, False)]
    with records.alone():
        timers[1].function(*timers[1].args)
    timers[2].function(*timers[2].args)
    assert ([each["kind"] for each in records.newest(9)], records.page.exists(), len(runs.inventory().skills)) == (
        ["run"],
        True,
        3,
    )


@pytest.mark.parametrize("value", [True, "on", " Yes ", "approve"])
def test_apply_refuses_while_writes_to_skills_need_approval(home, hermes_parts, value):
    plans = survey_of(home).plans
    hermes_parts.load_config = lambda: {"skills": {"write_approval": value}}
    with pytest.raises(CuratorError, match="write_approval is on"):
        apply(plans, lambda _: True, print)
    assert (home / "skills/part").is_dir()
    hermes_parts.load_config = lambda: {"skills": {"write_approval": False}}
    assert [each["name"] for each in apply(plans, lambda _: True, print).archived] == ["part"]


@pytest.mark.parametrize(("rows", "kept"), [(0, []), (2, ["c", "b"])])
def test_the_log_keeps_the_rows_that_the_user_allows_and_is_private(home, hermes_parts, rows, kept):
    hermes_parts.given = {"log_rows": rows}
    with (records := Records(home)).alone():
        for text in "abc":
            runs.log("run", text)
    assert [each["text"] for each in records.newest(9)] == kept
    assert {path.stat().st_mode & 0o777 for path in records.folder.iterdir()} == {0o600}


def test_a_dry_run_stays_dry_when_hermes_loads_its_plugins_anew(monkeypatch):
    def load():
        Registration(ctx := mock.Mock()).register()
        return dict(each.args for each in ctx.register_hook.call_args_list)

    monkeypatch.setattr(host, "settings", lambda: mock.Mock(mode="guard", guards=True))
    monkeypatch.setattr(runs, "survey", lambda _: mock.Mock(plans=[], near=[]))
    monkeypatch.setattr(host, "has_hook", lambda _: True)
    load()["pre_llm_call"](platform="curator", session_id="a pass", user_message="DRY-RUN")
    answers = [
        load()["pre_tool_call"](tool_name="skill_manage", args={"action": "delete", "name": "a"}, session_id=each)
        for each in ("a pass", "the user's")
    ]
    assert [each and each["action"] for each in answers] == ["block", None]
