"""`offcuts gate` on a checkout of Hermes: unchanged, reworded, and with a silent cut in each tool."""

import json
import re
import subprocess

import pytest

from support import offcuts

RULES = [word for rule in ("read-page", "result-spill", "terminal-head-tail") for word in ("--rule", rule)]
# The file, and the line in it whose value is cut.
CUTS = {
    "terminal": ("tools/terminal_tool.py", '"output": output'),
    "read_file": ("tools/file_operations.py", "content=self._add_line_numbers(read_output, offset)"),
    "search_files": ("tools/file_operations.py", 'result["matches_text"] = dense'),
    "patch": ("tools/file_operations.py", 'result["diff"] = self.diff'),
    "execute_code": ("tools/code_execution_tool.py", '"output": stdout_text'),
    "web_extract": (
        "plugins/web/tavily/provider.py",
        'raw = result.get("raw_content", "") or result.get("content", "")',
    ),
    "web_search": ("plugins/web/tavily/provider.py", '"description": result.get("content", "")'),
    "skill_view": ("tools/skills_tool.py", '"content": rendered_content'),
    "a skill's file": ("tools/skills_tool.py", '"content": content'),
    "delegate_task": ("tools/delegate_tool.py", 'summary = result.get("final_response") or ""'),
    "session_search": ("tools/session_search_tool.py", '"content": m.get("content")'),
    "vision_analyze": ("tools/vision_tools.py", '"analysis": analysis'),
    "process": ("tools/process_registry.py", '"output": "\\n".join(selected)'),
}


@pytest.fixture
def edit(upstream):
    subprocess.run(["git", "checkout", "-qf", "--detach", "original"], cwd=upstream, check=True)

    def replace(path, old, new):
        text = (upstream / path).read_text()
        assert old in text, (path, old)
        (upstream / path).write_text(text.replace(old, new))

    return replace


@pytest.fixture(scope="module")
def baseline(upstream, tmp_path_factory):
    subprocess.run(["git", "checkout", "-qf", "--detach", "original"], cwd=upstream, check=True)
    path = tmp_path_factory.mktemp("gate") / "baseline.json"
    done = offcuts("gate", "--hermes", upstream, "--accept", path, *RULES)
    assert done.returncode == 0, done.stderr
    return path


@pytest.fixture
def gate(upstream, baseline):
    def run(*arguments):
        done = offcuts("gate", "--hermes", upstream, "--baseline", baseline, "--json", *RULES, *arguments)
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)["changes"]

    return run


def test_an_unchanged_tree_passes(gate, edit):
    assert gate() == (0, [])


def test_a_reworded_hint_passes_unless_wording_is_asked_for(gate, edit):
    edit("tools/tool_result_storage.py", "Use the read_file tool with offset", "Call read_file with offset")
    status, changes = gate()
    assert (status, {each["severity"] for each in changes}) == (0, {"wording"})
    assert gate("--tool", "terminal", "--fail-on", "wording")[0] == 1


def test_a_silent_cut_is_caught_in_each_tool(gate, edit):
    for path, line in CUTS.values():
        edit(path, line, re.sub(r"([:=] ?)(.+)", r"\1(\2 or '')[:20000]", line, count=1))
    status, changes = gate()
    assert status == 1
    assert {each["where"] for each in changes if each["cause"] == "loss"} >= CUTS.keys()


@pytest.mark.parametrize(
    ("cause", "change"),
    [
        ("format", ("tools/environments/base.py", "OUTPUT TRUNCATED", "OUTPUT SHORTENED")),
        ("api", ("hermes_cli/plugins.py", '    "subagent_start",\n', "")),
        ("untested", ("tools/skills_tool.py", 'name="skill_view"', 'name="open_it"')),
    ],
)
def test_each_cause_fails_it_unless_left_out(gate, edit, cause, change):
    edit(*change)
    status, changes = gate("--tool", "skill_view")
    assert (status, cause in {each["cause"] for each in changes}) == (1, True), changes
    assert gate("--tool", "skill_view", "--fail-on", "none")[0] == 0
