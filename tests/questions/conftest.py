import pytest

from offcuts.conformance.testing import ScriptedHermes
from offcuts.fixture_gen.locate import resolve_build
from support import NEWEST


@pytest.fixture(scope="module")
def pinned():
    with ScriptedHermes(resolve_build(NEWEST)) as hermes:
        yield hermes
