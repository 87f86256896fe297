"""The project's jobs. `python3 dev.py` installs nox and runs them; `python3 dev.py --list` lists them."""

import os
import tempfile
import tomllib
from pathlib import Path

import nox
from packaging.version import Version

ROOT = Path(__file__).parent
PINS = tomllib.loads((ROOT / "fixture_gen" / "builds" / "pins.toml").read_text(encoding="utf-8"))["build"]
RELEASES = sorted((pin["version"] for pin in PINS if pin["kind"] == "release"), key=Version)
BUILDS = [
    nox.param(pin, id=pin["version"], tags=["ci"] if pin["version"] in (RELEASES[0], RELEASES[-1]) else [])
    for pin in PINS
]
ADVERSARIAL = ("conformance/tests/test_adversarial.py", "conformance/tests/look_alikes")
SNAPSHOTS = ("conformance/tests/test_shapes.py", "conformance/tests/test_findings.py")
PROPERTIES = (
    "tests/test_properties.py",
    "tests/detectors/test_hostile_input.py",
    "tests/detectors/test_images_headers.py",
    "tests/fixture_gen/test_storage.py",
    "tests/guard/test_reading.py",
)
PLAIN_INSTALL = "tests/drift/test_plain_install.py"
ON_THE_NEWEST_ALONE = (
    "repository",
    "recordings",
    "certify",
    "ordinary_session",
    "history",
    "natural",
    "recoveries",
    "curator",
)  # under `-t ci`, to save minutes
SIDE_BY_SIDE = ("--numprocesses=2", "--dist=loadfile")
# A Hermes spends about a third of its time waiting. The order is that of tests/live/conftest.py.
LIVE_SIDE_BY_SIDE = ("--numprocesses=3", "--dist=loadfile", "--no-loadscope-reorder")
# Long enough for the harness to end its Hermes processes and remove its sandboxes after a Ctrl-C.
CLEAN_UP_SECONDS = 20.0

nox.options.default_venv_backend = "uv"
nox.options.reuse_venv = "yes"
# Container images set it, and each of the many processes that the tests start would then compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def install(session: nox.Session, group: str) -> None:
    session.install("--quiet", "--group", group, "--editable", ".")


@nox.session(tags=["ci"])
def lint(session: nox.Session) -> None:
    """Run ruff on all code."""
    session.install("--quiet", "--group", "lint")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")


@nox.session(tags=["ci"])
def types(session: nox.Session) -> None:
    """Run mypy, strict, on the source."""
    session.install("--quiet", "--group", "types")
    options = ["--config-file", str(ROOT / "pyproject.toml"), "--cache-dir", str(ROOT / ".mypy_cache")]
    # The code folders import each other relatively, so mypy must see the checkout under the package's name.
    with tempfile.TemporaryDirectory() as folder, session.chdir(folder):
        Path("offcuts").symlink_to(ROOT, target_is_directory=True)
        session.run("mypy", *options, "--package", "offcuts")


@nox.session(tags=["ci"])
def tests(session: nox.Session) -> None:
    """Run the unit tests."""
    install(session, "test")
    session.run("pytest", "-q", *SIDE_BY_SIDE, "tests", *session.posargs)


@nox.session(tags=["ci"])
def conformance(session: nox.Session) -> None:
    """Judge every build from its recordings, and check that nothing generated is stale."""
    install(session, "test")
    ignored = [f"--ignore={path}" for path in ADVERSARIAL]
    session.run("pytest", "-q", *SIDE_BY_SIDE, "conformance/tests", *ignored, *session.posargs)


@nox.session(tags=["ci"])
def adversarial(session: nox.Session) -> None:
    """Quote every marker in every tool's content, and forge look-alikes of each cut."""
    install(session, "test")
    session.run("pytest", "-q", "--numprocesses=2", *ADVERSARIAL, *session.posargs)


