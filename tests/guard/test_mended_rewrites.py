"""A `/retry` after a loss stores the conversation anew, without what Hermes could not send to a model any more."""

import json

import pytest

# Each message is its role's letter, its text, and the calls that it makes or answers.
TALK = "u:One a::1 t:A:1 a:Yes u:Two a:Look:2,3 t:B:2 t:C:3 a:So u:Three a:Well"
ROLES = {"u": "user", "a": "assistant", "t": "tool"}


def store(lab, talk):
    query = "INSERT INTO messages (session_id, role, content, tool_calls, tool_call_id) VALUES ('chat', ?, ?, ?, ?)"
    with lab.database:
        lab.database.execute("INSERT OR IGNORE INTO sessions (id) VALUES ('chat')")
        lab.database.execute("DELETE FROM messages WHERE session_id = 'chat'")
        for role, text, ids, *_ in (f"{each}:".split(":") for each in talk.split()):
            calls = json.dumps([{"id": each} for each in ids.split(",")]) if ids and role == "a" else None
            lab.database.execute(query, [ROLES[role], text.replace("+", "\n\n"), calls, ids if role == "t" else None])


def in_view(lab):
    query = "SELECT role, content, tool_calls, tool_call_id FROM messages WHERE session_id = 'chat' ORDER BY id"
    return " ".join(
        f"{role[0]}:{text}:{answered or ','.join(each['id'] for each in json.loads(calls or '[]'))}".rstrip(":")
        for role, text, calls, answered in lab.database.execute(query)
    )


def undone(lab, lost, rewritten):
    lab.database.execute("ALTER TABLE messages ADD COLUMN tool_call_id")
    store(lab, TALK), lab.end(), lab.begin(), lab.keeper.back_up(10)
    assert "lost" in lab.unforeseen(
        f"sqlite3 @H/state.db \"DELETE FROM messages WHERE session_id = 'chat' AND {lost}\""
    )
    store(lab, rewritten)
    assert "Undid 1" in lab.guard("undo")
    return in_view(lab)


@pytest.mark.parametrize(
    ("lost", "rewritten"),
    [
        ("role = 'tool'", "u:One a:Yes u:Two a:Look+So u:Three a:Well"),
        ("content = ''", "u:One a:Yes u:Two a:Look:2,3 t:B:2 t:C:3 a:So u:Three a:Well"),
        ("content = 'B'", "u:One a::1 t:A:1 a:Yes u:Two a:Look:3 t:C:3 a:So u:Three a:Well"),
        ("role = 'assistant'", "u:One+Two+Three"),
        ("role = 'user'", "a::1 t:A:1 a:Yes+Look:2,3 t:B:2 t:C:3 a:So+Well"),
    ],
)
def test_undo_gives_the_conversation_as_it_was(lab, lost, rewritten):
    assert undone(lab, lost, f"{rewritten} u:Later") == f"{TALK} u:Later"


def test_the_answer_that_was_retried_does_not_take_the_new_ones_place(lab):
    again = "u:Two a:Look:4 t:B:4 a:So"
    assert undone(lab, "content = 'A'", f"u:One a:Yes {again}") == f"u:One a::1 t:A:1 a:Yes {again}"
