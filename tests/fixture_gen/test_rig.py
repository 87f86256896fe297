"""The rig against small stand-ins for Hermes: one that hangs, one that crashes, one that strays."""

import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from offcuts.base.files import write_whole
from offcuts.evidence.local import local_folder
from offcuts.fixture_gen.rig import causes
from offcuts.fixture_gen.rig.processes import end_tree
from offcuts.fixture_gen.rig.recorder import record
from offcuts.fixture_gen.rig.rig import HarnessError, Rig
from offcuts.fixture_gen.rig.thresholds import find_threshold
from offcuts.fixture_gen.scenario import Case, Ladder
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.script import Ask
from offcuts.host.builds import Build, fingerprint
from support import copy_checkout, processes_naming

AGENT = """
import os, socket, subprocess, sys, time
class AIAgent:
    def __init__(self, **options):
        pass
    def run_conversation(self, *arguments, **options):
{body}
"""
# A daemon: in a session of its own, with a parent that has exited.
DAEMON = """
sleeper = [sys.executable, "-c", "import time; time.sleep(120)", __file__]
subprocess.run([sys.executable, "-c", f"import subprocess; subprocess.Popen({sleeper}, start_new_session=True)"])
"""
# A job in the background inherits SIGINT as ignored.
AS_IN_A_TERMINAL = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
SILENT = Case("a turn", [Ask()], [])


def stand_in(folder, body, at_import=""):
    folder.mkdir(exist_ok=True)
    (folder / "run_agent.py").write_text(at_import + AGENT.format(body=textwrap.indent(body, " " * 8)))
    return Build("stand-in", "local", Path(sys.executable), folder, fingerprint(folder))


def answer_of(build, case=SILENT):
    with Rig(build) as rig:
        return rig.run(case).received.returned["answers"][0]


@pytest.mark.parametrize(
    ("body", "at_import", "message"),
    [
        (DAEMON + "time.sleep(120)", "", "still running after 3 s"),
        ("pass", "import time; time.sleep(120)", "still running after 3 s"),
        (DAEMON + "raise RuntimeError('broken stand-in')", "", "crashed.*broken stand-in"),
        ("os.abort()", "", "crashed with status"),
        ("pass", "import a_missing_package", "crashed.*a_missing_package"),
        ("return {}", "", "script has 5 answers, and Hermes asked for 0"),
    ],
    ids=["hangs", "hangs at import", "raises", "aborts", "does not import", "ignores the script"],
)
def test_a_broken_hermes_is_a_harness_error_and_leaves_no_process(body, at_import, message, tmp_path):
    build = stand_in(tmp_path / "hermes", body, at_import)
    with pytest.raises(HarnessError, match=message):
        record({build: [all_scenarios()["web-url-cap"]]}, seconds=3 if "running" in message else 60)
    assert processes_naming(tmp_path) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt its orphans")
def test_a_daemon_is_ended_with_its_case(tmp_path):
    with Rig(stand_in(tmp_path / "hermes", DAEMON + "return {}")) as rig:
        rig.run(SILENT)
        assert processes_naming(tmp_path / "hermes" / "run_agent.py") == []
    assert not rig.sandbox.base.exists()


@pytest.mark.skipif(os.name == "nt", reason="it forks")
def test_a_process_that_forks_while_it_is_being_ended_leaves_no_child(tmp_path):
    respawner = "import os, time\nwhile os.fork():\n    os.wait()\ntime.sleep(20)"
    process = subprocess.Popen([sys.executable, "-c", respawner, str(tmp_path)])
    wait_until(lambda: len(processes_naming(tmp_path)) == 2)
    end_tree(process)
    assert processes_naming(tmp_path) == []


def test_cases_share_neither_memory_nor_files(tmp_path):
    body = """
seen = [getattr(sys, "marked", False), os.environ.get("MARK"), os.listdir("."), "left" in os.listdir(os.environ["HERMES_HOME"])]
sys.marked, os.environ["MARK"] = True, "set"
open("left", "w").close(), open(os.environ["HERMES_HOME"] + "/left", "w").close()
return {"final_response": seen}"""
    with Rig(stand_in(tmp_path / "hermes", body)) as rig:
        assert [rig.run(SILENT).received.returned["answers"] for _ in range(2)] == [[[False, None, [], False]]] * 2


