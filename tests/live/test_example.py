"""The example in the docs for other authors, run as they would run it."""

import shutil
import subprocess
import sys

from support import ROOT


def test_the_example_passes_outside_the_checkout(hermes, tmp_path):
    shutil.copytree(ROOT / "docs/example-plugin", tmp_path / "line_counter")
    command = [sys.executable, "-m", "pytest", "-q", "line_counter", "--hermes", hermes.build.python]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "2 passed" in done.stdout, done.stdout
