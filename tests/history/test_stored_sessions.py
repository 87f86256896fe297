"""Originals, the present context, and one session by its id. Real compactions are in tests/live/test_history.py."""

import contextlib
import json
import sqlite3

import pytest

from offcuts.commands.shared.history_options import Source
from offcuts.history.database.state_db import newest_session_id, stored_session
from support import write_state_db

SUMMARY = {"role": "user", "content": "[CONTEXT COMPACTION] so far"}


def step(call_id, result, arguments="{}"):
    call = {"id": call_id, "function": {"name": "terminal", "arguments": arguments}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": call_id, "content": result}]


def retired(messages, compacted=1):
    return [message | {"active": 0, "compacted": compacted} for message in messages]


def timed(messages):
    return [{"timestamp": 1e9 + number, "active": 1} | message for number, message in enumerate(messages)]


@pytest.fixture(params=["database", "transcript"])
def read(request, home):
    """The results of one lineage: each original with whether it is in context, and those of the present context."""

    def results(sessions, **records):
        sessions = {name: timed(messages) for name, messages in sessions.items()}
        if request.param == "database":
            path = write_state_db(home, sessions, **records)
        else:
            export = [{"id": name, "messages": rows, **records.get(name, {})} for name, rows in sessions.items()]
            (path := home / "export").write_text(json.dumps(export))
        source = Source(path)
        [(present, originals)] = [(each.present_context(), list(each.messages)) for each in source.sessions()]
        assert (source.reading.rows, source.reading.skipped) == (sum(map(len, sessions.values())), {})
        return (
            [(message["content"], message["in_context"]) for message in originals if message["role"] == "tool"],
            [message["content"] for message in present if message["role"] != "assistant"],
        )

    return results


BEFORE = [*step("a", "a long result"), *step("b", "summarised"), *step("c", "kept")]
AFTER = [*step("a", "stub"), SUMMARY, *step("c", "kept"), *step("d", "new")]
COMPACTED = (
    [("a long result", False), ("summarised", False), ("kept", True), ("new", True)],
    ["stub", SUMMARY["content"], "kept", "new"],
)


def test_a_compaction_in_place(read):
    assert read({"one": retired(BEFORE) + AFTER}) == COMPACTED


def test_a_compaction_into_a_new_session(read):
    links = {"old": {"end_reason": "compression"}, "new": {"parent_session_id": "old"}}
    assert read({"old": BEFORE, "new": AFTER}, **links) == COMPACTED


def test_a_continuation_without_rows_resumes_from_its_parent(read):
    links = {"old": {"end_reason": "compression"}, "new": {"parent_session_id": "old"}}
    assert read({"old": step("a", "whole"), "new": []}, **links) == ([("whole", True)], ["whole"])


def test_an_undone_step_is_out_of_context_and_replaces_nothing(read):
    rows = [*step("same", "kept"), *retired(step("same", "taken back, and longer"), compacted=0)]
    assert read({"one": rows}) == ([("kept", True), ("taken back, and longer", False)], ["kept"])


class TestAPruneInPlace:
    """As upstream describes 0.23.3. No such build has been run."""

    PRUNED = (*step("a", "stub"), *step("b", "kept"), *retired(step("a", "a long result")[1:]), *step("c", "new"))

    def test_the_original_takes_the_place_of_its_stub(self, read):
        assert read({"one": self.PRUNED}) == (
            [("a long result", False), ("kept", True), ("new", True)],
            ["stub", "kept", "new"],
        )

    def test_and_still_does_after_a_compaction(self, read):
        rows = [*retired(self.PRUNED), *step("a", "stub"), SUMMARY]
        assert read({"one": rows})[0] == [("a long result", False), ("kept", False), ("new", False)]

    def test_of_the_newest_result(self, read):
        rows = [*step("a", "stub"), *retired(step("a", "a long result")[1:])]
        assert read({"one": rows}) == ([("a long result", False)], ["stub"])

    def test_of_a_call_and_its_result(self, home):
        rows = [*step("a", "stub"), *step("b", "kept"), *retired(step("a", "a long result", '{"command": "ls"}'))]
        write_state_db(home, {"one": timed(rows)})
        call, result, *rest = stored_session(home, "one").messages
        assert call["tool_calls"][0]["function"]["arguments"] == '{"command": "ls"}'
        assert (call["in_context"], result["content"], len(rest)) == (False, "a long result", 2)


def test_bare_messages_are_their_own_present_context(home):
    (home / "chat").write_text(json.dumps(BEFORE))
    [(present, originals)] = [
        (each.present_context(), list(each.messages)) for each in Source(home / "chat").sessions()
    ]
    assert present == originals
    assert [message["in_context"] for message in originals] == [True] * 6


class TestOneSession:
    @pytest.fixture
    def family(self, home):
        sessions = {"other": BEFORE, "old": BEFORE, "new": AFTER, "newer, but empty": [], "subagent": BEFORE}
        write_state_db(
            home,
            sessions,
            old={"end_reason": "compression"},
            new={"parent_session_id": "old"},
            subagent={"parent_session_id": "new"},
        )

    @pytest.mark.parametrize("session_id", ["old", "new"])
    def test_any_id_of_a_lineage_gives_all_of_it(self, session_id, home, family):
        session = stored_session(home, session_id)
        assert (session.id, len(session.messages), len(session.present_context())) == ("old", 9, 7)

    def test_a_subagent_is_its_own_and_the_start_of_an_id_is_none(self, home, family):
        assert (len(stored_session(home, "subagent").messages), stored_session(home, "ol")) == (6, None)

    def test_the_newest_is_the_one_last_written_to_and_no_subagent(self, home, family):
        assert newest_session_id(home) == "new"

    def test_a_branch_is_the_users_own(self, home, family):
        with contextlib.closing(sqlite3.connect(home / "state.db")) as database, database:
            database.execute("ALTER TABLE sessions ADD model_config")
            database.execute("ALTER TABLE sessions ADD ended_at")
            database.execute(
                "UPDATE sessions SET model_config = ? WHERE id = 'subagent'", ['{"_branched_from": "new"}']
            )
        assert newest_session_id(home) == "subagent"

    def test_a_home_without_history(self, home):
        assert (stored_session(home, "one"), newest_session_id(home), list(home.iterdir())) == (None, "", [])
