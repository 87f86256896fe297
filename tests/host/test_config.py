import pytest

from offcuts.host.config import plain_settings

PLAIN = "model:\n  context_length: 64000\ntool_output:\n  max_line_length: 120\n  enabled: true\n"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        "# mine\nmodel:  # local\n    context_length: 64_000  # tokens\n\n'tool_output': {max_line_length: 120, enabled: True}",
        '{"model": {"context_length": 64000}, "tool_output": {"max_line_length": 120, "enabled": true}}',
    ],
    ids=["plain", "from Windows", "by hand", "JSON"],
)
def test_a_config_as_people_save_it(text, home):
    (home / "config.yaml").write_bytes(text.encode())
    wanted = {"model": {"context_length": 64_000}, "tool_output": {"max_line_length": 120, "enabled": True}}
    assert plain_settings(home) == wanted


def test_a_text_of_several_lines_sets_nothing(home):
    (home / "config.yaml").write_text("tool_output:\n  note: |\n    max_line_length: 5\n  max_bytes: 9\n")
    assert plain_settings(home)["tool_output"] == {"note": "|", "max_bytes": 9}


def test_no_config_is_no_settings(home):
    assert plain_settings(home) == {}
