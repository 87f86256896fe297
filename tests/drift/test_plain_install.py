"""`offcuts verify` on the newest release as `pip install hermes-agent` leaves it. `nox -s plain`."""

import json

from offcuts.evidence.verdicts import load_evidence
from offcuts.fixture_gen.builds.environments import cache_folder, create_environment
from offcuts.fixture_gen.builds.pins import load_pins
from offcuts.fixture_gen.scenarios import all_scenarios
from support import offcuts


def test_it_gives_the_verdicts_of_the_matrix_for_every_format_that_needs_no_extra():
    pin = [pin for pin in load_pins() if pin.kind == "release"][-1]
    folder = cache_folder() / f"plain-{pin.version}-{pin.digest}"
    create_environment(
        folder, pin.version, pin.python, f"hermes-agent=={pin.version}", "--exclude-newer", pin.frozen_at
    )
    done = offcuts("verify", "--hermes", folder, "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    result = json.loads(done.stdout)
    shipped = next(build for build in load_evidence().builds if build.version == pin.version)
    for rule_id, scenario in all_scenarios().items():
        for form in scenario.formats:
            wires = {case.wire for case in form.cases.values()}
            extra = "mcp" if "mcp" in scenario.packages else "anthropic" if "anthropic" in wires else None
            expected = "untested" if extra else shipped.cells[rule_id].formats[form.name].verdict
            assert result["formats"][rule_id][form.name] == expected, (rule_id, form.name, result["reasons"][rule_id])
            assert not extra or result["untested"][rule_id][form.name].endswith(f"lacks the package {extra}")
