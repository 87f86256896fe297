"""Reads YAML with a Hermes's own Python, and so as that Hermes will."""

import json
import subprocess
from typing import Any

from ..base.errors import OffcutsError
from ..host.builds import Build

PROGRAM = """
import importlib, json, sys
sys.path.insert(0, sys.argv[1])
json.dump(importlib.import_module(sys.argv[2]).safe_load(sys.stdin.buffer.read()) or {}, sys.stdout, default=str)
"""


def read_yaml(content: bytes, build: Build, name: str) -> Any:
    reader = "hermes_yaml" if (build.source / "hermes_yaml.py").exists() else "yaml"  # 0.22 has no PyYAML
    command = [str(build.python), "-I", "-B", "-c", PROGRAM, str(build.source), reader]
    done = subprocess.run(command, input=content, capture_output=True, timeout=60, check=False)
    if done.returncode:
        raise OffcutsError(f"Hermes's own Python cannot read {name} as YAML")
    return json.loads(done.stdout)
