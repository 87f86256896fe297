"""Cases that go wrong, on a small stand-in for Hermes that really talks to the scripted model."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from offcuts.base.errors import OffcutsError
from offcuts.conformance.jobs import regenerate
from offcuts.conformance.jobs import verify as verification
from offcuts.evidence.local import load_local
from offcuts.fixture_gen.builds.pins import load_pins
from offcuts.fixture_gen.inputs.dye import Text
from offcuts.fixture_gen.measures.count import Count
from offcuts.fixture_gen.rig import recorder
from offcuts.fixture_gen.rig.recorder import record
from offcuts.fixture_gen.rig.rig import Rig
from offcuts.fixture_gen.rig.windows import windows_variables
from offcuts.fixture_gen.scenario import Case, Format, Ladder, Role, Scenario
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.script import call
from offcuts.host.builds import Build, fingerprint
from support import offcuts

# It cuts what it reads at 1,000 characters, and misbehaves on files with certain names.
AGENT = """
import json, os, pathlib, signal, time, urllib.request

class AIAgent:
    def __init__(self, base_url, **options):
        self.url, self.options = base_url, options

    def _get_session_db_for_recall(self):
        return "a store"

    def run_conversation(self, text, **options):
        home = pathlib.Path(os.environ["HERMES_HOME"])
        (home / "probe.jsonl").write_text(json.dumps(["pre_llm_call", {"platform": self.options["platform"]}]))
        (home / "probe-api.json").write_text('{"packages": []}')
        messages = [{"role": "user", "content": text}]
        tools = [{"name": name} for name in ("terminal", "read_file", "search_files", "probe_read")]
        while True:
            body = json.dumps({"messages": messages, "tools": tools}).encode()
            answer = json.load(urllib.request.urlopen(self.url + "/chat/completions", body))["choices"][0]["message"]
            if not answer.get("tool_calls"):
                return {"final_response": self.options.get("session_db")}
            messages.append(answer)
            for call in answer["tool_calls"]:
                arguments = json.loads(call["function"]["arguments"])
                name = arguments.get("path") or arguments.get("command", "").removeprefix("cat ")
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": read(name)})

def read(name):
    if name == "hang":
        time.sleep(120)
    if name == "crash":
        raise RuntimeError(f"cannot use {os.getcwd()}")
    if name == "end-the-supervisor":
        os.kill(os.getppid(), signal.SIGKILL)
        os._exit(0)
    if name == "refuse" or not os.path.isfile(name):
        return '{"error": "No backend is set up."}'
    return pathlib.Path(name).read_text()[: None if name == "result" else 1_000]
