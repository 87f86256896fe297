"""What a chat really gets, through the adapter's `handle_message`."""

import json

import pytest

from offcuts.conformance.testing import Ask, Reply, Text, call
from offcuts.fixture_gen.rig.sandbox import WORK

CONFIG = {"terminal.cwd": WORK, "platform_toolsets.telegram": ["file"], "display.tool_progress": "off"}
LONG_LINE = Text(8_000, per_line=0)
# The oldest builds upload only images and videos.
NAMES = ("data.csv", "more.json", "clip.mp4")


def says(text="Go on.", user="ann", **options):
    return Ask(text, {"user": user, **options})


def read(name):
    return call("read_file", path=f"{WORK}/{name}")


@pytest.fixture
def gateway(chat):
    files = dict.fromkeys(NAMES, LONG_LINE)
    return lambda *script: chat(*script, files=files, driver="chat_gateway", config=CONFIG, fresh=True)


def test_cards_come_once_switched_on_and_each_person_sees_only_their_own(gateway):
    session = gateway(says(), read("data.csv"), says("/limits cards on"), says(user="bob"), read("more.json"),
                      says("/limits"), says("/limits", "eve"), says(user="bob"), Reply("Bye."))  # fmt: skip
    first, _, second, hers, strangers, last = (shown["reply"] for shown in session.shown)
    assert (first, second.startswith("Done.\n\nOffcuts · 1 limit hit"), last) == ("Done.", True, "Bye.")
    assert ("data.csv" in hers, "more.json" in hers) == (True, False)
    assert "none is shown" in " ".join(strangers.split())
    assert "Offcuts ·" not in json.dumps(session.requests, ensure_ascii=False)


def test_nothing_that_we_say_uploads_a_file(gateway, tmp_path):
    (tmp_path / "clip.mp4").write_text("the control: a file that the model itself names")
    echoes = [f"saw {WORK}/clip.mp4", f"saw MEDIA:{WORK}/clip.mp4", f"explain x` {WORK}/clip.mp4", "saw ![a](https://a.test/a.png)"]  # fmt: skip
    session = gateway(says("/limits cards on"), says(), read("data.csv"), says("/limits last"), says("/limits saw data.csv"),
                      *(says(f"/limits {words}") for words in echoes),
                      says(), Reply(f"Here it is: {tmp_path}/clip.mp4"))  # fmt: skip
    *ours, control = session.shown
    assert "clip.mp4" in control["uploads"][0]
    assert [shown["uploads"] for shown in ours] == [[]] * len(ours)
    assert "/work/data.csv` in full" in ours[2]["reply"]


def test_a_card_waits_while_the_model_is_silent(gateway):
    def in_group(text="Go on."):
        return says(text, group="team")

    session = gateway(in_group(), Reply("NO_REPLY"), in_group("/limits cards on"), in_group(), read("data.csv"), Reply("NO_REPLY"),
                      in_group(), Reply("NO_REPLY"), in_group(), Reply("Hello."))  # fmt: skip
    without_a_hit, _, with_a_hit, again, spoken = (shown["messages"] for shown in session.shown)
    assert with_a_hit == again == without_a_hit
    assert spoken[-1].startswith("Hello.\n\nOffcuts · 1 limit hit earlier")
