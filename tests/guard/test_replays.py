"""From 0.22, Hermes stores a conversation anew from its memory once its row has gone."""

import pytest

TALK = [("user", "One.", 1), ("assistant", "", 2), ("tool", "A.", 3), ("assistant", "Yes.", 4), ("user", "Two.", 5)]
TEXTS = [text for _, text, _ in TALK]
ALL = "DELETE FROM messages; DELETE FROM sessions"


def store(lab, messages):
    with lab.database:
        lab.database.execute("INSERT OR IGNORE INTO sessions (id) VALUES ('chat')")
        query = "INSERT INTO messages (session_id, role, content, timestamp) VALUES ('chat', ?, ?, ?)"
        lab.database.executemany(query, messages)


def replay(lab, messages=TALK):
    store(
        lab,
        [*((role, text, time if role == "user" else 9) for role, text, time in messages), ("assistant", "Done.", 9)],
    )


def in_view(lab):
    query = "SELECT content FROM messages WHERE session_id = 'chat' AND active ORDER BY id"
    return [text for (text,) in lab.database.execute(query)]


def lose(lab, sql):
    store(lab, TALK), lab.end(), lab.begin(), lab.keeper.back_up(10)
    assert "lost" in lab.unforeseen(f"sqlite3 @H/state.db '{sql}'")


@pytest.mark.parametrize("sql", [ALL, "DELETE FROM sessions"])
@pytest.mark.parametrize("replayed", [TALK, [TALK[0], *TALK[3:]]], ids=["whole", "without its calls"])
def test_undo_leaves_it_there_once_and_in_order(lab, sql, replayed):
    lose(lab, sql), replay(lab, replayed)
    assert ("second time" in lab.guard("undo"), in_view(lab)) == (True, [*TEXTS, "Done."])


def test_the_same_words_at_another_time_were_said_again(lab):
    lose(lab, ALL), store(lab, [(role, text, time + 10) for role, text, time in TALK])
    assert ("second time" in lab.guard("undo"), in_view(lab)) == (False, TEXTS * 2)


@pytest.mark.parametrize(
    ("since", "wanted"), [(12, ["Later."]), (16, [*TEXTS[:4], "Later."])], ids=["compacted", "rewound"]
)
def test_what_has_been_put_away_since_stays_so(lab, since, wanted):
    lose(lab, ALL), replay(lab)
    lab.database.execute("UPDATE messages SET active = 0, compacted = ?1 = 12 WHERE id >= ?1", [since])
    store(lab, [("user", "Later.", 20)]), lab.guard("undo")
    assert in_view(lab) == wanted


def test_and_so_does_what_a_retry_has_dropped(lab):
    lose(lab, ALL), replay(lab), lab.keeper.back_up(10)
    lab.database.execute("DELETE FROM messages WHERE id >= 16"), store(lab, [("user", "Two.", 20)]), lab.guard("undo")
    assert in_view(lab) == TEXTS


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_two_such_losses_are_undone_in_either_order(lab, order):
    store(lab, [("session_meta", "Hermes never stores this anew.", 0)]), lose(lab, ALL), replay(lab)
    lab.end(), lab.begin(), lab.keeper.back_up(10), lab.unforeseen(f"sqlite3 @H/state.db '{ALL}'")
    replay(lab, [*TALK, ("assistant", "Done.", 9)]), [lab.guard(f"undo {each}") for each in order]
    assert in_view(lab)[1:] == [*TEXTS, "Done.", "Done."]


def test_a_compactions_lost_copies_come_back_although_their_originals_are_there(lab):
    store(lab, TALK), lab.database.execute("UPDATE messages SET active = 0, compacted = 1 WHERE session_id = 'chat'")
    lose(lab, "DELETE FROM messages WHERE active"), lab.guard("undo")
    assert in_view(lab) == TEXTS
