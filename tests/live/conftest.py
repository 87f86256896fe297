"""Tests on a real Hermes: `nox -s live`, or `pytest -m live --hermes BUILD`."""

import compileall

import pytest

from offcuts.evidence.verdicts import load_evidence
from support import LAYERS, copy_checkout

pytest.register_assert_rewrite("live.recoveries.proof")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "live":
            item.add_marker("live")


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The plugin as a clone holds it, outside the checkout."""
    folder = copy_checkout(tmp_path_factory.mktemp("installed") / "offcuts")
    for layer in LAYERS:
        compileall.compile_dir(folder / layer, quiet=2)
    return folder


@pytest.fixture(scope="session")
def evidence(hermes):
    return next(build for build in load_evidence().builds if build.fingerprint == hermes.build.fingerprint)


@pytest.fixture(scope="session")
def chat(hermes, installed):
    return lambda *script, **case: hermes.run(script, plugins=[installed], **case)
