"""Tests on a real Hermes: `nox -s live`, or `pytest -m live --hermes BUILD`."""

import compileall

import pytest

from offcuts.evidence.verdicts import load_evidence
from support import LAYERS, copy_checkout

pytest.register_assert_rewrite("live.recoveries.proof")
# They begin first, or one worker would still be at them long after the others have finished.
LONGEST = {("live", f"test_{name}.py") for name in ("guard", "repository", "cleaned_outputs")}
SLOW_START = """
import functools, threading
def register(ctx):
    ctx.register_hook("pre_llm_call", lambda **_: wait_for_the_loading())
@functools.cache
def wait_for_the_loading():
    for thread in threading.enumerate():
        if thread.name == "offcuts":
            thread.join(25)
"""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "live":
            item.add_marker("live")
    items.sort(key=lambda item: item.path.parts[-2:] not in LONGEST)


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
def slow_start(tmp_path_factory):
    """No turn waits for the plugin's loading, and on a cold disk a scripted one outruns it. This holds the first back."""
    folder = tmp_path_factory.mktemp("slow-start")
    (folder / "plugin.yaml").write_text("name: a-slow-start\n")  # so that its hook comes before ours
    (folder / "__init__.py").write_text(SLOW_START)
    return folder


@pytest.fixture(scope="session")
def chat(hermes, installed, slow_start):
    return lambda *script, **case: hermes.run(script, plugins=[slow_start, installed], **case)
