"""What recordings leave out of a model call: whether it was streamed, and the reply's own text."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from offcuts.conformance.judging.replay import replay
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.rig.rig import Rig
from offcuts.fixture_gen.rig.sandbox import PROBE
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.host.machine import Machine
from support import NEWEST


@pytest.fixture(scope="module")
def rig(hermes):
    if hermes.build.version != NEWEST:
        pytest.skip("these are about how this one release behaves")
    with Rig(hermes.build) as rig:
        yield rig


@pytest.mark.parametrize("wire", ["chat", "anthropic"])
def test_hermes_takes_an_unstreamed_answer(rig, wire):
    """On the Responses wire Hermes always streams."""
    run = rig.run(all_scenarios()["hidden-retries"].cases[f"{wire}: an answer in the end"])
    first, *_, last = run.received.bodies()
    assert (bool(first.get("stream")), bool(last.get("stream"))) == (True, False)
    assert run.received.returned == {"answers": ["Done."]}


READER = """
import os, pathlib

def register(ctx):
    def keep(assistant_message, **_):
        path = pathlib.Path(os.environ["HERMES_HOME"], "reply.txt")
        if not path.exists():
            path.write_text(assistant_message.content)

    ctx.register_hook("post_api_request", keep)
"""


def test_the_text_that_hermes_hands_a_plugin_makes_the_markup_certain(rig):
    home = {"plugins/reader/plugin.yaml": "name: reader\n", "plugins/reader/__init__.py": READER}
    case = all_scenarios()["tool-markup-stripped"].cases["a call written as text: a call"]
    run = rig.run(replace(case, home=home, config={"plugins.enabled": [PROBE, "reader"]}, fresh=True))
    reply = SimpleNamespace(content=(rig.sandbox.home / "reply.txt").read_text())
    hooks = [[hook, payload | {"assistant_message": reply}] for hook, payload in run.hooks]
    (finding,) = replay(hooks, all_rules().values(), Machine()).findings
    assert (finding.rule, finding.cut.certain) == ("tool-markup-stripped", True)
    assert all_rules()[finding.rule].deserves_card(finding.cut)
