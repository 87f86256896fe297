"""Nothing that we say in a chat may be acted on. tests/live/test_gateway.py shows the same on real builds."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offcuts.detectors.registry import all_rules
from offcuts.plugin.cards.inert import inert
from offcuts.plugin.cards.stored_cards import without_card
from support import result_of, turn_hooks

PIECES = ["/srv/a.csv", "~/b.7z", "C:\\c.pdf", "MEDIA:", "media:", "[[as_document]]", "![x](", "https://", "a.com", "@all",
          "<!here>", "<img src=", "`", "```", "\n", " ", "(", ")", "[", "]", '"', ".", ":", "x"]  # fmt: skip


def active_parts(text):
    prose = re.sub(r"`[^`\n]+`", " ", text)
    anywhere = re.findall(r"(?i)media:|\[\[|://|\]\(|@\w|<[!@#a-z]|```", text)
    return anywhere + re.findall(r"[/\\][\w.-]+\.(?:csv|7z|pdf)\b|\ba\.com\b", prose)


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_nothing_active_is_left(text):
    assert active_parts(inert(text)) == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Read /srv/my-data/notes.md from line 5.", "Read `/srv/my-data/notes.md` from line 5."),
        ("Read /srv/My Documents/sales.csv from line 5.", "Read `/srv/My Documents/sales.csv` from line 5."),
        ("Also fetch https://example.com/a.html.", "Also fetch `https[:]//example[.]com/a.html`."),
        ("web_extract · docs.example.photography: cut", "web_extract · `docs[.]example[.]photography`: cut"),
        ("10.0.0.1 and (data.json)", "`10[.]0[.]0[.]1` and (`data.json`)"),
        ("Hermes 0.19.0 saw <1% (2.5 MB). details: /limits", "Hermes 0.19.0 saw <1% (2.5 MB). details: /limits"),
    ],
)
def test_it_stays_readable(text, said):
    assert inert(text) == said


def test_each_offered_command_can_still_be_copied():
    commands = [f"`hermes config set {rule.setting.key} 9000`" for rule in all_rules().values() if rule.setting]
    assert list(map(inert, commands)) == commands


@pytest.mark.parametrize(
    "name", ["/srv/a.csv", "https://a.com/@all", "MEDIA:/srv/a.csv", "x`[[as_document]] /srv/a.csv"]
)
def test_cards_answers_errors_and_echoes_in_a_chat(name, load_plugin):
    ctx, (tool, _, result) = load_plugin(), result_of("long-line-clamp", "8,000 chars")
    ctx.limits("cards on")
    reply, _ = ctx.play(turn_hooks((tool, {"path": name}, result), platform="telegram"))
    assert ("Offcuts ·" in reply, active_parts(reply), without_card(reply)) == (True, [], "Done.")
    for words in ("", "last", f"saw {name}", f"saw {name}x", name, f"explain {name}", f"report {name}", f"mute {name}"):
        assert active_parts(ctx.limits(words, session_id="session", platform="telegram")) == []
    assert name in ctx.limits("last", session_id="session", platform="local")