def test_no_key_of_the_user_enters_the_sandbox(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sentinel")
    body = 'return {"final_response": [dict(os.environ), open(os.path.dirname(__file__) + "/.env").read()]}'
    build = stand_in(tmp_path / "hermes", body)
    (build.source / ".env").write_text("KEY=sentinel\n")
    environment, keys = answer_of(build)
    assert (keys, "sentinel" in str(environment)) == ("", False)
    assert environment["HERMES_HOME"] != os.environ["HERMES_HOME"]
    assert environment["HOME"] != os.environ["HOME"]


def test_the_install_cannot_be_changed(tmp_path):
    build = stand_in(tmp_path / "hermes", "open(__file__, 'w')")
    with pytest.raises(HarnessError, match="does not let Hermes change its install"):
        answer_of(build)
    assert (fingerprint(build.source), [path.name for path in build.source.iterdir()]) == (
        build.fingerprint,
        ["run_agent.py"],
    )


def test_only_loopback_is_allowed(tmp_path):
    # The audit event is raised without a socket behind it, so nothing is sent even if the guard fails.
    body = """
def refused(address):
    try:
        sys.audit("socket.connect", None, (address, 80))
    except ConnectionRefusedError:
        return True
    return False
return {"final_response": [refused("192.0.2.1"), refused("127.0.0.1"), socket.getaddrinfo("a.test", 80)[0][4][0]]}"""
    assert answer_of(stand_in(tmp_path / "hermes", body)) == [True, False, "127.0.0.1"]


def test_without_ripgrep_its_scenarios_are_untested_with_a_hint(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "apt-get install ripgrep" in causes.missing_program(all_scenarios()["search-page-cap"])
    assert causes.missing_program(all_scenarios()["read-page"]) == ""


@pytest.mark.parametrize("true_threshold", [3, 10, 137, 499, 500, 501, 1_999])
def test_the_search_finds_the_exact_threshold(true_threshold):
    ladder = Ladder(lambda size: SILENT, "chars", 10, [500])
    known = {case.size: case.size > true_threshold for case in ladder.cases()}
    assert find_threshold(ladder, known, lambda case: case.size > true_threshold) == true_threshold
    assert find_threshold(ladder, dict.fromkeys(known, False), lambda case: True) is None


def test_ctrl_c_ends_a_verify_and_keeps_earlier_evidence(tmp_path, home):
    (tmp_path / "hermes/hermes_cli").mkdir(parents=True)
    (tmp_path / "hermes/hermes_cli/__init__.py").touch()
    build = stand_in(tmp_path / "hermes", DAEMON + "time.sleep(120)")
    write_whole(earlier := local_folder(home, build.fingerprint) / "evidence.json", "earlier")
    script = f"import sys; from offcuts.commands.main import main; {AS_IN_A_TERMINAL}; sys.exit(main())"
    command = [sys.executable, "-P", "-c", script, "verify", "--hermes", build.source, "--python", sys.executable]
    process = subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: processes_naming(build.source / "run_agent.py"))
    process.send_signal(signal.SIGINT)
    assert "interrupted; nothing was changed" in process.communicate(timeout=60)[1]
    assert (process.returncode, earlier.read_text()) == (2, "earlier")
    wait_until(lambda: not processes_naming(build.source))
    assert list(tmp_path.glob("offcuts-*")) == []


class TestRegenerating:
    """On a copy of the checkout."""

    @pytest.fixture
    def checkout(self, tmp_path):
        return copy_checkout(tmp_path / "offcuts")

    @staticmethod
    def generated(checkout):
        paths = [*checkout.glob("fixtures/*.*"), checkout / "FORMATS.md", checkout / "evidence/evidence.json"]
        return {path.name: path.read_bytes() for path in paths}

    @staticmethod
    def start(checkout, *arguments, hermes=None, **environment):
        patch = (
            f"r.install = lambda pin: Build(pin.version, pin.kind, Path(sys.executable), Path({str(hermes)!r}), 'f')"
        )
        script = "\n".join([
            "import sys; from pathlib import Path; from offcuts.host.builds import Build",
            AS_IN_A_TERMINAL,
            "from offcuts.conformance.jobs import regenerate as r", patch if hermes else "", "sys.exit(r.main())",
        ])  # fmt: skip
        environment = os.environ | {"OFFCUTS_CACHE": str(checkout.parent / "cache"), "UV_OFFLINE": "1", **environment}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(
            [sys.executable, "-c", script, *arguments], cwd=checkout.parent, env=environment, **options
        )

    def test_an_unknown_version_is_named(self, checkout):
        process = self.start(checkout, "0.99.0")
        assert "'0.99.0' is not a pinned build; choose from 0.13.0" in process.communicate()[0]
        assert process.returncode == 2

    def test_a_failed_install_says_why_and_leaves_nothing(self, checkout):
        before = self.generated(checkout)
        process = self.start(checkout, "--force", "0.13.0", UV_CACHE_DIR=str(checkout.parent / "empty"))
        assert "could not install Hermes 0.13.0" in process.communicate()[0]
        assert (process.returncode, list((checkout.parent / "cache").iterdir())) == (2, [])
        assert self.generated(checkout) == before

    @pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
    def test_an_interruption_leaves_the_fixtures_whole_and_no_process(self, checkout, interruption, tmp_path):
        before, build = self.generated(checkout), stand_in(tmp_path / "hermes", DAEMON + "time.sleep(120)")
        process = self.start(
            checkout, "--force", "--rule", "read-page", "0.13.0", hermes=build.source, TMPDIR=str(tmp_path)
        )
        wait_until(lambda: processes_naming(build.source / "run_agent.py"))
        process.send_signal(interruption)
        output = process.communicate(timeout=60)[0]
        wait_until(lambda: not processes_naming(build.source))
        assert self.generated(checkout) == before
        if interruption != signal.SIGKILL:
            assert (process.returncode, "interrupted. Nothing was overwritten" in output) == (2, True)
            assert list(tmp_path.glob("offcuts-*")) == []

    def test_editing_a_detector_needs_no_hermes_and_missing_ripgrep_keeps_recordings(self, checkout):
        before = self.generated(checkout)
        with (checkout / "detectors/rules/files/read_page.py").open("a") as rule:
            rule.write("EDITED = True\n")
        output = self.start(checkout, PATH="").communicate()[0]
        assert "read-page: kept" in output
        assert "search-page-cap: kept; untested here, as ripgrep is not installed" in output
        assert [name for name, content in self.generated(checkout).items() if content != before[name]] == [
            "evidence.json"
        ]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)
