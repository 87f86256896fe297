"""Needs the package index: these tests download Hermes's source, change it and run it. `nox -s drift`."""

import hashlib
import io
import tarfile
import tomllib
import urllib.request

import pytest

from offcuts.fixture_gen.builds.environments import run_uv
from support import NEWEST, commit_all


@pytest.fixture(scope="session")
def upstream(tmp_path_factory):
    """A git repository made from the newest release's sdist."""
    lock = run_uv(
        NEWEST, "pip", "compile", "-", "--no-deps", "--format", "pylock.toml", given=f"hermes-agent=={NEWEST}"
    )
    sdist = tomllib.loads(lock)["packages"][0]["sdist"]
    with urllib.request.urlopen(sdist["url"]) as download:
        content = download.read()
    assert hashlib.sha256(content).hexdigest() == sdist["hashes"]["sha256"]
    folder = tmp_path_factory.mktemp("upstream")
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        archive.extractall(folder, filter="data")
    (source,) = folder.iterdir()
    commit_all(source, "original")
    return source
