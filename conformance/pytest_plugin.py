"""Fixtures for the authors of Hermes plugins. Pytest always loads this, so it imports nothing until one is used."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .testing import RecordedResult, ScriptedHermes


def pytest_addoption(parser: pytest.Parser) -> None:
    text = "the `hermes` fixture's build: a pinned version, NAME==VERSION, git:URL@REF or a path (default: your own)"
    parser.addoption("--hermes", metavar="BUILD", default=os.environ.get("OFFCUTS_BUILD"), help=text)


@pytest.fixture(scope="session")
def hermes_results() -> "list[RecordedResult]":
    """Every tool result that Offcuts recorded, on every build."""
    from .testing import recorded_results

    return recorded_results()


@pytest.fixture(scope="session")
def hermes(request: pytest.FixtureRequest) -> "Iterator[ScriptedHermes]":
    """A real Hermes in a sandbox, with a scripted model."""
    from ..base.errors import OffcutsError
    from ..fixture_gen.locate import resolve_build
    from .testing import ScriptedHermes

    try:
        build = resolve_build(request.config.getoption("--hermes"))
    except OffcutsError as error:
        pytest.fail(str(error), pytrace=False)
    with ScriptedHermes(build) as scripted:
        yield scripted
