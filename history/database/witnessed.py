"""What the live plugin saw go missing without a marker. Stored history alone would call those results whole."""

import contextlib
import sqlite3
from collections.abc import Collection
from pathlib import Path

from ...host.homes import data_folder
from .read_only import ReadOnlyDatabase
from .session_index import lineage

QUERY = "SELECT DISTINCT session, call_id FROM hits WHERE rule = 'unexplained-loss' AND at >= ?"


def calls_that_lost_text(home: Path, first_session_id: str, since: float, among: Collection[str]) -> set[str]:
    rows, path = [], data_folder(home) / "ledger.db"
    with contextlib.suppress(sqlite3.Error), ReadOnlyDatabase(path, 0.1) as ledger:
        rows = ledger.rows(QUERY, [since]) if path.is_file() else []
    return {call_id for session, call_id in rows if call_id in among and first_session_id in lineage(home, session)}
