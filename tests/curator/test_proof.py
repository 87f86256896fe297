"""What is planned, and what is not. `nox -s real-skills` does the same with real skills."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator.page import page_of
from curator.settings import settings_from
from curator.skills.inventory import take_inventory
from curator.skills.proof import compare
from curator.skills.statements import statements_of
from curator.wording import pair_line
from curator_lab import BODY, MORE, plans_of, survey_of, write_skill


def changed(old, new):
    assert old in BODY
    return BODY.replace(old, new)


SAME = {
    "a copy": BODY,
    "Windows line ends": BODY.replace("\n", "\r\n"),
    "other bullets and emphasis": changed("- the billing", "* the **billing**"),
    "wrapped anew": changed("main on a Friday. Ask", "main\non a Friday.  Ask"),
    "a further step": changed("3. Tag", "3. Build the wheel.\n4. Tag"),
    "another kind of heading": changed("## Steps", "Steps\n-----"),
    "another fence": BODY.replace("```sh", "~~~").replace("```", "~~~"),
    "under a title": f"# Shipping\n\n{BODY}",
    "under its own name": "# Operations\n\nBe calm.\n\n## Part\n\n" + BODY.replace("## ", "### "),
}
DIFFERENT = {
    "a negation": changed("Never push", "Always push"),
    "a negation in front": changed("1. Run", "1. Do not\n   Run"),
    "a number": changed("30", "300"),
    "a flag": changed("pytest -q", "pytest -x"),
    "an exception added": changed("on a Friday.", "on a Friday, unless it is late."),
    "two steps swapped": changed(
        "2. Wait 30 seconds for the cache.\n3. Tag the commit.", "2. Tag the commit.\n3. Wait 30 seconds for the cache."
    ),
    "a line moved": changed("- the audit log\n", "").replace("3. Tag", "- the audit log\n3. Tag"),
    "another lead": changed("Keep away from:", "Keep away from:\n\nFeel free to empty:"),
    "a warning put before a list": changed("1. Run", "Never do the following.\n\n1. Run"),
    "nested under a condition": changed("3. Tag", "3. Only for Acme\n   - Tag"),
    "an indent in code": changed("  deploy", "deploy"),
    "a line in code": changed("fi\n", "exit\nfi\n"),
    "struck out": changed("Tag the commit.", "~~Tag the commit.~~"),
    "in a comment": changed("## Dangers", "<!--\n## Dangers") + "-->\n",
    "quoted as code": f"````\n{BODY}````\n",
    "under a warning title": f"# Deprecated\n\n{BODY}",
    "for one customer": "# All\n\n## For Acme\n\n" + BODY.replace("## ", "### "),
    "beside its opposite": changed("Ask the owner first.", "Ask the owner first. Always push to main on a Friday."),
}


@pytest.mark.parametrize("kind", SAME | DIFFERENT)
def test_only_formatting_may_differ(kind, home):
    write_skill(home, "part")
    write_skill(home, "whole", (SAME | DIFFERENT)[kind] + MORE)
    assert plans_of(home) == ({"whole": ["part"]} if kind in SAME else {})


def test_a_near_pair_shows_the_lines_the_files_and_the_conflicts(home):
    write_skill(home, "part", files={"scripts/go.sh": "go\n", "assets/a.png": b"\0a"})
    write_skill(home, "whole", DIFFERENT["a negation"] + MORE, {"assets/a.png": b"\0b"})
    (pair,) = survey_of(home).pairs
    proof = pair.proof(pair.a)
    assert (proof.lines, proof.files) == (
        [("SKILL.md", 15, "Never push to main on a Friday.", "missing")],
        {"assets/a.png": "different", "scripts/go.sh": "missing"},
    )
    assert [each.other for each in proof.conflicts] == ["Always push to main on a Friday."]


def test_instructions_may_live_in_a_support_file_and_a_script_must_stay_runnable(home):
    write_skill(home, "part", files={"scripts/go.sh": "go\n"})
    write_skill(home, "whole", "See the references.\n", {"references/part.md": BODY, "scripts/go.sh": "go\r\n"})
    assert plans_of(home) == {"whole": ["part"]}
    (home / "skills/part/scripts/go.sh").chmod(0o755)
    assert plans_of(home) == {}


def test_plans_are_stars_of_direct_edges(home):
    for name, body in {
        "a": BODY,
        "b": BODY + MORE,
        "c": f"{BODY}{MORE}\nRest.\n",
        **dict.fromkeys(map(str, range(30)), "Only this.\n"),
    }.items():
        write_skill(home, name, body)
    assert {keep: len(parts) for keep, parts in plans_of(home).items()} == {"0": 29, "c": 2}


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        ("skills/.usage.json", '\ufeff{"part": {"pinned": true}}', "pinned"),
        ("skills/.usage.json", "{", "cannot be read"),
        ("skills/.bundled_manifest", "part:abc\r\n", "bundled"),
        ("skills/.hub/lock.json", json.dumps({"installed": {"x": {"install_path": "group/part"}}}), "hub"),
        ("cron/jobs.json", json.dumps({"jobs": [{"skills": ["group/part"]}]}), "scheduled"),
        ("cron/jobs.json", json.dumps([{"skill": "part"}]), "scheduled"),
        ("skills/other/SKILL.md", "---\nname: other\n---\nRun skills/part/scripts/go.sh.", "used by other"),
    ],
)
def test_a_protected_skill_stays(path, content, reason, home):
    write_skill(home, "part")
    write_skill(home, "whole", BODY + MORE)
    (home / path).parent.mkdir(parents=True, exist_ok=True)
    (home / path).write_text(content)
    survey = survey_of(home)
    assert (survey.plans, reason in survey.blocked[0].blocker) == ([], True)


def test_a_keeper_must_be_usable_wherever_the_other_was(home):
    write_skill(home, "part")
    write_skill(home, "whole", BODY + MORE, front="platforms: [macos]\n")
    assert plans_of(home) == {}


def test_a_malformed_skill_is_named_and_skipped(home):
    for name, text in {
        "bare": "No front matter.",
        "wide": "---\n---\n".encode("utf-16"),
        "x": "---\nname: twin\n---\n",
        "y": "---\nname: 'twin'\n---\n",
    }.items():
        write_skill(home, name, files={"SKILL.md": text})
    (
        write_skill(home, "piped"),
        write_skill(home, "good", files={"SKILL.md": "\ufeff---\r\nname: good # mine\r\n---\r\nHi."}),
    )
    os.mkfifo(home / "skills/piped/pipe")
    found = take_inventory(home)
    assert (list(found.skills), sorted(found.skipped)) == (["good"], ["bare", "piped", "wide", "x", "y"])


def test_a_skills_words_stay_text(home):
    write_skill(
        home,
        "a",
        BODY + "\n<script>x</script>\n",
        {"SKILL.md": f"---\nname: <img src=x>@all\x1b\n---\n{BODY}\n<script>x</script>\n"},
    )
    write_skill(home, "b", BODY + MORE)
    survey = survey_of(home)
    assert ("<script" in page_of(survey), "<img" in page_of(survey), "<path" in page_of(survey)) == (False, False, True)
    assert "`<img src=x>[@]all?`" in pair_line(survey.pairs[0])


def test_a_setting_that_is_not_understood_never_writes_or_sends():
    settings = settings_from(
        {"mode": "aply", "provider": "custon", "allow_content_egress": True, "top_k": 0, "mood": 1}
    )
    assert (settings.mode, settings.may_judge, settings.top_k, len(settings.problems)) == ("observe", False, 5, 4)
    assert (settings_from({"mode": False}).mode, settings_from({"allow_content_egress": "no"}).may_judge) == (
        "off",
        False,
    )


@given(
    st.lists(
        st.sampled_from([*BODY.split("\n"), "    ", "> ", "| a |", "---", "<!--", "**", "`", "\t- x", "===", "#"])
        | st.text(max_size=4),
        max_size=25,
    )
)
def test_any_text_is_in_itself(lines):
    statements = statements_of("\n".join(lines).replace("\0", ""))
    assert compare("a", statements, statements) == ([], [])
