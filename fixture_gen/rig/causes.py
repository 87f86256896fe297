"""Why a case cannot run here, or why its input did not arrive."""

import shutil
from collections.abc import Collection

from ...base.values import leading_object
from ...host.wires import WIRES
from ..inputs.dye import TOKEN
from ..measures import Received, strings_in, tool_rows
from ..scenario import Case, Scenario

PROGRAM_HINTS = {"rg": "ripgrep is not installed (Debian: apt-get install ripgrep; macOS: brew install ripgrep)"}
PYPI_NAMES = {"PIL": "Pillow"}
LONGEST_QUOTE = 200


def missing_program(scenario: Scenario) -> str:
    lacking = [name for name in scenario.programs if not shutil.which(name)]
    return "; ".join(PROGRAM_HINTS.get(name, f"{name} is not installed") for name in lacking)


def missing_package(scenario: Scenario, case: Case, installed: Collection[str]) -> str:
    needed = [*scenario.packages, *WIRES[case.wire].packages]
    lacking = [PYPI_NAMES.get(name, name) for name in needed if name not in installed]
    return f"this build's environment lacks the package {lacking[0]}" if lacking else ""


def tool_failure(received: Received) -> str:
    """The first tool result that holds none of the input, in the tool's own words. Empty if there is none."""
    for row in tool_rows(received.bodies()[-1]).values() if received.bodies() else ():
        text = "\n".join(strings_in(row))
        if not TOKEN.search(text):
            error = (leading_object(text[max(text.find("{"), 0) :]) or {}).get("error")
            return f"the tool answered: {' '.join(str(error or text).split())[:LONGEST_QUOTE]}"
    return ""
