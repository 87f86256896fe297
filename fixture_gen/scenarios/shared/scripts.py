"""What the scenarios about `execute_code` share."""

from collections.abc import Mapping
from typing import Any

from ...inputs.recipes import Input
from ...measures import Measure
from ...rig.sandbox import WORK
from ...scenario import Case
from ...script import call

READ = f"text = open('{WORK}/input.txt').read()\n"
DURATION = (r'"duration_seconds": [0-9.]+', '"duration_seconds": 0')


def running(code: str, text: Input, measure: Measure, config: Mapping[str, Any] | None = None) -> Case:
    """A script that finds `text` in a variable of that name. Were the dye in its code, it would always arrive."""
    return Case(
        "",
        [call("execute_code", code=READ + code)],
        [measure],
        files={"input.txt": text},
        config=config or {},
        toolsets=("code_execution", "file", "web"),
        scrub=[DURATION],
    )
