"""The curator's claims, with Hermes's own curator driven by a scripted model. See `nox -s 'certify(curator)'`."""

import json
import shlex
from datetime import UTC, datetime

import pytest

from curator_lab import BODY, MORE, skill_text
from offcuts.conformance.testing import Ask, Reply, call
from support import ROOT

CURATOR, SETTINGS = ROOT / "companions/curator", "plugins.entries.offcuts-curator.settings"
TOKEN = "sk-" + "a1B2" * 10
BODIES = {
    "part": BODY,
    "whole": BODY + MORE,
    "near": BODY.replace("Tag the commit.", f"Put a tag on it, with {TOKEN}."),
}
USAGE = {"created_by": "agent", "state": "active", "created_at": datetime.now(UTC).isoformat(), "use_count": 1}
HOME = {f"skills/{name}/SKILL.md": skill_text(name, body) for name, body in BODIES.items()}
HOME["skills/.usage.json"] = json.dumps(dict.fromkeys(BODIES, USAGE))


def command(*words):
    return Ask("", {"argv": list(words)})


def delete(name, into):
    return call("skill_manage", action="delete", name=name, absorbed_into=into)


def skills_in(home, folder="skills"):
    return {
        path.parent.name: path.read_text()
        for path in (home / folder).glob("*/SKILL.md")
        if path.parent.name in (*BODIES, "new")
    }


WHOLE = {name: skill_text(name, body) for name, body in BODIES.items()}


@pytest.fixture
def run(hermes):
    def play(*script, settings=(), **case):
        config = {f"{SETTINGS}.{key}": value for key, value in dict(settings).items()} | {"curator.consolidate": True}
        case = {"home": HOME, "driver": "hermes_command", "exact": False} | case
        return hermes.run(script, plugins=[CURATOR], strict=True, config=config, **case)

    return play


@pytest.mark.hermes_claim("by default it plans by proof, writes its page, changes no skill and calls no model")
def test_observe(run):
    session = run(command("offcuts-curator", "run", "--json"))
    (plan,) = json.loads(session.shown[0]["stdout"])["plans"]
    assert (plan["keep"], plan["absorb"], plan["proof"]) == ("whole", ["part"], "containment")
    assert (skills_in(session.home), session.run.received.model) == (WHOLE, [])
    assert "Tag the commit." in (session.home / "plugin-data/offcuts-curator/report.html").read_text()


@pytest.mark.hermes_claim("apply archives after a snapshot, and the command that it prints restores the skill")
def test_apply(run):
    first = run(applying := command("offcuts-curator", "run", "--apply", "--json"), settings={"mode": "apply"})
    (archived,) = json.loads(first.shown[0]["stdout"])["archived"]
    assert (skills_in(first.home, "skills/.archive"), sorted(skills_in(first.home))) == (
        {"part": WHOLE["part"]},
        ["near", "whole"],
    )
    assert list(first.home.glob("skills/.curator_backups/*/skills.tar.gz"))
    assert (
        skills_in(run(applying, command(*shlex.split(archived["restore"])[1:]), settings={"mode": "apply"}).home)
        == WHOLE
    )


@pytest.mark.hermes_claim("apply archives nothing while the user approves each write to a skill")
def test_apply_under_write_approval(run):
    approving = command("config", "set", "skills.write_approval", "true")
    session = run(approving, command("offcuts-curator", "run", "--apply"), settings={"mode": "apply"})
    assert (session.shown[1]["status"], skills_in(session.home)) == (2, WHOLE)
    assert "skills.write_approval is on" in session.shown[1]["stderr"]


@pytest.mark.hermes_claim("guard blocks what no plan authorises, and an authorised delete never erases")
def test_guard(run):
    steps = [
        delete("near", "whole"),
        call("skill_manage", action="patch", name="whole", old_string="Never", new_string="Always"),
    ]
    session = run(
        command("curator", "run"),
        *steps,
        call("skill_view", name="part"),
        delete("part", "whole"),
        Reply("Done."),
        settings={"mode": "guard"},
    )
    assert ["Blocked by offcuts-curator" in session.rows[f"call_{n}"] for n in (1, 2, 3)] == [True, True, False]
    assert skills_in(session.home) | skills_in(session.home, "skills/.archive") == WHOLE
    assert ("part" in skills_in(session.home)) == ("would erase" in session.rows["call_4"])


