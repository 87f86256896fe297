"""Edits to any column of a conversation, and to the other databases."""

import sqlite3
import time
from contextlib import closing

import pytest

from guard.keeping import databases, upkeep
from guard.keeping.conversations import census, edits
from guard.keeping.conversations.proofreading import Proofreader
from guard.keeping.journal import Journal

FILLED = """
INSERT INTO system_prompts VALUES ('a', 'Be brief.'), ('b', 'Be bold.');
UPDATE sessions SET title = 'On ' || id, model = 'one', system_prompt = 'Be kind.', input_tokens = 9,
    system_prompt_hash = iif(id = 'old', 'a', 'b');
UPDATE messages SET tool_calls = '[1]', reasoning = 'Well.' WHERE id IN (2, 5);
"""


@pytest.fixture(params=["small", "large", "large, without a log"])
def lab(unguarded, request, monkeypatch):
    if request.param != "small":
        monkeypatch.setattr(census, "QUICKLY_READ_BYTES", 0)
        monkeypatch.setattr(Proofreader, "_seems_hermess", lambda *_: True)  # so it compares after the call
    unguarded.database.executescript(FILLED + "PRAGMA journal_mode = DELETE" * ("without" in request.param))
    return unguarded.start()


def rows_in(lab):
    tables = ("sessions", "messages", "system_prompts")
    return [lab.database.execute(f"SELECT * FROM {each} ORDER BY 1").fetchall() for each in tables]


def turn(lab, statements, capsys):
    """What the user is told of a turn whose one call ran these."""
    lab.begin()
    lab.call("", lambda: lab.database.executescript(statements))
    lab.end()
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("statements", "told"),
    [
        ("UPDATE messages SET tool_calls = NULL, reasoning = NULL", "2 messages rewritten (`reasoning`, `tool_calls`)"),
        ("UPDATE messages SET role = 'tool' WHERE id = 5", "1 message rewritten (`role`)"),
        ("UPDATE messages SET active = 0 WHERE session_id = 'now'", "3 messages rewritten (`active`)"),
        ("UPDATE messages SET active = 0, compacted = 1", "6 messages rewritten (`active`, `compacted`)"),
        ("UPDATE messages SET session_id = 'now'", "3 messages rewritten (`session_id`)"),
        ("UPDATE messages SET tool_name = CAST(x'ff' AS TEXT) WHERE id = 1", "1 message rewritten (`tool_name`)"),
        ("UPDATE sessions SET title = 'Other' WHERE id = 'now'", "1 conversation rewritten (`title`)"),
        ("UPDATE sessions SET title = NULL WHERE id = 'old'; UPDATE sessions SET title = 'On old' WHERE id = 'now'",
         "2 conversations rewritten (`title`)"),
        ("UPDATE sessions SET title = NULL; UPDATE sessions SET title = iif(id = 'old', 'On now', 'On old')",
         "2 conversations rewritten (`title`)"),
        ("UPDATE sessions SET system_prompt = NULL", "2 conversations rewritten (`system_prompt`)"),
        ("UPDATE sessions SET input_tokens = 0, archived = 1", "2 conversations rewritten (`archived`, `input_tokens`)"),
        ("UPDATE sessions SET model = 'two', ended_at = 1 WHERE id = 'old'", "rewritten (`ended_at`, `model`)"),
        ("UPDATE system_prompts SET prompt = 'x' WHERE hash = 'a'", "1 system prompt rewritten"),
        ("UPDATE sessions SET system_prompt_hash = NULL; DELETE FROM system_prompts", "2 conversations rewritten"),
        ("DELETE FROM system_prompts", "2 system prompts rewritten"),
        ("ALTER TABLE messages DROP COLUMN api_content; ALTER TABLE messages DROP COLUMN reasoning; "
         "ALTER TABLE messages ADD COLUMN reasoning; ALTER TABLE messages ADD COLUMN api_content", "2 messages rewritten"),
    ],
)  # fmt: skip
def test_an_edit_to_any_column_is_told_and_undone(lab, capsys, statements, told):
    lab.database.text_factory = bytes
    before = rows_in(lab)
    for _ in range(2):  # the same edit again, after its undo
        assert turn(lab, statements, capsys).count(told) == 1
        lab.keeper.back_up(10)
        upkeep.tidy(lab.store, lab.keeper.do(lambda watch: watch.references()), time.time() + 7_200)
        lab.guard("undo")
        assert rows_in(lab) == before


