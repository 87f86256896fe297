"""`offcuts verify` on the newest release as `pip install hermes-agent` leaves it. `nox -s plain`."""

import json

from offcuts.evidence.local import RECORDED_AS, local_folder
from offcuts.evidence.verdicts import load_evidence
from offcuts.fixture_gen.builds.environments import cache_folder, create_environment
from offcuts.fixture_gen.builds.pins import load_pins
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.recordings import load_recordings
from support import extra_needed_by, offcuts, recordings_of


def test_it_gives_the_verdicts_and_recordings_of_the_matrix_for_every_format_that_needs_no_extra(home):
    pin = [pin for pin in load_pins() if pin.kind == "release"][-1]
    folder = cache_folder() / f"plain-{pin.version}-{pin.digest}"
    create_environment(
        folder, pin.version, pin.python, f"hermes-agent=={pin.version}", "--exclude-newer", pin.frozen_at
    )
    done = offcuts("verify", "--hermes", folder, "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    result = json.loads(done.stdout)
    shipped = next(build for build in load_evidence().builds if build.version == pin.version)
    differing = []
    for rule_id, scenario in all_scenarios().items():
        kept = load_recordings(rule_id, local_folder(home, result["fingerprint"])).get(RECORDED_AS)
        for form in scenario.formats:
            extra = extra_needed_by(scenario, form)
            expected = "untested" if extra else shipped.cells[rule_id].formats[form.name].verdict
            assert result["formats"][rule_id][form.name] == expected, (rule_id, form.name, result["reasons"][rule_id])
            assert not extra or result["untested"][rule_id][form.name].endswith(f"lacks the package {extra}")
            if not extra:
                committed = recordings_of(rule_id)[pin.version]
                differing += [(rule_id, key) for key in form.cases if kept.cases[key] != committed.cases[key]]
                assert kept.thresholds.get(form.name) == committed.thresholds.get(form.name), (rule_id, form.name)
    assert differing == []
