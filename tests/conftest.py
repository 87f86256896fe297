import atexit

import pytest
from hypothesis import HealthCheck, settings

from offcuts.conformance.judging.matrix import REGENERATE
from offcuts.detectors.registry import rule_digests
from offcuts.evidence.verdicts import load_evidence
from offcuts.plugin import connection, running_build
from offcuts.plugin.cards import card_sender
from offcuts.plugin.registration import Registration
from support import NEWEST, NewerContext

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=3_000, derandomize=False)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test may touch the Hermes home of whoever runs it."""
    folder = tmp_path / "hermes-home"
    folder.mkdir()
    monkeypatch.setenv("HERMES_HOME", str(folder))
    monkeypatch.delenv("HERMES_SESSION_ID", raising=False)
    return folder


@pytest.fixture
def load_plugin(monkeypatch, tmp_path):
    """Registers the plugin as if on a recorded build, or with `fingerprint` on one that nobody has seen."""
    assert load_evidence().detectors == rule_digests(), f"the evidence is stale: run `{REGENERATE}`"
    loaded = []
    monkeypatch.setattr(card_sender, "RECALL_SECONDS", 10)  # a played turn is over before any thread has run

    def load(ctx=None, build=NEWEST, fingerprint=None, *, wait=True):
        known = {each.version: each.fingerprint for each in load_evidence().builds}
        monkeypatch.setattr(running_build, "hermes_version", lambda: build)
        monkeypatch.setattr(connection, "hermes_version", lambda: build)
        monkeypatch.setattr(running_build, "hermes_source", lambda: tmp_path)
        monkeypatch.setattr(running_build, "fingerprint", lambda source: fingerprint or known[build])
        ctx = ctx or NewerContext()
        ctx.registration = Registration(ctx)
        ctx.registration.register()
        if wait:
            ctx.registration.loader.start().result()
        loaded.append(ctx)
        return ctx

    yield load
    for ctx in loaded:
        atexit.unregister(ctx.registration.finish)
        assert ctx.registration.connection.faults == {} or getattr(ctx, "faults_expected", False)
