"""The rows of state.db, which are only ever reached through SQLite."""
