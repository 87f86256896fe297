"""A text that is as long as a cap."""

import pytest

from offcuts.detectors.events import ToolResult
from offcuts.detectors.tracking.witnesses.lengths import at_a_cap
from offcuts.host.machine import Machine


@pytest.mark.parametrize(
    ("tool", "arguments", "text", "seen"),
    [
        ("terminal", {}, "x" * 49_123, 49_123),
        ("terminal", {}, "x" * 30_123, None),
        ("other", {}, "x" * 4_000, 4_000),
        ("other", {}, "x" * 4_000 + "... [more]", 4_000),
        ("other", {}, "x" * 4_010, None),
        ("other", {"size": 4_000}, "x" * 4_000, None),
        ("other", {}, "x" * 512 + " " * 490 + "...", 1_000),
        ("other", {}, "x" * 512 + " " * 400 + "..." + "x" * 95, None),
    ],
    ids=["near the cap", "far from it", "round", "a notice", "not round", "asked for", "the least", "under the least"],
)
def test_a_length_that_a_programmer_would_choose(tool, arguments, text, seen):
    loss = at_a_cap(ToolResult(tool, "call", arguments, {"output": text}, Machine()))
    assert (loss and loss.seen) == seen
