"""A request is compared with the last one only where it differs, and Hermes changes some messages in place."""

import pytest

from offcuts.detectors.tracking.changes import Changes
from support import turn_hooks


@pytest.fixture
def messages():
    return turn_hooks(*[("terminal", {"command": "ls"}, "some output")] * 3)[-3][1]["conversation_history"]


@pytest.mark.parametrize(
    ("change", "unchanged"),
    [
        (lambda messages: messages.append({"role": "user", "content": "More."}), 7),
        (lambda messages: messages[4].update(content="[terminal] ran ls"), 4),
        (lambda messages: messages[3].update(tool_calls=[]), 3),
        (lambda messages: messages.pop(1), 1),
        (lambda messages: messages.pop(), 6),
    ],
)
def test_the_first_changed_message_is_found(change, unchanged, messages):
    changes = Changes()
    assert changes.compare(messages).unchanged == 0
    change(messages)
    assert changes.compare(messages).unchanged == unchanged


def test_a_part_that_is_changed_in_place_shows_at_once(messages):
    changes, image = Changes(), {"url": "data:large"}
    messages[2]["content"] = [{"type": "image_url", "image_url": image}]
    changes.compare(messages)
    image["url"] = "data:small"
    assert changes.compare(messages).unchanged == 2


def test_arguments_that_are_changed_in_place_show_when_the_next_turn_begins(messages):
    changes = Changes()
    changes.compare(messages)
    messages[3]["tool_calls"][0]["function"].update(arguments="{}")
    changes.end_turn()
    assert changes.compare(messages).rewritten


def test_the_marks_that_hermes_puts_on_a_stored_message_are_no_rewrite(messages):
    """Recordings leave these keys out, so the matrix cannot show it."""
    changes = Changes()
    changes.compare(messages)
    messages[-1] |= {"_db_persisted": True, "timestamp": 1.0}
    assert not changes.compare(messages).rewritten
    messages[2]["content"] = "[terminal] ran ls"
    assert changes.compare(messages).rewritten
