import atexit

import pytest
from hypothesis import HealthCheck, settings

from offcuts.conformance.evidence import load_evidence
from offcuts.conformance.matrix import REGENERATE
from offcuts.detectors.registry import rule_digests
from offcuts.plugin import certification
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

    def load(ctx=None, build=NEWEST, fingerprint=None):
        known = {each.version: each.fingerprint for each in load_evidence().builds}
        monkeypatch.setattr(certification, "hermes_version", lambda: build)
        monkeypatch.setattr(certification, "hermes_source", lambda: tmp_path)
        monkeypatch.setattr(certification, "fingerprint", lambda source: fingerprint or known[build])
        ctx = ctx or NewerContext()
        ctx.registration = Registration(ctx)
        ctx.registration.register()
        ctx.registration.runtime.certification.wait()
        loaded.append(ctx)
        return ctx

    yield load
    for ctx in loaded:
        atexit.unregister(ctx.registration.guarded)
        assert ctx.registration.faults == {} or getattr(ctx, "faults_expected", False)
