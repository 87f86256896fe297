"""verify on a real Hermes that was changed so that it no longer behaves as the scripts expect."""

import json
import shutil
import subprocess

import pytest

from offcuts.evidence.verdicts import load_evidence
from support import NEWEST, offcuts

SHIPPED = next(build for build in load_evidence().builds if build.version == NEWEST).cells
# Before each turn it warms the cache and asks a classifier. After it, it asks for a title and for a review.
ADDS_REQUESTS = """
_converse = AIAgent.run_conversation

def _converse_with_extras(self, text, *arguments, **options):
    def ask(messages, **more):
        if self.api_mode == "chat_completions":
            self._create_request_openai_client(reason="extra").chat.completions.create(
                model=self.model, messages=messages, **more
            )

    classify = {"type": "function", "function": {"name": "classify", "parameters": {}}}
    ask([{"role": "user", "content": "ping"}], tools=self.tools)
    ask([{"role": "system", "content": "Classify."}, {"role": "user", "content": text}], tools=[classify])
    outcome = _converse(self, text, *arguments, **options)
    ask([{"role": "system", "content": "Give a title."}, {"role": "user", "content": text}])
    ask([*outcome["messages"], {"role": "user", "content": "Review the talk above."}], tools=self.tools)
    return outcome

AIAgent.run_conversation = _converse_with_extras
"""


@pytest.fixture
def source(upstream, tmp_path):
    copy = shutil.copytree(upstream, tmp_path / "hermes")
    subprocess.run(["git", "checkout", "-qf", "--detach", "original"], cwd=copy, check=True)
    return copy


def verify(source, *rules):
    done = offcuts("verify", "--hermes", source, "--json", *(f"--rule={rule}" for rule in rules))
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def assert_as_shipped(source, *rules):
    result = verify(source, *rules)
    assert (result["verdicts"], result["untested"]) == ({rule: SHIPPED[rule].verdict for rule in rules}, {})


def append(path, text):
    path.write_text(path.read_text() + text)


def test_requests_of_its_own_change_no_verdict(source):
    append(source / "run_agent.py", ADDS_REQUESTS)
    rules = ("read-page", "compaction-summary", "compaction-threshold-floor", "empty-reply-retried", "model-fallback")
    assert_as_shipped(source, *rules)


def test_without_tavily_the_web_rules_keep_their_verdicts(source):
    for name in ("__init__.py", "plugin.yaml"):  # the web tools import the rest of it
        (source / "plugins/web/tavily" / name).unlink()
    assert_as_shipped(source, "web-head-tail", "web-url-cap", "web-search-cap")


def test_a_tool_that_went_costs_only_the_formats_that_call_it(source):
    append(source / "tools/web_tools.py", '\nregistry.deregister("web_extract")\n')
    result = verify(source, "web-url-cap", "web-search-cap")
    assert result["verdicts"] == {"web-url-cap": "untested", "web-search-cap": "verified"}
    assert result["reasons"]["web-url-cap"] == "Tool 'web_extract' does not exist"


def test_jobs_that_go_to_a_daemon_and_a_store_under_another_name(source):
    (source / "cron/scheduler_authority.py").touch()
    append(source / "cron/scheduler.py", "\ndef run_job(*_, **__):\n    raise SystemExit('started a gateway')\n")
    (source / "hermes_state.py").rename(source / "hermes_store.py")
    for path in source.rglob("*.py"):
        path.write_text(path.read_text().replace("from hermes_state ", "from hermes_store "))
    assert_as_shipped(source, "cron-input-clip", "image-resume-loss", "session-search-excerpt")