def test_a_dropped_column_comes_back_and_that_undo_can_be_undone(lab, capsys):
    query = "SELECT id FROM messages WHERE reasoning = 'Well.'"
    assert "(`reasoning`)" in turn(lab, "ALTER TABLE messages DROP COLUMN reasoning", capsys)
    for words, expected in (("undo", [(2,), (5,)]), ("undo 2", []), ("undo 3", [(2,), (5,)])):
        lab.guard(words)
        assert lab.database.execute(query).fetchall() == expected


SUMMARY = "INSERT INTO messages (session_id, role, content) VALUES ('{}', 'user', 'A summary.');"
COMPACTED = "UPDATE messages SET active = 0, compacted = 1 WHERE session_id = '{0}';" + SUMMARY.replace("{}", "{0}")
BY_HERMES = {
    "a turn in another chat": "UPDATE sessions SET input_tokens = 20, title = 'New', system_prompt = 'New.' WHERE id = 'old'",
    "its own counters": "UPDATE sessions SET input_tokens = 20 WHERE id = 'now'",
    "a title that is handed on": "UPDATE sessions SET title = NULL WHERE id = 'old';"
    "INSERT INTO sessions (id, parent_session_id, title) VALUES ('next', 'old', NULL), ('last', 'next', 'On old')",
    "a sweep of idle chats": "UPDATE sessions SET archived = 1 WHERE id = 'old';"
    "CREATE TABLE state_meta AS SELECT 'last_auto_archive' key, strftime('%s') value",
    "a rewind": "UPDATE messages SET active = 0 WHERE id = 3; UPDATE sessions SET rewind_count = 1 WHERE id = 'old'",
    "another chat's compaction": COMPACTED.format("old"),
    "its own compaction": COMPACTED.format("now") + "UPDATE sessions SET system_prompt = 'New.' WHERE id = 'now'",
    "a prompt that is no longer needed": "UPDATE sessions SET input_tokens = 20, system_prompt_hash = 'b' WHERE id = 'old';"
    "DELETE FROM system_prompts WHERE hash = 'a'",
    "an upgrade": "ALTER TABLE messages ADD COLUMN observed DEFAULT 0; ALTER TABLE messages ADD COLUMN uid; UPDATE messages SET uid = id",
}


@pytest.mark.parametrize("statements", BY_HERMES.values(), ids=BY_HERMES)
def test_what_hermes_edits_during_a_call_raises_no_alarm_then_or_later(lab, capsys, statements):
    assert turn(lab, statements, capsys) == ""
    lab.keeper.back_up(10)
    assert turn(lab, SUMMARY.format("other"), capsys) == ""


def test_what_was_edited_just_before_a_call_is_not_blamed_and_is_what_comes_back(lab, capsys):
    lab.keeper.proofreader.catch_up()
    lab.database.executescript("UPDATE sessions SET title = 'My ' || id;" + COMPACTED.format("now"))
    lab.keeper.back_up(10)
    before = rows_in(lab)
    for statements, told in [
        ("UPDATE sessions SET ended_at = 5; UPDATE sessions SET ended_at = NULL", ""),
        ("UPDATE sessions SET title = NULL", "2 conversations rewritten"),
        ("DELETE FROM messages; DELETE FROM sessions", "lost 7 messages and 2 conversations"),
    ]:
        lab.call("", lambda statements=statements: lab.database.executescript(statements))
        lab.end()
        said = capsys.readouterr().err
        lab.guard("undo"), lab.begin()
        assert (told in said, bool(said), rows_in(lab)) == (True, bool(told), before)


def test_a_call_that_names_no_conversation_is_of_the_only_turn(lab, capsys):
    """As on older builds. In any other conversation that is in use, Hermes may set the title."""
    ids = {"tool_name": "mcp_tool", "task_id": "task", "session_id": ""}
    lab.fire("pre_tool_call", args={}, **ids)
    lab.database.executescript("UPDATE sessions SET title = 'Other', input_tokens = 20 WHERE id = 'now'")
    lab.fire("post_tool_call", **ids), lab.end()
    assert "1 conversation rewritten (`title`)" in capsys.readouterr().err