@nox.session(default=False)
@nox.parametrize("pin", BUILDS)
def live(session: nox.Session, pin: dict[str, str]) -> None:
    """Run the tests that need a real Hermes on one build."""
    arguments = [argument for argument in session.posargs if argument != "--all"]
    named = any(pin["version"] in name for name in session._runner.global_config.sessions or ())
    if pin["kind"] == "repackaged" and not named and "--all" not in session.posargs:
        session.skip("a third party's copy is installed only on request: name it, or add `-- --all`")
    install(session, "test")
    if session._runner.global_config.tags:
        arguments += ["-k", "not (is_reproduced and plain)"]  # the session `plain` records and compares those
    if pin["version"] == RELEASES[0] and session._runner.global_config.tags:
        arguments += [f"--ignore=tests/live/test_{name}.py" for name in ON_THE_NEWEST_ALONE]
    command = ["pytest", "-q", "-rs", *LIVE_SIDE_BY_SIDE, "-m", "live", "tests/live", *arguments]
    session.run(*command, env={"OFFCUTS_BUILD": pin["version"]}, interrupt_timeout=CLEAN_UP_SECONDS)


@nox.session(default=False, tags=["ci"])
def plain(session: nox.Session) -> None:
    """Run `offcuts verify` on the newest release, installed with no extras, and compare it with the matrix."""
    install(session, "test")
    session.run("pytest", "-q", PLAIN_INSTALL, *session.posargs, interrupt_timeout=CLEAN_UP_SECONDS)


@nox.session(default=False)
def drift(session: nox.Session) -> None:
    """Change a real Hermes in many ways, and check verify, diff, the sweep and repin. Installs a repackaged build."""
    install(session, "test")
    command = ["pytest", "-q", "tests/drift", f"--ignore={PLAIN_INSTALL}", *session.posargs]
    session.run(*command, interrupt_timeout=CLEAN_UP_SECONDS)


@nox.session(default=False)
def natural(session: nox.Session) -> None:
    """Fetch this machine's own files through every text tool, for 100 turns. `-- --hermes BUILD` chooses the build."""
    install(session, "test")
    command = ["pytest", "-q", "-s", "-m", "live", "tests/live/test_natural.py", *session.posargs]
    settings = {"OFFCUTS_BUILD": RELEASES[-1], "OFFCUTS_SEEDS": os.environ.get("OFFCUTS_SEEDS", "100:200")}
    session.run(*command, env=settings, interrupt_timeout=CLEAN_UP_SECONDS)


@nox.session(default=False)
def questions(session: nox.Session) -> None:
    """Ask about real files that were cut, and count the cards that came and that should have."""
    install(session, "questions")
    session.run("pytest", "-q", "-s", "tests/questions", *session.posargs, interrupt_timeout=CLEAN_UP_SECONDS)


@nox.session(default=False)
def recoveries(session: nox.Session) -> None:
    """Prove each kind of `/limits more` by dye on every pinned build, the repackaged ones too."""
    install(session, "test")
    tests = ["tests/live/test_recoveries.py", "tests/live/test_mending.py"]
    by_build = ["--numprocesses=2", "--dist=worksteal"]  # each worker begins with half of the builds
    command = ["pytest", "-q", "-rs", *by_build, "-m", "live", "--hermes=all", *tests, *session.posargs]
    session.run(*command, interrupt_timeout=CLEAN_UP_SECONDS)


@nox.session(default=False)
def site(session: nox.Session) -> None:
    """Test the matrix page and the guard's tab in Chromium. With `-- FOLDER`, then write the site there."""
    install(session, "site")
    session.run("pytest", "-q", "tests/site")
    for folder in map(Path, session.posargs):
        folder.mkdir(parents=True, exist_ok=True)
        session.run("offcuts", "matrix", "--html", str(folder / "index.html"))


