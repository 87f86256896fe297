"""The installed plugin on a Hermes that nobody has verified, and that has changed. `-s` prints what it reported."""

import compileall
import shutil

import pytest
from drift.planted import HARMLESS, LOSSES, ORDINARY, TOOLSETS, UNSEEABLE

from offcuts.conformance.testing import Ask
from offcuts.detectors.policy import Outcome
from offcuts.fixture_gen.locate import resolve_build
from offcuts.fixture_gen.measures import strings_in
from offcuts.fixture_gen.rig.rig import Rig
from offcuts.fixture_gen.scenario import Case
from offcuts.plugin.store.ledger import Ledger
from support import NEWEST, copy_checkout, copy_hermes

READY = Ask("/limits")  # it waits for the loading


@pytest.fixture(scope="module")
def run_changed(tmp_path_factory):
    folder, build = tmp_path_factory.mktemp("planted"), resolve_build(NEWEST)
    plugin, source = copy_checkout(folder / "offcuts"), copy_hermes(build, folder / "hermes")
    compileall.compile_dir(plugin, quiet=2)

    def run(use, edits):
        try:
            for path, old, new in edits:
                text = (source / path).read_text()
                assert old in text, f"{path} no longer has {old!r}"
                (source / path).write_text(text.replace(old, new))
            # Not through `ScriptedHermes`, which refuses a build that loses text even in its smoke turn.
            with Rig(build._replace(source=source), plugins={"offcuts": plugin}) as rig:
                opening = [] if isinstance(use.script[0], Ask) else [Ask()]
                script = [READY, *opening, *use.script]
                run = rig.run(Case("planted", script, [], toolsets=TOOLSETS, driver="conversation", **use.case))
                ledger = Ledger(rig.sandbox.home)
                hits = ledger.hits([ledger.newest_session()])
        finally:
            for path, _, _ in edits:
                shutil.copy(build.source / path, source / path)
        arrived = use.dye.numbers_in("\n".join(strings_in(run.received.bodies()[-1])))
        print("\n", [(hit.rule, hit.kind, bool(hit.certain), hit.seen, hit.total, str(hit.outcome)) for hit in hits])
        return len(arrived) < use.dye.count, hits

    return run


@pytest.mark.parametrize("name", LOSSES)
def test_a_planted_loss_is_reported(name, run_changed):
    use, *edits = LOSSES[name]
    lost, hits = run_changed(use, edits)
    assert lost
    assert {hit.standing for hit in hits} == {"carried"}
    assert {hit.outcome for hit in hits} & {Outcome.SHOWN, Outcome.MINOR}


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_change_gets_no_finding(name, run_changed):
    assert run_changed(ORDINARY, HARMLESS[name]) == (False, [])


@pytest.mark.parametrize("name", UNSEEABLE)
def test_what_no_plugin_can_see_is_lost_unreported(name, run_changed):
    """Once one of these is reported, it belongs with the others, and the docs' figure is too low."""
    use, *edits = UNSEEABLE[name]
    assert run_changed(use, edits) == (True, [])