@pytest.mark.hermes_claim("in guard mode, Hermes's dry run is truly dry")
def test_dry_run(run):
    steps = [delete("part", "whole"), call("skill_manage", action="create", name="new", content=skill_text("new"))]
    steps += [
        call("write_file", path="/sandbox/home/skills/near/SKILL.md", content="x"),
        call("terminal", command="mv /sandbox/home/skills/near ."),
    ]
    session = run(command("curator", "run", "--dry-run"), *steps, Reply("Done."), settings={"mode": "guard"})
    assert (["dry run" in session.rows[f"call_{n}"] for n in (1, 2)], skills_in(session.home)) == ([True, True], WHOLE)


@pytest.mark.hermes_claim("Hermes's curator is told the proved plans, and observe blocks nothing")
def test_prompt(run):
    session = run(
        command("curator", "run"),
        call("skill_manage", action="create", name="new", content=skill_text("new")),
        Reply("Done."),
    )
    assert (
        "Keep `whole`, and archive `part`" in json.dumps(session.requests[0]),
        "new" in skills_in(session.home),
    ) == (True, True)


@pytest.mark.hermes_claim("the user's own session is left alone, has the relations tool, and its run is always dry")
def test_foreground(run):
    script = [Ask("/offcuts-curator run --apply"), Ask("Go."), call("skill_relations", name="near"), delete("near", "")]
    session = run(*script, driver="conversation", toolsets=["skills"], settings={"mode": "apply"})
    assert ("always dry" in session.shown[0]["reply"], "[offcuts-curator]" in json.dumps(session.requests)) == (
        True,
        False,
    )
    assert ("would be lost" in session.rows["call_1"], sorted(skills_in(session.home))) == (True, ["part", "whole"])


@pytest.mark.hermes_claim("the user's model judges redacted text once, and its word alone archives nothing")
def test_judgment(run):
    answer = {
        "relation": "a_subset_of_b",
        "conflict": 0,
        "coverage_a": 1,
        "preservation_a": 1,
        "coverage_b": 0,
        "preservation_b": 0,
    }
    script = [command("offcuts-curator", *words, "--json") for words in (["plan"], ["plan"], ["run", "--apply"])]
    session = run(*script, helper=Reply(json.dumps(answer)), settings={"mode": "apply", "allow_content_egress": True})
    sent = [json.dumps(each["body"]) for each in session.run.received.model]
    assert (len(sent), TOKEN in str(sent), "Put a tag on it" in sent[0]) == (2, False, True)
    assert (json.loads(session.shown[2]["stdout"])["declined"], "near" in skills_in(session.home)) == (["near"], True)


KILLER = """
import os, signal, sys

def register(ctx):
    left = [int(os.environ.get("STEPS", "-1"))]
    def count(event, arguments):
        if event in ("os.rename", "os.mkdir") and any(each in str(arguments) for each in (".archive", ".curator_", ".usage")):
            left[0] -= 1
            if left[0] == -1:
                os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(count)
"""


def test_a_kill_at_each_step_of_apply_loses_nothing(hermes, tmp_path):
    (tmp_path / "plugin.yaml").write_text("name: killer\n")
    (tmp_path / "__init__.py").write_text(KILLER)
    for steps in range(40):
        ask = Ask("", {"argv": ["offcuts-curator", "run", "--apply"], "env": {"STEPS": str(steps)}})
        case = {"home": HOME, "driver": "hermes_command", "exact": False, "config": {f"{SETTINGS}.mode": "apply"}}
        session = hermes.run([ask], plugins=[CURATOR, tmp_path], **case)
        assert skills_in(session.home) | skills_in(session.home, "skills/.archive") == WHOLE
        if not session.shown[0]["status"]:
            break
    assert (steps > 2, "part" in skills_in(session.home)) == (True, False)
