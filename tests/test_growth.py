"""A request is compared with the last one only where it differs, and Hermes changes some messages in place."""

import pytest

from offcuts.detectors.events import Hook
from offcuts.detectors.machine import Machine
from offcuts.detectors.rules._growth import unchanged_messages
from offcuts.detectors.rules._histories import only_grew
from support import turn_hooks


@pytest.fixture
def messages():
    return turn_hooks(*[("terminal", {"command": "ls"}, "some output")] * 3)[-3][1]["conversation_history"]


@pytest.fixture
def request_with():
    memory, turn_memory = {}, {}
    return lambda history: Hook("pre_api_request", {"conversation_history": history}, Machine(), memory, turn_memory)


@pytest.mark.parametrize(
    ("change", "unchanged"),
    [
        (lambda messages: messages.append({"role": "user", "content": "More."}), 7),
        (lambda messages: messages[4].update(content="[terminal] ran ls"), 4),
        (lambda messages: messages[3]["tool_calls"][0]["function"].update(arguments="{}"), 3),
        (lambda messages: messages.pop(1), 1),
        (lambda messages: messages.pop(), 6),
    ],
)
def test_the_first_changed_message_is_found(change, unchanged, messages, request_with):
    assert unchanged_messages(request_with(messages), messages) == 0
    change(messages)
    assert unchanged_messages(request_with(messages), messages) == unchanged


def test_the_marks_that_hermes_puts_on_a_stored_message_are_no_rewrite(messages, request_with):
    """Recordings leave these keys out, so the matrix cannot show it."""
    only_grew(request_with(messages))
    messages[-1] |= {"_db_persisted": True, "timestamp": 1.0}
    assert only_grew(request_with(messages))
    messages[2]["content"] = "[terminal] ran ls"
    assert not only_grew(request_with(messages))
