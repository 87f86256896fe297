"""What users reported of the prompt, of scheduled jobs and of `scan`, through the installed plugin on a real Hermes."""

import json
import re

import pytest

from offcuts.conformance.testing import Ask, Reply, Text, call, together
from offcuts.fixture_gen.rig.sandbox import WORK
from offcuts.fixture_gen.scenarios import all_scenarios
from support import cards_in, flat, offcuts

READY = Ask("/limits")  # it waits for the loading
QUERY = Ask("", {"argv": ["chat", "-Q", "-t", "file,memory", "-q", "Go on."]})
LONG_RULES = "".join(f"Rule {number:04}: keep the widgets of shelf {number} in order.\n" for number in range(600))
SMALL_WINDOW = {"model.context_length": 64_000}


def scanned(session, rule_id):
    findings = json.loads(offcuts("scan", session.home, "--json", "--rule", rule_id).stdout)["findings"]
    return [(finding["certainty"], finding["seen"], finding["total"]) for finding in findings]


def test_a_line_added_to_a_rules_file_that_was_already_cut(chat):
    edit = Ask(options={"write": {f"{WORK}/AGENTS.md": LONG_RULES + "Never push.\n"}})
    script = READY, Ask(), Reply("One."), edit, Reply("Two.")
    session = chat(*script, files={"AGENTS.md": LONG_RULES}, config=SMALL_WINDOW, stored=True)
    edited = cards_in(session)[-1]
    arrived = sum(line in json.dumps(session.requests[-1]) for line in LONG_RULES.splitlines())
    assert f"cut, and then edited, and the model has only {arrived} of 601 lines" in edited
    assert "1 of those that it lacks is new" in edited
    assert scanned(session, "context-file-cut") == [("certain", 18_000, pytest.approx(len(LONG_RULES), abs=20))]


def test_a_resumed_session_is_not_told_again_to_raise_the_cap(chat, evidence):
    if "context_file_max_chars" not in evidence.cells["context-file-cut"].fixes:
        pytest.skip("this build has no such setting")
    raised = Ask("", {"argv": ["config", "set", "context_file_max_chars", "40000"]})
    resumed, last = Ask("", {"argv": ["chat", "-Q", "-c", "-q", "Go on."]}), Ask("", {"argv": ["limits", "last"]})
    session = chat(QUERY, Reply("One."), raised, resumed, Reply("Two."), last, files={"AGENTS.md": LONG_RULES},
                   config=SMALL_WINDOW, driver="hermes_command")  # fmt: skip
    advice = flat(session.shown[-1]["stdout"])
    assert ("start a new session. The cap is high enough now" in advice, "config set" in advice) == (True, False)


def test_a_refused_memory_gets_a_card_though_the_model_says_that_it_saved(chat):
    remember = call("memory", action="add", target="memory", content=Text(8_800))
    session = chat(QUERY, remember, Reply("Saved."), driver="hermes_command")
    (card,) = cards_in(session)
    assert ("memory" in card, session.shown[0]["stdout"].split()[-1]) == (True, "Saved.")


def test_a_displaced_rules_file_gets_one_card_for_its_project(chat):
    files = {"AGENTS.md": "Use tabs in every file of this project.", "CLAUDE.md": LONG_RULES[:900]}
    session = chat(QUERY, Reply("One."), QUERY, Reply("Two."), files=files, driver="hermes_command")
    (card,) = cards_in(session)
    assert ("CLAUDE.md" in card, "Rule 0001" in json.dumps(session.requests)) == (True, False)


def test_a_clipped_description_names_its_skill_and_the_words_that_went(chat):
    description = "Deploys the shop to the staging cluster, and runs the smoke tests, but never on Fridays."
    home = {"skills/deploy/SKILL.md": f"---\nname: deploy\ndescription: {description}\n---\nSteps.\n"}
    session = chat(READY, Ask(), Reply("Hi."), Ask("/limits last"), home=home, toolsets=("skills",), stored=True)
    told = flat(session.shown[-1]["reply"])
    assert ("deploy" in told, "never on Fridays" in told) == (True, True)
    assert "Fridays" not in json.dumps(session.requests)


def test_what_a_scheduled_job_lost_is_told_once_in_the_owners_next_session(chat):
    job = {"id": "ba9876543210", "name": "nightly", "prompt": "Go on.", "enabled": True, "deliver": "local"}
    job |= {"schedule": {"kind": "interval", "minutes": 60}, "enabled_toolsets": ["file"]}
    run, tick = (Ask("", {"argv": ["cron", *words]}) for words in (["run", job["id"]], ["tick"]))
    session = chat(run, tick, call("read_file", path=f"{WORK}/data.json"), QUERY, Reply("One."), QUERY, Reply("Two."),
                   files={"data.json": Text(8_000, per_line=0)}, home={"cron/jobs.json": json.dumps({"jobs": [job]})},
                   driver="hermes_command")  # fmt: skip
    assert ["Offcuts ·" in shown["stderr"] for shown in session.shown] == [False, False, True, False]
    assert "In a scheduled job · read_file: the model saw 2,000 of 8,000 bytes" in cards_in(session)[0]


def test_scan_gives_what_the_model_got_of_a_step_over_its_budget(hermes):
    files = {f"{number}.txt": Text(45_000, colour) for number, colour in enumerate(("ash", "tan", "sky", "red", "jet"))}
    cats = together(*(call("terminal", command=f"cat {name}") for name in files))
    session = hermes.run([cats], files=files, stored=True, config={"model.context_length": 256_000})
    previews = sorted(len(row) for row in session.rows.values() if len(row) < 10_000)
    found = scanned(session, "turn-budget")
    assert len(found) == len(previews) > 0
    assert all(seen <= previews[-1] and total >= 45_000 for _, seen, total in found)


def test_scan_goes_by_the_homes_own_limits(hermes):
    files = {"wide.txt": Text(900, per_line=20)}
    case = {"files": files, "config": {"tool_output.max_line_length": 120}, "stored": True, "fresh": True}
    session = hermes.run([call("read_file", path="wide.txt")], **case)
    assert [certainty for certainty, _, _ in scanned(session, "long-line-clamp")] == ["certain"]


def test_scan_and_audit_read_what_a_compaction_left(hermes):
    case = next(
        case for key, case in all_scenarios()["skill-pruned"].cases.items() if re.search("lost with a task", key)
    )
    fields = {name: getattr(case, name) for name in ("files", "home", "config", "toolsets", "helper")}
    session = hermes.run(case.script, **fields, stored=True)
    assert json.loads(offcuts("audit", session.home, "--json").stdout)["compactions"] == 1
    assert scanned(session, "skill-pruned") != []