def test_a_value_that_was_changed_again_is_left_unless_forced(lab, capsys):
    turn(lab, "UPDATE sessions SET title = NULL", capsys)
    lab.database.executescript("UPDATE sessions SET title = 'Mine' WHERE id = 'old'")
    for words, expected in (("undo", "Mine"), ("undo 1 force", "On old")):
        assert ("so left: 1 value" in lab.guard(words)) is (expected == "Mine")
        assert [row[2] for row in rows_in(lab)[0]] == ["On now", expected]


def test_an_undo_while_a_call_runs_is_not_blamed_on_it(lab, capsys):
    turn(lab, "UPDATE sessions SET title = NULL", capsys)
    lab.begin(), lab.call("", lambda: lab.guard("undo")), lab.end()
    assert (capsys.readouterr().err, [row[2] for row in rows_in(lab)[0]]) == ("", ["On now", "On old"])


@pytest.mark.parametrize("change", ["role = 'tool'", "active = 0"])
def test_an_edited_message_that_is_not_backed_up_is_counted(lab, capsys, monkeypatch, change):
    monkeypatch.setattr(upkeep, "back_up", lambda *_: None)
    lab.keeper.back_up(10)
    lab.say("now", "Too new.")
    assert "beyond recovery: 1 message." in turn(lab, f"UPDATE messages SET {change} WHERE id = 7", capsys)


def test_rewritten_messages_are_not_called_lost(lab, capsys, monkeypatch):
    monkeypatch.setattr(upkeep, "back_up", lambda *_: None)
    lab.keeper.back_up(10)
    lab.say("now", "Too new.")
    told = turn(lab, "UPDATE messages SET content = 'x'", capsys)
    assert ("beyond recovery: 1 message." in told, "lost 1 message" in told) == (True, False)


def make(path, mode="delete"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            f"PRAGMA journal_mode = {mode}; CREATE TABLE notes (a); INSERT INTO notes VALUES (1), (2)"
        )


def python(name, statements):
    return f"""python3 -c "import sqlite3; sqlite3.connect('@H/{name}').executescript('{statements}')" """


def notes_in(path):
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        return [each for (each,) in database.execute("SELECT a FROM notes")]


NAME = "skills/tidy/notes.db"


@pytest.mark.parametrize("mode", ["delete", "wal"])
@pytest.mark.parametrize(
    "command",
    [
        python(NAME, "UPDATE notes SET a = 3 WHERE a = 2"),
        python(NAME, "DROP TABLE notes"),
        f"yes | head -c 9000 > @H/{NAME}",
        f": > @H/{NAME}",
        f"echo x > other && mv other @H/{NAME}",
    ],
)
def test_an_edit_to_another_database_is_told_and_undone(unguarded, mode, command):
    make(unguarded.home / NAME, mode)
    lab = unguarded.start()
    assert (lab.unforeseen("true"), list(lab.home.glob(f"{NAME}-*"))) == ("{}", [])
    for _ in range(2):
        assert f"Changed: `{NAME}`." in lab.unforeseen(command)
        assert "1 file" in lab.guard("undo")
        assert notes_in(lab.home / NAME) == [1, 2]


def test_a_database_that_hermes_has_open_keeps_its_locks_and_only_gross_damage_is_told(unguarded):
    make(path := unguarded.home / "cron/executions.db", "wal")
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("INSERT INTO notes VALUES (3)")
        lab = unguarded.start()
        assert lab.call("", lambda: database.execute("UPDATE notes SET a = 4 WHERE a = 3")) == "{}"
        assert "Changed: `cron/executions.db`" in lab.unforeseen(python("cron/executions.db", "DELETE FROM notes"))
        assert path.with_name("executions.db-wal").exists()  # which the last holder of a lock would have removed
        lab.guard("undo")
        assert database.execute("SELECT a FROM notes").fetchall() == [(1,), (2,), (4,)]


def test_what_changes_no_row_and_what_may_be_edited_raise_no_alarm(unguarded):
    for name in (NAME, "kanban.db", "plugin-data/other/a.db", "plugins/other/a.db"):
        make(unguarded.home / name, "wal")
    lab = unguarded.start()
    lab.unforeseen(python(NAME, "INSERT INTO notes VALUES (3); DELETE FROM notes WHERE a = 3; VACUUM"))
    lab.unforeseen("; ".join(python(name, "DELETE FROM notes") for name in ("kanban.db", "plugin-data/other/a.db")))
    lab.call("", lambda: sqlite3.connect(lab.home / "plugins/other/a.db").executescript("INSERT INTO notes VALUES (3)").connection.close())  # fmt: skip
    lab.bash(python(NAME, "DELETE FROM notes").replace("@H", str(lab.home)))
    lab.unforeseen("true")
    assert [(each.kind, each.paths) for each in Journal(lab.store).newest_first()] == [
        ("kept", [str(lab.home / "kanban.db")])
    ]


