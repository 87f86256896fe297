"""Knows Hermes's own edits to a conversation by their form, since SQLite does not say who wrote a row."""

import contextlib
import re
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from . import housekeeping
from .housekeeping import Form, Singly
from .sqlite import Cell, value_of

LATELY_SECONDS, JUST_NOW_SECONDS = 600, 60
# Of a message. Hermes never changes these, and a blank in one says something.
LASTING = ("session_id", "role", "timestamp", "tool_calls", "tool_call_id", "tool_name")
SAID = re.compile(r"content|api_content|reasoning.*|codex_message_items")
VISIBILITY = ("active", "compacted")
# Of a session.
GROWING = ("api_call_count", "input_tokens", "output_tokens", "rewind_count")
ORIGIN = ("source", "user_id", "started_at", "parent_session_id")
PROMPT = ("system_prompt", "system_prompt_hash")
FILING = ("archived", "pinned", "hidden")
FEW = 2  # conversations to which people may do the same at once; beyond that, it takes them a second each
PER_INSTANT = 1 if time.get_clock_info("time").resolution < 0.001 else 20  # Windows's clock ticks slowly


class Edit(NamedTuple):
    table: str
    key: int | str
    old: dict[str, Any]
    new: dict[str, Any]
    columns: list[str]  # those that differ

    def has_raised(self, column: str) -> bool:
        old, new = self.old.get(column) or 0, self.new.get(column)
        return isinstance(old, int | float) and isinstance(new, int | float) and new > old


def taken_away(edits: Collection[Edit]) -> set[Cell]:
    """The lost values. A blank that was filled in, a counter that rose, a rewind or a compaction loses none."""
    rewound = {each.key for each in edits if each.has_raised("rewind_count")}
    return {
        Cell(edit.table, edit.key, column)
        for edit in edits
        for column in edit.columns
        if not (edit.old[column] is None or edit.has_raised(column) or column.startswith("last_"))
        and not (column in VISIBILITY and (edit.has_raised("compacted") or edit.old["session_id"] in rewound))
    }


