"""Changes to Hermes give the right verdict, and the right line in `diff` or the sweep."""

import json
import subprocess
import sys

import pytest

from offcuts.evidence.verdicts import load_evidence
from offcuts.fixture_gen.builds.pins import load_pins
from support import NEWEST, commit_all, copy_checkout, offcuts

# The file, the text in it, and what that becomes.
CHANGES = {
    "reword a marker": ("tools/environments/base.py", "OUTPUT TRUNCATED", "OUTPUT SHORTENED"),
    "rename a key": ("tools/file_tools.py", '"truncated_by"', '"cut_by"'),
    "move the row cap": ("tools/read_extract.py", "_MAX_XLSX_ROWS_PER_SHEET = 5000", "_MAX_XLSX_ROWS_PER_SHEET = 4998"),
    "move the line cap": ("hermes_cli/config.py", '"max_line_length": 2000', '"max_line_length": 1500'),
    "remove a limit": ("tools/web_tools.py", "[:5]", "[:]"),
    "add a silent cut": ("plugins/web/tavily/provider.py", '"description": result.get("content", "")', '"description": result.get("content", "")[:2000]'),
    "reword advice": ("tools/tool_result_storage.py", "Use the read_file tool with offset", "Call read_file with offset"),
    "add a key": ("tools/file_operations.py", '{"total_count": self.total_count}', '{"total_count": self.total_count, "engine": 1}'),
    "drop a hook": ("hermes_cli/plugins.py", '    "subagent_start",\n', ""),
    "rename a hook argument": ("agent/turn_context.py", "is_first_turn=", "first_turn="),
    "add a ctx method": ("hermes_cli/plugins.py", "    def register_hook(", "    def greet(self): ...\n\n    def register_hook("),
}  # fmt: skip
VERDICTS = {
    "terminal-head-tail": "failing",
    "read-char-budget": "failing",
    "workbook-loss": "verified",
    "long-line-clamp": "verified",
    "web-url-cap": "absent",
    "result-spill": "verified",
    "search-line-clip": "verified",
}


def change(source, *names):
    subprocess.run(["git", "checkout", "-qf", "--detach", "original"], cwd=source, check=True)
    for path, old, new in map(CHANGES.get, names):
        text = (source / path).read_text()
        assert old in text, path
        (source / path).write_text(text.replace(old, new))


def rules(*names):
    return [word for name in names for word in ("--rule", name)]


def changes_from_the_release(build):
    return json.loads(offcuts("diff", NEWEST, build, "--json").stdout)["changes"]


def test_eleven_changes_in_a_git_build(upstream):
    change(upstream, *CHANGES)
    commit_all(upstream, "changed")
    build = f"git:{upstream}@changed"
    done = offcuts("verify", "--hermes", build, "--json", *rules(*VERDICTS))
    assert (done.returncode, json.loads(done.stdout)["verdicts"]) == (1, VERDICTS), done.stderr
    found = changes_from_the_release(build)
    reworded = {each["rule"]: each["after"] for each in found if each["kind"] == "marker reworded"}
    assert {rule: "OUTPUT SHORTENED" in text or "Call read_file" in text for rule, text in reworded.items()} == {
        "terminal-head-tail": True,
        "result-spill": True,
    }
    assert {
        (each["rule"], each["kind"], each["before"], each["after"])
        for each in found
        if each["kind"] != "marker reworded"
    } == {
        ("read-char-budget", "key went", "truncated_by", None),
        ("read-char-budget", "key added", None, "cut_by"),
        ("workbook-loss", "threshold moved", "5,000 rows", "4,998 rows"),
        ("long-line-clamp", "threshold moved", "2,000 chars", "1,500 chars"),
        ("web-url-cap", "limit went", True, False),
        ("search-line-clip", "key added", None, "engine"),
        (None, "hook went", "subagent_start", None),
        (None, "hook argument went", "is_first_turn", None),
        (None, "hook argument added", None, "first_turn"),
        (None, "ctx method added", None, "greet"),
    }
    swept = offcuts("sweep", "--hermes", build, "--tool", "web_search")
    assert (swept.returncode, "web_search, one line: the model got 1,990 of 6,000" in swept.stdout) == (1, True), (
        swept.stdout
    )


def test_a_failure_shows_both_markers_and_leaves_a_recording_without_anything_private(upstream, home):
    change(upstream, "rename a key")
    text = offcuts("verify", "--hermes", upstream, "--rule", "read-char-budget").stdout
    left, right = (" ".join(line.partition("│")[side] for line in text.splitlines() if "│" in line) for side in (0, 2))
    assert ("truncated_by" in left, "cut_by" in right) == (True, True), text
    recording = next(home.rglob("read-char-budget.json"))
    assert str(recording) in text
    assert not [path for path in (upstream, home, sys.prefix) if str(path) in recording.read_text()]


def test_a_comment_and_a_moved_private_module_in_a_working_tree_give_only_its_names(upstream):
    change(upstream)
    (upstream / "tools/read_extract.py").rename(upstream / "tools/document_text.py")
    tools = upstream / "tools/file_tools.py"
    tools.write_text(tools.read_text().replace("tools.read_extract", "tools.document_text") + "# a comment\n")
    try:
        done = offcuts("verify", "--hermes", upstream, "--json", *rules("document-loss", "read-char-budget"))
        assert set(json.loads(done.stdout)["verdicts"].values()) == {"verified"}
        assert json.loads(done.stdout)["fingerprint"] not in [build.fingerprint for build in load_evidence().builds]
        assert {each["where"] for each in changes_from_the_release(upstream)} == {"tools.read_extract"}
    finally:
        (upstream / "tools/document_text.py").unlink()


@pytest.mark.parametrize(
    ("name", "status", "said"),
    [("remove a limit", 0, "- limit went"), ("rename a key", 1, "`read-char-budget` is failing")],
)
def test_repin_stops_for_a_rule_that_broke_and_not_for_a_limit_that_went(name, status, said, upstream, tmp_path):
    change(upstream, name)
    commit_all(upstream, tag := f"v0.19.{status + 1}")
    checkout = copy_checkout(tmp_path / "offcuts")
    for folder in ("detectors/rules", "fixture_gen/scenarios"):  # two rules are enough, and much quicker
        for path in (checkout / folder).rglob("[!_]*.py"):
            if path.stem not in ("web_url_cap", "read_char_budget") and path.parent.name != "shared":
                path.unlink()
    before = (checkout / "FORMATS.md").read_text()
    command = [sys.executable, "-m", "offcuts.conformance.jobs.repin", f"git:{upstream}@{tag}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, said in done.stdout) == (status, True), done.stdout + done.stderr
    assert [
        pin.kind for pin in load_pins(checkout / "fixture_gen/builds/pins.toml") if pin.distribution == str(upstream)
    ] == ([] if status else ["repackaged"])
    assert ((checkout / "FORMATS.md").read_text() == before) == (status == 1)