def test_added_rows_raise_no_alarm_and_an_edit_that_was_asked_about_can_be_undone(unguarded):
    make(unguarded.home / NAME)
    lab = unguarded.start()
    assert lab.unforeseen(python(NAME, "INSERT INTO notes VALUES (2); CREATE TABLE more (a)")) == "{}"
    assert "Changed" in lab.call(python(NAME, "INSERT INTO notes VALUES (3)"))
    lab.guard("undo")
    assert notes_in(lab.home / NAME) == [1, 2, 2]
    assert "Changed" in lab.unforeseen(python(NAME, "DELETE FROM notes WHERE rowid = 3; INSERT INTO notes VALUES (4)"))


def test_a_database_that_another_hermes_opened_earlier_may_be_edited(unguarded):
    make(path := unguarded.home / "plugins/other/a.db")
    lab = unguarded.start()
    sqlite3.connect(path).close()  # leaves the mark that the guard in that process would
    assert lab.unforeseen(python("plugins/other/a.db", "UPDATE notes SET a = 3")) == "{}"
    assert "Changed" in lab.unforeseen(python("plugins/other/a.db", "DROP TABLE notes"))


def test_a_comparison_writes_nothing_to_a_backup_that_is_being_set_up(unguarded, tmp_path):
    (backup := tmp_path / "backup.db").touch()
    with pytest.raises(sqlite3.OperationalError):
        edits.Comparison(str(backup), str(unguarded.home / "state.db"))
    assert backup.read_bytes() == b""


@pytest.mark.parametrize("name", ["vault/items.db", "skills/tidy/tokens.db", "skills/tidy/large.db"])
def test_a_database_of_keys_or_a_large_one_is_not_copied_and_its_edit_is_told_as_lost(unguarded, monkeypatch, name):
    if "large" in name:
        monkeypatch.setattr(databases, "LARGEST_COPY", 1_000)
    make(unguarded.home / name)
    lab = unguarded.start()
    assert "cannot be brought back" in lab.unforeseen(python(name, "DELETE FROM notes"))
    assert lab.ruling(f"echo x > @H/{name}") == "block"
    assert not [each for each in lab.user.rglob("copies/*") if each.read_bytes().startswith(b"SQLite")]


@pytest.mark.parametrize(
    ("title", "others", "given"),
    [
        ("Herons", [], "Herons #2"),
        ("Herons #2", ["Herons #7", "Herons and cranes #9"], "Herons #8"),
        ("a" * 100, ["a" * 97 + " #2"], "a" * 97 + " #3"),
    ],
    ids=["plain", "numbered", "longest"],
)
def test_a_title_that_another_conversation_has_taken_since_is_numbered(unguarded, capsys, title, others, given):
    unguarded.database.executescript(f"UPDATE sessions SET title = '{title}' WHERE id = 'old'")
    turn(lab := unguarded.start(), "UPDATE sessions SET title = 'Was' WHERE id = 'old'", capsys)
    with lab.database:
        lab.database.executemany("INSERT INTO sessions (id, title) VALUES (?1, ?1)", zip([title, *others]))
    assert f"`old` is now `{given}`, because another one has the title `{title}`." in lab.guard("undo")
    query = "SELECT title FROM sessions WHERE id IN ('old', ?) ORDER BY id = 'old'"
    assert lab.database.execute(query, [title]).fetchall() == [(title,), (given,)]
    lab.guard("undo 2")
    assert lab.database.execute(query, [title]).fetchall() == [(title,), ("Was",)]


@pytest.mark.parametrize(
    "statements",
    [
        "UPDATE sessions SET id = 'other' WHERE id = 'old'",
        "REPLACE INTO sessions (id, title) VALUES ('other', 'On old')",
    ],
)
def test_a_conversation_that_comes_back_to_a_taken_title_is_counted_and_numbered(lab, capsys, statements):
    assert "lost 1 conversation." in turn(lab, statements, capsys)
    said = lab.guard("undo")
    assert ("Undid 1: 1 conversation." in said, "`old` is now `On old #2`" in said) == (True, True)
    assert [row[2] for row in rows_in(lab)[0]] == ["On now", "On old #2", "On old"]
    assert turn(lab, SUMMARY.format("now"), capsys) == ""


