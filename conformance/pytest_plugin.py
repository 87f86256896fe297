"""Fixtures for the authors of Hermes plugins. Pytest always loads this, so it imports nothing until one is used."""

import argparse
import json
import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .testing import RecordedResult, ScriptedHermes

MARK, LOG_VARIABLE = "hermes_claim", "OFFCUTS_CLAIMS"  # `certify` sets the variable


class _Joined(argparse.Action):
    """A repeated flag makes a list with commas, so that the option's value stays one string."""

    def __call__(self, parser: Any, options: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        options.hermes_given = [*getattr(options, "hermes_given", ()), value]
        options.hermes = ",".join(options.hermes_given)


def pytest_addoption(parser: pytest.Parser) -> None:
    text = (
        "the `hermes` fixture's builds: all, a range such as '>=0.17', or a list of pinned versions, NAME==VERSION, "
        "git:URL@REF and paths (default: your own)"
    )
    parser.addoption("--hermes", action=_Joined, metavar="BUILDS", default=os.environ.get("OFFCUTS_BUILD"), help=text)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARK}(text): a row of the plugin's matrix in `offcuts certify`")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "hermes_build_name" in metafunc.fixturenames and len(names := _builds(metafunc.config)) > 1:
        metafunc.parametrize("hermes_build_name", names, indirect=True, scope="session")


def _builds(config: pytest.Config) -> list[str]:
    from ..base.errors import OffcutsError
    from ..fixture_gen.build_lists import builds_named

    try:
        return builds_named(getattr(config.option, "hermes_given", None) or [config.getoption("--hermes") or ""])
    except OffcutsError as error:
        pytest.fail(f"--hermes: {error}", pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """In a claim, a callback that fails is a failure."""
    scripted = getattr(item, "funcargs", {}).get("hermes") if item.get_closest_marker(MARK) else None
    if not scripted:
        return (yield)
    before, scripted.strict = scripted.strict, True
    try:
        return (yield)
    finally:
        scripted.strict = before


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
    report = yield
    mark, log = item.get_closest_marker(MARK), os.environ.get(LOG_VARIABLE)
    if mark and log and (report.when == "call" or not report.passed):
        cause = call.excinfo.exconly().partition("\n")[0][:400] if call.excinfo else str(report.longrepr)[:400]
        line = getattr(getattr(report.longrepr, "reprcrash", None), "lineno", None)
        is_in_the_test = call.excinfo and call.excinfo.traceback[-1].path == item.path
        entry = {
            "claim": str(next(iter([*mark.args, *mark.kwargs.values()]), getattr(item, "originalname", item.name))),
            "outcome": "failed" if report.skipped and hasattr(report, "wasxfail") else report.outcome,
            "cause": f"{cause} ({item.path.name}:{line if is_in_the_test else (item.location[1] or 0) + 1})",
        }
        with Path(log).open("a", encoding="utf-8") as file:
            file.write(json.dumps(entry) + "\n")
    return report


@pytest.fixture(scope="session")
def hermes_results() -> "list[RecordedResult]":
    """Every tool result that Offcuts recorded, on every build."""
    from .testing import recorded_results

    return recorded_results()


@pytest.fixture(scope="session")
def hermes_build_name(request: pytest.FixtureRequest) -> str | None:
    """One of the builds that --hermes names."""
    return getattr(request, "param", None) or next(iter(_builds(request.config)), None)


@pytest.fixture(scope="session")
def hermes(hermes_build_name: str | None) -> "Iterator[ScriptedHermes]":
    """A real Hermes in a sandbox, with a scripted model."""
    from ..base.errors import OffcutsError
    from ..fixture_gen.locate import resolve_build
    from .testing import ScriptedHermes

    try:
        build = resolve_build(hermes_build_name)
    except OffcutsError as error:
        pytest.fail(str(error), pytrace=False)
    with ScriptedHermes(build) as scripted:
        yield scripted