"""


@pytest.fixture
def build(tmp_path):
    (tmp_path / "hermes/hermes_cli").mkdir(parents=True)
    (tmp_path / "hermes/run_agent.py").write_text(AGENT)
    return Build("stand-in", "local", Path(sys.executable), tmp_path / "hermes", fingerprint(tmp_path / "hermes"))


def reading(name, chars=199, tool="read_file", **more):
    text = Text(chars)
    return Case(name, [call(tool, path=name)], [Count(text, ["end"])], Role.WITNESS, files={name: text}, **more)


def test_each_fault_costs_only_its_own_format_and_names_its_cause(build):
    def crashes_between_the_rungs(chars):
        return reading("crash" if 500 < chars < 2_000 else "sound", chars)

    formats = [
        *(Format(name, extra=[reading(name)]) for name in ("hang", "crash", "end-the-supervisor", "refuse")),
        Format("tool", extra=[reading("sound", tool="web_extract")]),
        Format("package", extra=[reading("sound", wire="anthropic")]),
        Format("search", Ladder(crashes_between_the_rungs, "chars", 199, [499])),
        Format("sound", extra=[reading("sound")]),
    ]
    recording = record({build: [Scenario("faults", formats)]}, seconds=5)[build].recordings["faults"]
    crashed = "it crashed with status 1. It last printed: RuntimeError: cannot use /sandbox/work"
    assert {form.name: recording.why_unrun(form.cases) for form in formats} == {
        "hang": "it was still running after 5 s",
        "crash": crashed,
        "end-the-supervisor": "it crashed",
        "refuse": "the tool answered: No backend is set up.",
        "tool": "Tool 'web_extract' does not exist",
        "package": "this build's environment lacks the package anthropic",
        "search": crashed,
        "sound": "",
    }
    assert list(recording.cases) == ["sound: sound"]


def test_a_web_tool_that_breaks_the_smoke_turn_does_not_end_the_run(build):
    (build.source / "run_agent.py").write_text(AGENT.replace('"command", ""', '"command", "crash"'))
    assert record({build: [Scenario("files", [Format("sound", extra=[reading("sound")])])]})[build].untested == {}


def test_on_a_pinned_build_a_fault_is_an_error(build, monkeypatch):
    monkeypatch.setattr(regenerate, "install", lambda pin: build)
    plan = {build.version: [Scenario("faults", [Format("crash", extra=[reading("crash")])])]}
    with pytest.raises(OffcutsError, match="did not run 'faults, crash' as scripted"):
        regenerate.record_into({}, load_pins()[:1], plan, isolated=False)


@pytest.mark.parametrize(
    ("sign", "unlucky_runs", "is_recorded"),
    [(recorder.STRAY_WARNING, 2, False), (recorder.STRAY_WARNING, 99, True), ("one line more", 1, False)],
)
def test_a_run_that_a_race_has_disturbed_is_repeated(build, tmp_path, sign, unlucky_runs, is_recorded):
    runs = tmp_path / "runs"
    warning = f"""def read(name):
    if name == "racy":
        print(file=open({str(runs)!r}, "a"), flush=True)
        if os.path.getsize({str(runs)!r}) <= {unlucky_runs}:
            return "{sign}\\n" + open(name).read()"""
    (build.source / "run_agent.py").write_text(AGENT.replace("def read(name):", warning))
    scenario = Scenario("files", [Format("racy", extra=[reading("racy")])], signs_of_a_race=["one line more"])
    recorded = record({build: [scenario]})[build]
    assert (sign in json.dumps(recorded.recordings["files"].cases["racy: racy"])) == is_recorded
    assert len(runs.read_text()) == min(unlucky_runs + 1, recorder.MOST_RUNS)


def test_only_the_cases_that_are_new_are_recorded(build):
    def scenario(*names):
        return Scenario("files", [Format("sound", extra=[reading(name) for name in names])])

    first = record({build: [scenario("old")]})[build].recordings["files"]
    (build.source / "run_agent.py").write_text(AGENT.replace('name == "crash"', 'name == "old"'))
    second = record({build: [scenario("old", "new")]}, {build: {"files": first}})[build].recordings["files"]
    assert (list(second.cases), second.unrun) == (["sound: old", "sound: new"], {})


class TestVerify:
    @pytest.fixture
    def verify(self, build, tmp_path):
        def run(*flags):
            naming = ["--hermes", build.source, "--python", sys.executable]
            return offcuts("verify", *naming, *flags, env={"TMPDIR": str(tmp_path)})

        return run

    def test_a_run_that_judged_nothing_exits_2_and_says_why(self, verify, build, home):
        done = verify("--rule", "web-url-cap", "--rule", "read-page", "--skip", "read-page")
        assert done.returncode == 2
        assert "untested: web-url-cap: Tool 'web_extract' does not exist" in done.stdout
        assert "Untested: 1 of 1 format, which is all of 1 rule." in done.stdout
        assert "does not exist" in load_local(home, build.fingerprint).builds[0].cells["web-url-cap"].reason

    def test_a_format_that_cannot_run_keeps_what_an_earlier_run_showed(self, build, home, monkeypatch):
        def verdicts():
            fresh = verification.verify(build, ["error-text-clip"], home)
            return [
                each.cells["error-text-clip"].verdict for each in (fresh, *load_local(home, build.fingerprint).builds)
            ]

        assert verdicts() == ["absent", "absent"]
        monkeypatch.setattr(recorder, "missing_program", lambda scenario: "a program has gone")
        assert verdicts() == ["untested", "absent"]

    def test_one_judged_rule_is_enough_and_each_case_can_be_seen(self, verify, tmp_path):
        done = verify("--rule", "web-url-cap", "--rule", "error-text-clip", "--verbose", "--keep-sandbox", "--json")
        result = json.loads(done.stdout)
        assert (done.returncode, list(result["untested"])) == (0, ["web-url-cap"])
        assert "error-text-clip, marker: 8,192 chars: a control" in done.stderr
        kept = Path(result["sandbox"])
        assert list(tmp_path.glob("offcuts-*")) == [kept]
        case = kept / "error-text-clip/marker-8192-chars"
        assert {"hermes.log", "requests.json", "home", "work"} <= {path.name for path in case.iterdir()}
        assert (case / "work/result").stat().st_size > 8_192

    @pytest.mark.parametrize(("skipped", "said"), [("read-page", "leaves no rule"), ("no-such-rule", "no-such-rule")])
    def test_a_bad_skip_is_named(self, verify, skipped, said):
        done = verify("--rule", "read-page", "--skip", skipped)
        assert (done.returncode, said in done.stderr) == (2, True)


def test_a_sweep_takes_an_interpreter_and_exits_2_if_it_swept_nothing(build):
    done = offcuts("sweep", "--hermes", build.source, "--python", sys.executable, "--tool", "web_extract", "--json")
    assert (done.returncode, json.loads(done.stdout)["reasons"]) == (
        2,
        {"web_extract": "Tool 'web_extract' does not exist"},
    )


class TestAsUpstreamIsDocumentedFrom023:
    def test_a_scheduled_job_starts_no_daemon(self, build):
        (build.source / "cron").mkdir()
        (build.source / "cron/scheduler_authority.py").touch()
        (build.source / "cron/scheduler.py").write_text(
            "def run_job(job): raise SystemExit('started a gateway')\n"
            "def _build_job_prompt(job): return f\"{job['context_from'][0]}: {job['prompt']}\"\n"
        )
        with Rig(build) as rig:
            run = rig.run(next(iter(all_scenarios()["cron-input-clip"].cases.values())))
        assert run.received.bodies()[0]["messages"][0]["content"] == "0123456789ab: Go on."
        assert run.hooks == [["pre_llm_call", {"platform": "cron"}]]

    def test_the_store_opens_without_hermes_state(self, build):
        with Rig(build) as rig:
            assert rig.run(replace(reading("sound"), stored=True)).received.returned["answers"] == ["a store"]

    @pytest.mark.parametrize("place", ["hermes/tools/git-2/usr/bin", "hermes/git/bin", "Program Files/Git/bin", None])
    def test_on_windows_the_path_has_git_bash_before_system32(self, place, tmp_path):
        (tmp_path / "hermes/tools").mkdir(parents=True)
        (tmp_path / "hermes/tools/facts.json").write_text('{"packages": {"git": {"entry": "git-2"}}}')
        bash = [tmp_path / place] if place else []
        for folder in bash:
            folder.mkdir(parents=True)
            (folder / "bash.exe").touch()
        outside = {"SYSTEMROOT": "C:/Win", "PROGRAMFILES": str(tmp_path / "Program Files"), "PATH": "C:/private"}
        variables = windows_variables(outside, tmp_path / "hermes", [Path("venv")])
        assert variables["PATH"].split(";")[:-2] == ["venv", *map(str, bash), "C:/Win/System32"]
        assert variables.get("HERMES_GIT_BASH_PATH") == (place and str(tmp_path / place / "bash.exe"))