def test_a_conversation_gets_back_the_title_that_the_same_call_gave_to_another(lab, capsys):
    before = rows_in(lab)
    turn(lab, "DELETE FROM sessions WHERE id = 'old'; UPDATE sessions SET title = 'On old'", capsys)
    assert ("is now" in lab.guard("undo"), rows_in(lab)) == (False, before)


@pytest.fixture
def with_goals(unguarded):
    unguarded.database.executescript(
        "CREATE TABLE state_meta (key TEXT PRIMARY KEY, value); INSERT INTO state_meta VALUES ('a', 1), ('b', NULL), ('c', 3)"
    )
    return unguarded.start()


def goals_in(lab):
    return lab.database.execute("SELECT * FROM state_meta ORDER BY key").fetchall()


@pytest.mark.parametrize(
    ("statements", "left"),
    [("DELETE FROM state_meta", 0), ("DROP TABLE state_meta", 0), ("DELETE FROM state_meta WHERE key = 'b'; DELETE FROM messages", 2)],
)  # fmt: skip
def test_the_lost_rows_of_another_table_are_told_and_undone(with_goals, capsys, statements, left):
    before = goals_in(lab := with_goals)
    lab.call("", lambda: (lab.database.executescript(statements), lab.keeper.back_up(10))), lab.end()
    assert "lost rows of `state_meta`. `/guard undo 1`" in capsys.readouterr().err
    upkeep.tidy(lab.store, lab.keeper.do(lambda watch: watch.references()), time.time() + 7_200)
    with closing(sqlite3.connect(next(lab.user.rglob("backups/*.db")))) as backup:
        assert backup.execute("SELECT count(*) FROM guard_of_state_meta").fetchone() == (left,)
    assert (f"{3 - left} other row" in lab.guard("undo"), goals_in(lab)) == (True, before)
    lab.guard("undo 2")
    assert len(goals_in(lab)) == left
    lab.database.executescript("REPLACE INTO state_meta VALUES ('a', 'Newer')")
    lab.guard("undo 3")
    assert goals_in(lab) == [("a", "Newer"), *before[1:]]


def test_another_table_comes_back_into_a_database_that_was_overwritten(with_goals):
    before = goals_in(lab := with_goals)
    lab.database.close()
    assert "beyond recovery" not in lab.unforeseen("yes | head -c 9000 > @H/state.db")
    lab.guard("undo")
    lab.database = sqlite3.connect(lab.home / "state.db")
    assert goals_in(lab) == before


def test_hermes_may_edit_and_delete_single_rows_of_another_table(with_goals, capsys):
    for each in ("UPDATE state_meta SET value = 2", "DELETE FROM state_meta WHERE key = 'a'", "DELETE FROM state_meta"):
        assert turn(with_goals, each, capsys) == ""


def test_rows_of_another_table_that_were_not_backed_up_are_told_as_lost(unguarded, capsys, monkeypatch):
    lab = unguarded.start()
    monkeypatch.setattr(upkeep, "back_up", lambda *_: None)
    lab.keeper.back_up(10)
    lab.database.executescript("CREATE TABLE state_meta AS SELECT 1 a")
    assert "beyond recovery: the rows of `state_meta`." in turn(lab, "DROP TABLE state_meta", capsys)
    lab.guard("undo")
    assert lab.database.execute("SELECT * FROM state_meta").fetchall() == []  # but Hermes has its table again


def test_a_commit_that_was_in_the_files_before_it_could_be_read_is_counted(lab, monkeypatch):
    stamp = census.stamp_of
    with monkeypatch.context() as patch:
        patch.setattr(census, "stamp_of", lambda _: "as it is once the frames are written")
        lab.unforeseen("true"), lab.say("now", "Mine."), lab.keeper.back_up(10)
        edit = "DELETE FROM messages WHERE content = 'Mine.'"
        told = lab.call("", lambda: (patch.setattr(census, "stamp_of", stamp), lab.database.executescript(edit)))
    assert "lost 1 message" in told