@nox.session(default=False)
def accidents(session: nox.Session) -> None:
    """Run each accident and look-alike through a real Hermes, with the guard and without. `-- --hermes BUILD`."""
    install(session, "test")
    command = ["pytest", "-q", "-s", "tests/accidents", *session.posargs]
    session.run(*command, env={"OFFCUTS_BUILD": RELEASES[-1]}, interrupt_timeout=CLEAN_UP_SECONDS)


@nox.session(default=False)
@nox.parametrize("name", [nox.param(name, id=name) for name in ("guard", "curator")])
def certify(session: nox.Session, name: str) -> None:
    """Certify a companion on every pinned build, the repackaged ones too, and write the verdicts that it ships."""
    install(session, "test")
    command = ["offcuts", "certify", f"companions/{name}", "--hermes=all", f"--claims=tests/live/test_{name}.py"]
    report = session.run(*command, "--json", silent=True, stderr=None, interrupt_timeout=CLEAN_UP_SECONDS)
    (ROOT / "companions" / name / "verdicts.json").write_text(str(report), encoding="utf-8")
    for pin in (each for each in PINS if each["kind"] == "repackaged"):  # only these scan what they install
        install_tests = ["-m", "live", "tests/live/test_install.py", f"--hermes={pin['version']}", "-k", "not pip"]
        session.run("pytest", "-q", *install_tests, interrupt_timeout=CLEAN_UP_SECONDS)


@nox.session(name="real-skills", default=False)
def real_skills(session: nox.Session) -> None:
    """Measure the curator on the skills in Hermes's sdists."""
    install(session, "test")
    session.run("pytest", "-q", "-s", "tests/real_skills", *session.posargs)


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """Print each cost beside its baseline. Nothing fails on a time."""
    install(session, "bench")
    session.run("pytest", "-q", "-s", "tests/bench", "--benchmark-columns=min,median", *session.posargs)


@nox.session(default=False)
def fuzz(session: nox.Session) -> None:
    """Run the property tests at length, with new random inputs."""
    install(session, "test")
    session.run("pytest", "-q", "--numprocesses=2", *PROPERTIES, "--hypothesis-profile=long", *session.posargs)


@nox.session(default=False)
def damage(session: nox.Session) -> None:
    """Damage each anchor and each check of each rule in turn; a test must fail. `-- MODULE` takes one rule file."""
    install(session, "test")
    session.run("python", "tests/damage/run.py", *session.posargs)


@nox.session(name="regen-fixtures", default=False)
def regen_fixtures(session: nox.Session) -> None:
    """Install, record and judge; rewrite the fixtures, the evidence and FORMATS.md. See `-- --help`."""
    install(session, "test")
    run_module(session, "conformance.jobs.regenerate")
    update_snapshots(session)


@nox.session(default=False)
def repin(session: nox.Session) -> None:
    """Adopt a new release: `-- BUILD`. Prints the text of its pull request."""
    install(session, "test")
    run_module(session, "conformance.jobs.repin")
    update_snapshots(session)


@nox.session(default=False)
def bundle(session: nox.Session) -> None:
    """Build the plugin's self-contained trees for a catalog, in dist/ or in `-- FOLDER`."""
    install(session, "harness")
    run_module(session, "conformance.jobs.bundle")


@nox.session(name="new-tags", default=False)
def new_tags(session: nox.Session) -> None:
    """Print the tags of a Hermes repository that are newer than every official pin: `-- URL`."""
    install(session, "test")
    run_module(session, "fixture_gen.builds.new_tags")


def run_module(session: nox.Session, module: str) -> None:
    # Nox would merge the two streams, and progress would land in a pull request's text.
    command = ["python", "-P", "-m", f"offcuts.{module}", *session.posargs]
    session.run(*command, stderr=None, interrupt_timeout=CLEAN_UP_SECONDS)


def update_snapshots(session: nox.Session) -> None:
    if not {"-h", "--help"} & set(session.posargs):
        session.run("pytest", "-q", *SNAPSHOTS, "--snapshot-update", silent=True)
