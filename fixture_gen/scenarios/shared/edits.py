"""What the scenarios about a file that changes between two turns share."""

from dataclasses import replace

from ...inputs.dye import Dye
from ...measures.count import Count
from ...rig.sandbox import HOME, WORK
from ...scenario import Case
from ...script import DONE, Ask, Step

PIECES = Dye(6)


def edited(path: str, between: str, unit: str, *, at_first: int, then: str = "") -> Case:
    """The file begins with `at_first` of its pieces. It has all of them by the second turn, and ends in `then`."""
    tokens = PIECES.tokens()
    script: list[Step] = [Ask("Begin."), DONE, Ask(options={"write": {path: between.join(tokens) + then}}), DONE]
    case = Case("", script, [Count(PIECES, ["end"], unit, call=None)], toolsets=("file", "memory"))
    text = between.join(tokens[:at_first])
    if path.startswith(HOME):
        return replace(case, home={path.removeprefix(f"{HOME}/"): text})
    return replace(case, files={path.removeprefix(f"{WORK}/"): text})
