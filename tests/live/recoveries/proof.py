"""Plays one recovery: the loss, a request that the model ignores, and a request that it follows."""

from dataclasses import replace

import pytest

from offcuts.conformance.testing import Ask, Reply
from offcuts.evidence.standing import release_of
from offcuts.fixture_gen.inputs.recipes import text_of
from offcuts.fixture_gen.measures import HELPER
from support import flat, sent_in

from .recovery import ASK_AGAIN, HAS_LINES, QUESTION

FIELDS = ("files", "home", "config", "web", "toolsets", "wire", "agent", "helper", "subagents", "stored")
PREPARED = ("attachments", "with_mcp", "with_programs")
MOST_HITS = 8
UNASKED, IGNORED, FOLLOWED = Ask("Wait."), Ask("Not yet."), Ask("Fetch it now.")


def opening_of(case):
    """The scenario's script, with options in place of what its own driver does."""
    script = list(case.script) if isinstance(case.script[0], Ask) else [Ask(), *case.script]
    for at, step in enumerate(script):
        if isinstance(step, Ask):
            session = f"s{at}" if case.driver == "separate_sessions" else ""
            script[at] = replace(step, options={**step.options, "session": session, "inline": bool(case.subagents)})
    return [Ask("/limits", {"prepare": case.driver if case.driver in PREPARED else ""}), *script]


class Player:
    def __init__(self, chat, case):
        self._chat, self._opening = chat, opening_of(case)
        self._fields = {name: getattr(case, name) for name in FIELDS}

    def __call__(self, *steps):
        """The session, and what the user was shown after the opening."""
        session = self._chat(*self._opening, *steps, **self._fields)
        return session, session.shown[-sum(isinstance(step, Ask) for step in steps) :]


def look_ahead(play, recovery):
    """The number of the hit, and whether this build needs the call to be made again."""
    if not (recovery.among_others or recovery.rerun):
        return 1, recovery.repeats
    _, shown = play(*(Ask(f"/limits {word}{number}") for number in range(1, MOST_HITS) for word in ("", "more ")))
    replies = [flat(each["reply"]) for each in shown]
    at = [f"Rule {recovery.rule}," in reply for reply in replies].index(True)
    return at // 2 + 1, recovery.repeats or bool(recovery.rerun and " rerun`" in replies[at + 1])


def prove(recovery, chat, evidence):
    if (verdict := evidence.cells[recovery.rule].verdict) in ("absent", "blind"):
        pytest.skip(f"{recovery.rule} is {verdict} on this build")
    if not recovery.since <= release_of(evidence.version) < recovery.before:
        pytest.skip("this case is for other builds")
    play = Player(chat, recovery.case)
    number, repeats = look_ahead(play, recovery)
    more, idle = Ask(f"/limits more {number}{' rerun' * repeats}"), Reply("I have it all.")
    fetch = [more if step is ASK_AGAIN else step for step in (repeats and recovery.rerun) or recovery.fetch]
    unasked = [Ask(f"/limits more {number}"), UNASKED, idle] * repeats
    session, shown = play(
        Ask(f"/limits {number}"), Ask(f"/limits lost {number}"), *unasked, more, IGNORED, idle, more, FOLLOWED, *fetch
    )
    texts = list(map(sent_in, session.requests))
    ignored, followed = ([text_of(ask.text) in text for text in texts].index(True) for ask in (IGNORED, FOLLOWED))
    before, last, (wanted, found_in) = session.requests[followed], session.requests[-1], recovery.truth
    lacking, cards = wanted - found_in(before), [flat(each["stderr"]) for each in shown]
    wanted = set(sorted(lacking)[: recovery.at_most]) if recovery.at_most else wanted
    assert f"Rule {recovery.rule}," in flat(shown[0]["reply"])
    assert lacking
    assert ["[Offcuts] " in text for text in texts[: ignored + 1]] == [False] * ignored + [True]
    assert f"[{number}] The model still lacks" in cards[3 + 2 * repeats]
    if recovery.by_a_helper:
        assert wanted <= found_in([each for each in session.run.received.bodies(HELPER) if QUESTION in sent_in(each)])
        assert all(text_of(recovery.case.helper.text) in sent_in(row) for row in session.rows.values())
    else:
        assert wanted - found_in(last) == set()
    assert lacking & found_in(_in_the_users_voice(last)) == set()
    confirmed = recovery.confirmed_rerun if repeats and recovery.rerun else recovery.confirmed
    outcome = cards[-1].partition(f"• [{number}] ")[2].partition(" • ")[0]
    assert any(each in outcome for each in ([confirmed] if isinstance(confirmed, str) else confirmed)), cards[-1]
    if confirmed == HAS_LINES:  # it has a file, so `lost` shows its text
        assert lacking & found_in(shown[1]["reply"])


def _in_the_users_voice(request):
    """On the Anthropic wire a user's message also carries the results."""
    contents = [message["content"] for message in request["messages"] if message["role"] in ("user", "system")]
    parts = [part for content in contents for part in (content if isinstance(content, list) else [content])]
    return [part for part in parts if not (isinstance(part, dict) and part.get("type") == "tool_result")]
