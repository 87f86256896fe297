"""Each kind of `/limits more`, proved by dye. `nox -s recoveries` runs them on every build."""

import pytest
from live.recoveries import recoveries
from live.recoveries.proof import prove
from live.recoveries.recovery import Build
from natural.scoring import process_tool_of

from support import findings_in


@pytest.fixture(scope="module")
def on_this_build(hermes, evidence):
    page = next(iter(evidence.cells["read-page"].thresholds.values()))[0]
    wide = findings_in("read-char-budget", "101 lines of 990 chars", evidence.version)
    return recoveries(Build(page, process_tool_of(hermes), any(each.cut.kind == "refused" for each in wide)))


@pytest.mark.parametrize("kind", recoveries())
def test_more_gets_the_missing_part_to_the_model(kind, on_this_build, chat, evidence):
    prove(on_this_build[kind], chat, evidence)