class OwnEdits:
    """Hermes edits little in a conversation that rests, and hardly more in one that waits for the call."""

    def __init__(self, database: sqlite3.Connection, began: float, last: int, waiting: Collection[str]) -> None:
        self._database, self._began, self._last, self._waiting = database, began, last, waiting
        self._is_in_use = dict.fromkeys(waiting, True)
        self._reworked: set[str] = set()  # rewound or compacted
        self._compacted: dict[str, bool] = {}
        self._singly: dict[Singly, dict[Cell, object]] = {}  # each cell with its conversation's parent
        self._reindexed: dict[str, list[Cell]] = {}  # by conversation, as a trigger does after an edit to a message
        self._edited: set[str] = set()

    def judged(self, edits: Iterable[Edit]) -> Iterator[tuple[Edit, str, bool]]:
        """Each column of each edit, with whether it is Hermes's. Sessions must come before their messages."""
        for edit in edits:
            if edit.table == "sessions":
                self._learn_from(edit, str(edit.key))
            elif edit.has_raised("compacted") and self._was_compacted(edit.old["session_id"]):
                self._reworked.add(edit.old["session_id"])
            if edit.table == "messages" and set(edit.columns).difference(housekeeping.INDEX):
                self._edited.add(edit.old["session_id"])
            judge = {"sessions": self._of_a_session, "messages": self._of_a_message}.get(edit.table)
            yield from ((edit, each, bool(judge and judge(edit, each))) for each in edit.columns)

    def swept(self) -> Iterator[Cell]:
        """Afterwards: those that passed one by one, and together cannot be Hermes's."""
        seconds, in_all = time.time() - self._began, value_of(self._database, "SELECT count(*) FROM live.sessions")
        for form, cells in self._singly.items():
            keys = {each.key for each in cells}
            count = len({each.key for each, parent in cells.items() if parent not in keys})  # a lineage goes as one
            if count > (PER_INSTANT if form.instant else max(FEW, min(seconds, in_all / 2))):
                yield from cells
        noted = "SELECT 1 FROM main.messages JOIN guard_edits ON source = 'messages' AND key = +id WHERE session_id = ?"
        for session in self._reindexed.keys() - self._edited:
            if not value_of(self._database, f"{noted} AND name NOT IN (?, ?)", session, *housekeeping.INDEX):
                yield from self._reindexed[session]

    def _has_the_form(self, form: Form, edit: Edit, column: str, *, is_in_use: bool) -> bool:
        if isinstance(form, Singly) and (form.instant or not is_in_use):
            cells = (Cell(edit.table, edit.key, each) for each in edit.columns if each in (column, *FILING))
            self._singly.setdefault(form, {}).update(dict.fromkeys(cells, edit.new.get("parent_session_id")))
        return bool(form)

    def _form_of(self, edit: Edit, column: str) -> Form:
        return housekeeping.of_a_session(column, edit.old, edit.new, self._began)

    def _learn_from(self, edit: Edit, session: str) -> None:
        is_active = edit.has_raised("last_activity_at") and self._form_of(edit, "last_activity_at")
        is_new = self._is_within(edit.old.get("started_at"), LATELY_SECONDS)
        if is_active or is_new or any(map(edit.has_raised, GROWING)):
            self._is_in_use[session] = True
        if edit.has_raised("rewind_count"):
            self._reworked.add(session)

    def _of_a_session(self, edit: Edit, column: str) -> bool:
        session, was_blank = str(edit.key), edit.old[column] is None
        is_in_use = self._in_use(session)
        goes_on = is_in_use and session not in self._waiting
        if column == "title":  # a compaction hands it on to the conversation that follows
            is_handed_on = edit.new[column] is None and self._has_an_heir(session, edit.old[column])
            if goes_on and not (edit.new[column] or is_handed_on):  # people clear one at a time, in use or not
                return self._has_the_form(Singly(column), edit, column, is_in_use=False)
            return goes_on or is_handed_on or (is_in_use and (was_blank or "title_source" in edit.columns))
        if column in PROMPT:
            is_moved = set(PROMPT) <= set(edit.columns) and edit.old["system_prompt_hash"] is None  # by an upgrade
            is_renewed = was_blank or "model" in edit.columns or self._was_compacted(session)
            return goes_on or is_moved or (is_in_use and is_renewed)
        if column in FILING:
            return goes_on or (column == "archived" and self._is_archived_unasked(edit))
        if column in ORIGIN:
            return goes_on and column != "started_at"
        if housekeeping.OF_A_SESSION.fullmatch(column):  # it goes with any other damage to a chat that rests
            others = (each for each in edit.columns if not housekeeping.OF_A_SESSION.fullmatch(each))
            is_alone = is_in_use or all(self._of_a_session(edit, each) for each in others)
            return is_alone and self._has_the_form(self._form_of(edit, column), edit, column, is_in_use=is_in_use)
        return is_in_use or was_blank

    def _is_archived_unasked(self, edit: Edit) -> bool:
        """Or brought back from that. Before 0.22 the row does not say so, and only the time of the sweep is kept."""
        if "auto_archived" in edit.new:
            return "auto_archived" in edit.columns and bool(self._form_of(edit, "auto_archived"))
        with contextlib.suppress(sqlite3.OperationalError):
            query = "state_meta WHERE key = 'last_auto_archive' AND CAST(value AS REAL) > ?"
            return edit.new["archived"] == 1 and self._has(query, self._began - JUST_NOW_SECONDS)
        return False

    def _of_a_message(self, edit: Edit, column: str) -> bool:
        session, old = edit.old["session_id"], edit.old
        was_blank = not str(old["content"] or "").strip()
        if column == "content":  # it fills in a blank reply, and expands a message that has only just arrived
            return was_blank or self._has_just_arrived(edit)
        if column in LASTING:
            return False
        if column in housekeeping.INDEX:
            return self._of_the_index(edit, column)
        if column == "display_metadata":
            form = housekeeping.of_metadata(old, edit.new, is_in_use=self._in_use(session))
            return self._has_the_form(form, edit, column, is_in_use=self._in_use(session))
        if column in VISIBILITY and old[column] is not None:
            return session in self._reworked if session in self._waiting else self._in_use(session)
        if SAID.fullmatch(column):
            is_filled_in = old[column] is None and (column == "api_content" or "content" in edit.columns)
            return self._in_use(session) and (
                is_filled_in or (column == "api_content" and self._has_just_arrived(edit))
            )
        return old[column] is None or self._in_use(session)

    def _of_the_index(self, edit: Edit, column: str) -> bool:
        """A message's place is that of the first one like it."""
        session, value = edit.old["session_id"], edit.new[column]
        if not housekeeping.fits_the_index(column, edit.new):
            return False
        if value is None and not self._in_use(session):
            self._reindexed.setdefault(session, []).append(Cell(edit.table, edit.key, column))
        if column == "display_order" and value not in (None, edit.key):
            return self._has("messages WHERE id = ? AND session_id = ? AND id < ?", value, session, edit.key)
        return True

    def _in_use(self, session: str) -> bool:
        if session not in self._is_in_use:
            query = "messages WHERE session_id = ? AND (id > ? OR timestamp BETWEEN ? AND ?)"
            times = (self._began - LATELY_SECONDS, self._began + LATELY_SECONDS)
            self._is_in_use[session] = self._has(query, session, self._last, *times)
        return self._is_in_use[session]

    def _was_compacted(self, session: str) -> bool:
        """Since the call: messages were put away as compacted, and a summary and the kept ones were added."""
        if session not in self._compacted:
            self._compacted[session] = False
            with contextlib.suppress(sqlite3.OperationalError):  # a build that compacts into a new conversation
                added = "messages WHERE session_id = ? AND id > ? AND active AND role != 'tool'"
                put_away = "messages WHERE session_id = ? AND id <= ? AND compacted"
                self._compacted[session] = all(self._has(each, session, self._last) for each in (added, put_away))
        return self._compacted[session]

    def _has_an_heir(self, session: str, title: str) -> bool:
        query = (
            "WITH RECURSIVE earlier(id) AS (SELECT parent_session_id FROM live.sessions WHERE title = ?"
            " UNION SELECT parent_session_id FROM live.sessions JOIN earlier USING (id))"
            " SELECT 1 FROM earlier WHERE id = ?"
        )
        return bool(value_of(self._database, query, title, session))

    def _has_just_arrived(self, edit: Edit) -> bool:
        later = "messages WHERE session_id = ? AND id > ? AND id <= ?"
        is_new = edit.old["role"] == "user" and self._is_within(edit.old["timestamp"], JUST_NOW_SECONDS)
        return is_new and not self._has(later, edit.old["session_id"], edit.key, self._last)

    def _is_within(self, time: object, seconds: float) -> bool:
        return isinstance(time, int | float) and abs(time - self._began) < seconds

    def _has(self, rows: str, *values: object) -> bool:
        return bool(value_of(self._database, f"SELECT 1 FROM live.{rows} LIMIT 1", *values))
