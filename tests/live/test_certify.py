"""`offcuts certify`, as a plugin's author runs it."""

import json
import shutil

import pytest

from support import ROOT, commit_all, offcuts, write_plugin

FAULTY = """
import json
from . import helpers

def register(ctx):
    ctx.register_hook("before_lunch", print)
    ctx.register_hook("post_tool_call", lambda result, **_: json.loads(result)["absent"])
    ctx.register_hook("pre_gateway_dispatch", lambda **_: None)
    ctx.register_command("help", lambda words: "Mine.")
    ctx.register_command("divide", lambda words: 1 / len(words))
    for name, check in (("keyed", lambda: False), ("terminal", None)):
        schema = {"name": name, "description": "Does it.", "parameters": {"type": "object", "properties": {}}}
        ctx.register_tool(name=name + "_of_mine" * (not check), toolset="mine", schema=schema, handler=print, check_fn=check)
"""
HELPERS = """
def later():
    from tools.approval import never_there
    try:
        import agent.tomorrow
    except ImportError:
        pass
"""
PROJECT = """
[project]
name = "hermes-sample"
version = "1.0"
dependencies = ["hermes-agent>=0.13", "iniconfig", "requests"]
entry-points."hermes_agent.plugins".sample = "sample"
"""


@pytest.fixture
def certify(hermes):
    def run(plugin, *options):
        done = offcuts("certify", plugin, "--hermes", hermes.build.python, "--json", *options)
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)["builds"][0]

    return run


def test_each_fault_comes_with_its_line(certify, tmp_path):
    (write_plugin(tmp_path, FAULTY) / "helpers.py").write_text(HELPERS)
    status, found = certify(tmp_path)
    assert (status, found["verdict"]) == (1, "broken")
    assert found["reasons"] == [
        "this build has no hook before_lunch (__init__.py:6)",
        "the hook post_tool_call raised KeyError: 'absent' (__init__.py:7)",
        *(each for each in found["reasons"] if "JSONDecodeError" in each),
        "the command divide raised ZeroDivisionError: division by zero (__init__.py:10)",
        "it imports tools.approval.never_there, which this build does not have (helpers.py:3)",
        "its command /help is never reached; Hermes may have one of that name (__init__.py:9)",
    ]
    assert found["not_exercised"] == [
        "the hook pre_gateway_dispatch (it exists, but did not fire)",
        "the tool keyed (its own check says that it is unavailable)",
        "the tool terminal_of_mine (offered, but never called)",
        "the code that imports agent.tomorrow, which it does without (helpers.py:5)",
    ]


def test_a_hook_that_hangs_is_caught_at_its_line(certify, tmp_path):
    code = (
        "import time\ndef register(ctx):\n    ctx.register_hook('pre_llm_call', lambda **_:\n        time.sleep(600))\n"
    )
    status, found = certify(write_plugin(tmp_path, code), "--seconds", "1")
    assert (status, found["reasons"]) == (1, ["the hook pre_llm_call was still running after 1 s (__init__.py:4)"])


def test_a_project_from_git_is_installed_with_its_dependencies_and_changes_no_build(certify, hermes, tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "pyproject.toml").write_text(PROJECT)
    (project / "sample.py").write_text(
        "import iniconfig\ndef register(ctx):\n    ctx.register_command('sample', str)\n"
    )
    commit_all(project, "v1")
    before = sorted(hermes.build.source.iterdir())
    status, found = certify(f"git+file://{project}@v1")
    assert (status, found["verdict"], found["exercised"]) == (0, "works", ["the command sample"])
    assert sorted(hermes.build.source.iterdir()) == before


def test_claims_are_rows_and_are_strict(certify, tmp_path):
    folder = shutil.copytree(ROOT / "docs/example-plugin", tmp_path / "counter")
    with (folder / "__init__.py").open("a") as code:
        code.write(
            "    ctx.register_hook('pre_llm_call', lambda user_message, **_: 1 / (user_message != 'Odd.') and None)\n"
        )
    with (folder / "test_line_counter.py").open("a") as tests:
        tests.write(
            "@pytest.mark.hermes_claim\ndef test_odd(hermes):\n    from offcuts.conformance.testing import Ask, Reply\n"
        )
        tests.write("    hermes.run([Ask('Odd.'), Reply('Yes.')], plugins=[PLUGIN])\n")
    status, found = certify(folder)
    assert (status, found["claims"]) == (1, {"the model gets the number of lines": "works", "test_odd": "broken"})
    assert "ZeroDivisionError" in found["reasons"][0]
