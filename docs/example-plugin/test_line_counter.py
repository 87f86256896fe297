import json
from pathlib import Path

import pytest

from offcuts.conformance.testing import call

PLUGIN = Path(__file__).parent


def test_every_build_returns_what_the_plugin_expects(hermes_results):
    results = [each for each in hermes_results if each.tool == "terminal"]
    assert len({each.build for each in results}) >= 14
    assert all(isinstance(json.loads(each.result)["output"], str) for each in results)


@pytest.mark.hermes_claim("the model gets the number of lines")
def test_the_model_gets_the_count(hermes):
    session = hermes.run([call("terminal", command="cat two.txt")], plugins=[PLUGIN], files={"two.txt": "a\nb\n"})
    assert json.loads(session.rows["call_1"])["lines"] == 2
