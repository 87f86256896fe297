"""The tables of a `state.db` of any schema, and what to tell the user when they cannot be read."""

import sqlite3
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ...base.errors import OffcutsError
from .read_only import ReadOnlyDatabase


class Tables:
    def __init__(self, path: Path, database: ReadOnlyDatabase) -> None:
        """`path` is the name that the user knows it by."""
        self._path, self.database = path, database
        self.session_columns, self.message_columns = self.columns("sessions"), self.columns("messages")
        if "id" not in self.session_columns or not {"id", "session_id", "role", "content"} <= self.message_columns:
            advice = self.missing_log() or "Expected a state.db."
            raise OffcutsError(f"{path} is a database without Hermes's sessions and messages. {advice}")

    def ask(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            return self.database.rows(query, values)
        except sqlite3.Error as error:
            raise self.explained(error) from error

    def explained(self, error: sqlite3.Error) -> OffcutsError:
        advice = "Try again." if "locked" in str(error) else self.missing_log() or "`hermes doctor` may repair it."
        return OffcutsError(f"cannot read the database {self._path} ({error}). {advice}")

    def missing_log(self) -> str:
        if not self.database.lacks_log:
            return ""
        return (
            "This database came without its -wal file. If it was copied while Hermes ran, its newest messages are in "
            "state.db-wal, so copy that too."
        )

    def field(self, name: str) -> str:
        """What to select for a column of `messages` that older schemas lack."""
        return name if name in self.message_columns else "NULL"

    @cached_property
    def prompt_field(self) -> str:
        """What to select from `sessions` for the system prompt, which newer schemas keep in a table of its own."""
        places = ["system_prompt"] if "system_prompt" in self.session_columns else []
        if "system_prompt_hash" in self.session_columns and self.columns("system_prompts"):
            places.append("(SELECT prompt FROM system_prompts WHERE hash = system_prompt_hash)")
        return f"coalesce({', '.join([*places, 'NULL', 'NULL'])})"

    def columns(self, table: str) -> set[str]:
        return {row[1] for row in self.ask(f"PRAGMA table_info({table})")}
