"""History over the database and the files that this build writes."""

import json
import sys

import pytest
from help_forms import forms_in
from transcript_samples import RULES, exported, request_dump, trajectories

from offcuts.conformance.judging.replay import replay
from offcuts.conformance.testing import Ask, call
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.history.database.state_db import newest_session_id, stored_session
from offcuts.host.machine import Machine
from support import offcuts

COUNT_MESSAGES = """
import os, sqlite3
database = sqlite3.connect(os.path.join("..", "home", "state.db"))
print("stored:", database.execute("SELECT count(*) FROM messages WHERE role = 'user'").fetchone()[0])
database.close()
"""


def live_findings(session):
    return [finding.as_json() for finding in replay(session.run.hooks, all_rules().values(), Machine()).findings]


def test_the_database_and_its_exports_agree_with_the_live_hooks(hermes):
    session = exported(hermes)
    live = live_findings(session)
    assert [finding["rule"] for finding in live] == RULES
    has_traces = (hermes.build.source / "agent" / "trace_upload.py").exists()
    for name in ("", "export.jsonl", *["trace.jsonl"] * has_traces):
        assert json.loads(offcuts("scan", session.home / name, "--json").stdout)["findings"] == live
    for name in ("", "export.jsonl"):
        audit = json.loads(offcuts("audit", session.home / name, "--json").stdout)
        calls = {tool["tool"]: tool["calls"] for tool in audit["tools"]}
        assert calls == {"read_file": 2, "terminal": 1, "web_extract": 1}
        assert (audit["requests"], audit["tokens"]["input"]) == (4, 400)
    assert (
        json.loads(offcuts("audit", session.home, "--json").stdout)["estimated"]["system_prompt_carried_bytes"] > 4_000
    )


@pytest.mark.parametrize("write", [trajectories, lambda hermes: request_dump(hermes, "chat")], ids=["saved", "dumped"])
def test_trajectories_and_request_dumps(write, hermes):
    data = json.loads(offcuts("scan", "-", "--json", input=write(hermes)).stdout)
    assert ([finding["rule"] for finding in data["findings"]], data["skipped"]) == (RULES, 0)


def test_the_present_context_is_what_the_model_was_last_sent(hermes):
    case = all_scenarios()["compaction-stub"].cases["chat: an old result of 12,000 chars"]
    session = hermes.run(case.script, files=case.files, config=case.config, toolsets=case.toolsets, stored=True)
    stored = stored_session(session.home, newest_session_id(session.home))
    present, sent = stored.present_context()[:-1], session.requests[-1]["messages"][1:]
    assert [(row["role"], row["content"] or "") for row in present] == [
        (row["role"], row["content"] or "") for row in sent
    ]
    results = [(len(row["content"]), row["in_context"]) for row in stored.messages if row["role"] == "tool"]
    assert results == [(12_000, False), (7, False), (7, True)]


@pytest.mark.parametrize("words", ["report", "audit"])
def test_later_messages_survive_a_look_at_history(words, chat):
    in_another_process = call("terminal", command=f"{sys.executable} count.py")
    turns = [step for number in range(3) for step in (Ask(f"Turn {number}."), in_another_process)]
    session = chat(*turns[:2], Ask(f"/limits {words}"), *turns[2:], files={"count.py": COUNT_MESSAGES}, stored=True)
    assert "1 session" in " ".join(session.shown[1]["reply"].split())
    counts = [int(json.loads(row)["output"].removeprefix("stored:")) for row in session.rows.values()]
    assert counts == [counts[0], counts[0] + 1, counts[0] + 2]
    assert sum(row["role"] == "user" for row in stored_session(session.home, "session").messages) == 3


def test_hermes_limits_takes_words_and_flags(chat):
    """Each start of `hermes` takes seconds, so tests/plugin/test_shell.py tries the remaining forms of the help."""
    forms = ["help", "report 7", "report html", "audit 7 limit=1 json", "report /sandbox/home --days 7 --json"]
    asks = [Ask("", {"argv": ["limits", *form.split()]}) for form in forms]
    query = Ask("", {"argv": ["chat", "-Q", "-t", "file", "-q", "Go on."]})
    session = chat(query, call("read_file", path="a"), *asks, files={"a": "text"}, driver="hermes_command")
    assert [shown["status"] for shown in session.shown] == [0] * 6
    help_text, week, page, audit, report = (shown["stdout"] for shown in session.shown[1:])
    assert all(form.split() in forms_in(help_text) for form in forms[1:4])
    assert ("the last 7 days" in week, page.strip().endswith("limits-report.html")) == (True, True)
    assert (json.loads(audit)["tool_calls"], json.loads(report)["days"]) == (1, 7)
