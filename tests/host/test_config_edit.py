"""One number of a config changes, and nothing else."""

import pytest

from offcuts.base.errors import OffcutsError
from offcuts.host.config_edit import with_setting


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "web:\n  cap: 9\n"),
        ("# Mine.\nmodel: x", "# Mine.\nmodel: x\nweb:\n  cap: 9\n"),
        ("web:\n  cap: 1  # why\nother:\n  cap: 2\n", "web:\n  cap: 9  # why\nother:\n  cap: 2\n"),
        ("web:  # pages\n    engine: a\n", "web:  # pages\n    cap: 9\n    engine: a\n"),
        ("web:\n  inner:\n    cap: 1\n", "web:\n  cap: 9\n  inner:\n    cap: 1\n"),
        ("web:\n  # cap: 1\n# A remark.\n  cap: 2\n", "web:\n  # cap: 1\n# A remark.\n  cap: 9\n"),
        ("\ufeffweb:\r\n  'cap': 1\r\n", "\ufeffweb:\r\n  'cap': 9\r\n"),
        ("web: {}\r\n", "web:\r\n  cap: 9\r\n"),
        ("web:\n  cap:\n", "web:\n  cap: 9\n"),
        ("web:\n  cap: 1\nweb:\n  cap: 2\n", "web:\n  cap: 1\nweb:\n  cap: 9\n"),
        ("webhooks:\n  cap: 1\n", "webhooks:\n  cap: 1\nweb:\n  cap: 9\n"),
    ],
)
def test_a_setting_in_a_section(before, after):
    assert with_setting(before, "web.cap", 9) == after


def test_a_setting_at_the_top():
    assert with_setting("a:\n  cap: 1\ncap: 2 # why\n", "cap", 9) == "a:\n  cap: 1\ncap: 9 # why\n"
    assert with_setting("a:\n  cap: 1", "cap", 9) == "a:\n  cap: 1\ncap: 9\n"


@pytest.mark.parametrize("text", ["web: {cap: 1}\n", "web: *shared\n", "web: &shared\n  cap: 1\n"])
def test_what_cannot_be_changed_by_itself_is_refused(text):
    with pytest.raises(OffcutsError, match=r"set web\.cap by hand"):
        with_setting(text, "web.cap", 9)
