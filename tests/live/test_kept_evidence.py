"""What the first release's `verify` saved counts in a real session after the update."""

import pytest

from offcuts.conformance.testing import Ask
from support import ROOT

(RELEASED,) = (ROOT / "tests/data/verified-1").iterdir()


def test_the_self_test_stands_on_it(hermes, chat):
    if hermes.build.fingerprint != RELEASED.name:
        pytest.skip("it was saved on another build")
    folder = f"plugin-data/offcuts/verified/{RELEASED.name}"
    home = {f"{folder}/{path.name}": path.read_text(encoding="utf-8") for path in RELEASED.iterdir()}
    reply = chat(Ask("/limits self-test"), home=home, fresh=True).shown[-1]["reply"]
    assert "verified (2), your own verify run: read-last-line, web-url-cap" in " ".join(reply.split())
