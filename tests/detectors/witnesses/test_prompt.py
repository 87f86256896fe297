"""A new system prompt, held against the files that belong in it."""

import pytest

from forgery import Place
from offcuts.detectors.tracking.witnesses.prompt import losses_in_prompt
from prose import lines

RULES, SOUL = lines(200), "/home/SOUL.md"


@pytest.mark.parametrize(
    ("prompt", "path", "expects_rules", "certainties"),
    [
        (f"## AGENTS.md\n{lines(5)}", "AGENTS.md", False, [True]),
        (lines(100), "AGENTS.md", False, [True]),
        (lines(5), "AGENTS.md", False, []),
        ("", "AGENTS.md", True, [False]),
        ("", SOUL, True, []),
        (RULES.replace("\n", " "), "AGENTS.md", True, []),
    ],
    ids=["its heading", "much of it", "a little of it", "none where expected", "no persona", "in another layout"],
)
def test_what_shows_that_a_file_was_meant_to_be_there(prompt, path, expects_rules, certainties):
    losses = losses_in_prompt(prompt, Place(files={path: RULES}), (), expects_rules=expects_rules)
    assert [loss.certain for loss in losses] == certainties
