import gc

import pytest

from offcuts.conformance.judging.matrix import REGENERATE, judge_matrix
from offcuts.fixture_gen.builds.pins import load_pins
from offcuts.fixture_gen.rig.smoke import SMOKE
from offcuts.fixture_gen.scenarios import all_scenarios
from support import recordings_of


@pytest.fixture(scope="session")
def recordings():
    gc.disable()  # it would walk these millions of objects again and again
    loaded = {name: recordings_of(name) for name in (SMOKE.rule, *all_scenarios())}
    gc.freeze()
    gc.enable()
    return loaded


@pytest.fixture(scope="session")
def judged(recordings):
    return judge_matrix(load_pins(), recordings)


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    report = config._syrupy.report
    if report and (report.num_unused or report.num_failed) and not config.option.update_snapshots:
        terminalreporter.write_line(f"Snapshots are stale or unused. Run `{REGENERATE}` and review the diff.")
