"""Files that change after they went into the system prompt. In each table the first line is a real loss."""

import pytest

from forgery import cuts, end, reply, request, start

RULES = "AGENTS.md"


def sizes(*moments):
    """A moment is a hook, or the file's new text."""
    files = {}

    def hooks():
        for moment in moments:
            if isinstance(moment, str):
                files[RULES] = moment
            else:
                yield moment

    return [(cut.seen, cut.total) for cut in cuts("stale-system-prompt", hooks(), files=files)]


def turn(built_from, *meanwhile, heading=RULES):
    return start(), request(system_prompt=f"## {heading}\n\n{built_from}"), reply(), *meanwhile, end()


@pytest.mark.parametrize(
    ("moments", "expected"),
    [
        (["a", *turn("a"), "a\nb", *turn("a")], [(1, 2)]),
        (["a", *turn("a"), "a\nb", *turn("a"), *turn("a")], [(1, 2)]),
        (["a", *turn("a"), "a\nb", *turn("a"), "a\nb\nc", *turn("a")], [(1, 2), (1, 3)]),
        (["a", *turn("a"), "a\nb", *turn("a"), "a\nc", *turn("a")], [(1, 2), (1, 2)]),
        (["a", *turn("a"), "a\nb", *turn("a\nb")], []),
        (["a", *turn("a", "a\nb"), *turn("a")], []),
        (["a\nb", *turn("a\nb"), "a", *turn("a\nb")], []),
        (["a", *turn("z"), "a\nb", *turn("z")], []),
        (["a", *turn("a", heading="CLAUDE.md"), "a\nb", *turn("a", heading="CLAUDE.md")], []),
    ],
    ids=[
        "real",
        "said once",
        "a second edit",
        "the new line replaced",
        "a rebuilt prompt",
        "the agent's own edit",
        "a deleted line",
        "another project's file",
        "a file that was not loaded",
    ],
)
def test_a_rules_file_that_is_edited(moments, expected):
    assert sizes(*moments) == expected
