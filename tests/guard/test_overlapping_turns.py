"""Hermes's background review, or a second request, runs under the same conversation's id as the user's turn."""

import contextlib
import sys
import types

import pytest

from guard.hermes import host

ENDS = ("transform_llm_output", "post_llm_call", "on_session_end")


@pytest.fixture
def by_itself(monkeypatch):
    @contextlib.contextmanager
    def marked():
        with monkeypatch.context() as patch:
            patch.setitem(
                sys.modules, "tools.skill_provenance", types.SimpleNamespace(is_background_review=lambda: True)
            )
            yield

    return marked


def call_during(lab, meanwhile):
    """What the model and the user are told."""
    result = lab.call("", lambda: (meanwhile(), lab.bash("rm $HERMES_HOME/SOUL.md")))
    return ["A call of `mcp_tool` changed" in each for each in (result, lab.end())]


@pytest.mark.parametrize("steps", [["end"], ["begin", "end"]])
def test_a_review_neither_ends_nor_replaces_the_users_turn(unguarded, by_itself, steps):
    def review():
        with by_itself():
            replies.extend(lab.end() if each == "end" else lab.begin("api_server") for each in steps)

    lab, replies = unguarded.start("api_server"), []
    assert (call_during(lab, review), replies[-1]) == ([True, True], "Done.")


def test_nor_does_it_take_what_is_meant_for_the_user_or_their_model(unguarded, by_itself):
    lab = unguarded.start("api_server")
    lab.unforeseen("rm @H/SOUL.md")
    event, store = lab.registration.teller._turns["now"].waiting[0]
    lab.registration.teller.tell(event := type(event)(**vars(event)), "now", store)
    with by_itself():
        around = lab.ctx.middleware["tool_execution"]
        seen = lab.begin("api_server"), around({}, lambda _: "{}", tool_name="skill_view", session_id="now"), lab.end()
    assert (seen, "_guard" in lab.call("true"), "SOUL.md" in lab.end()) == ((None, "{}", "Done."), True, True)


def test_the_curator_has_a_turn_of_its_own_and_is_told(unguarded, by_itself):
    with by_itself():
        lab = unguarded.start("curator")
        assert (host.works_by_itself(), lab.registration.teller.is_in_a_turn) == (True, True)
        assert "_guard" in lab.unforeseen("rm @H/SOUL.md")


def test_the_answer_to_an_earlier_request_does_not_end_a_later_one(unguarded):
    def answer():
        for hook in ENDS:
            lab.fire(hook, turn_id="first")

    lab = unguarded.start("api_server")
    lab.fire("pre_llm_call", platform="api_server", turn_id="second")
    assert call_during(lab, answer) == [True, True]


@pytest.mark.parametrize("is_in_a_call", [True, False])
def test_nor_does_the_answer_to_a_later_request_end_an_earlier_one(unguarded, is_in_a_call):
    def a_whole_turn():
        for hook in ("pre_llm_call", *ENDS):
            lab.fire(hook, platform="api_server", turn_id="second" * (hook != "transform_llm_output"))

    def call(_):
        a_whole_turn() if is_in_a_call else None
        return lab.bash("rm $HERMES_HOME/SOUL.md")

    lab, ids = unguarded.start("api_server"), {"tool_name": "mcp_tool", "session_id": "now", "turn_id": "first"}
    lab.fire("pre_llm_call", platform="api_server", turn_id="first")
    None if is_in_a_call else a_whole_turn()
    lab.fire("pre_tool_call", args={}, **ids)
    result = lab.ctx.middleware["tool_execution"]({}, call, **ids)
    reply, *_ = [lab.fire(hook, response_text="Done.", turn_id="first") for hook in ENDS]
    assert ["A call of `mcp_tool` changed" in each for each in (result, reply)] == [True, True]
