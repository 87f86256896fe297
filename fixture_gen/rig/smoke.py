"""The turn that comes first on each build. If it fails, the fault is the rig's or the install's."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..inputs.dye import Text
from ..measures.count import Count
from ..scenario import Case, Format, Scenario
from ..script import Web, call, together
from . import probe
from .causes import tool_failure
from .rig import HarnessError, Rig, Run

URL = "https://example.test/smoke"
RED, TAN = Text(199), Text(199, "tan")

CASE = Case(
    "a command, a read, a search and a page",
    [
        call("terminal", command="cat red.txt"),
        together(call("read_file", path="tan.txt"), call("probe_read", path="sky.txt")),
        call("search_files", pattern="sky", path="sky.txt"),
        call("web_extract", urls=[URL]),
    ],
    [Count(RED, ()), Count(TAN, (), call=2)],
    files={"red.txt": RED, "tan.txt": TAN, "sky.txt": Text(19, "sky")},
    web=Web({URL: Text(199, "web")}),
    toolsets=("file", "terminal", "web", probe.TOOLSET),
)
SMOKE = Scenario("smoke", [Format("turn", extra=[CASE])])


def smoke_turn(rig: Rig, wire: str = "chat") -> Run:
    """Also warms the rig up for cases on that wire."""
    case = replace(CASE, name="the smoke turn", wire=wire)
    try:
        run = rig.run(case, warm=True)
    except HarnessError:
        if rig.requests_made() < len(CASE.script):
            raise
        # The page is fetched only to load that code early. If it breaks the turn, the web scenarios will say so.
        run = rig.run(replace(case, script=CASE.script[:-1]), warm=True)
    if not all(measure.truth(run.received).whole for measure in CASE.measures):
        cause = tool_failure(run.received) or "check that bash runs"
        raise HarnessError(f"on Hermes {rig.build.version} two small files did not reach the model; {cause}")
    if not run.hooks:
        raise HarnessError(
            f"Hermes {rig.build.version} called no hook of the probe plugin; check that it loads plugins"
        )
    rig.warm_wires.add(wire)
    return run


def plugin_api(rig: Rig, run: Run) -> Mapping[str, Any]:
    """What this build offers a plugin, as the smoke turn that just ran showed it."""
    arguments = {hook: sorted(payload) for hook, payload in run.hooks}
    described = json.loads((rig.sandbox.home / probe.API_NAME).read_text(encoding="utf-8"))
    return {**described, "arguments": arguments}
