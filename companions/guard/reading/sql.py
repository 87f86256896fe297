"""Which databases some SQL would write to."""

import re
from urllib.parse import unquote

from .acts import Act, Reading

TOKEN = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)|^\.[^\n]*|'[^']*'|\"[^\"]*\"|[\w.]+|;", re.DOTALL | re.MULTILINE)
WRITING = {"DELETE", "UPDATE", "INSERT", "REPLACE", "DROP", "ALTER", "CREATE"}
BEFORE_THE_NAME = {*WRITING, "FROM", "INTO", "OR", "IGNORE", "TABLE", "INDEX", "TRIGGER", "IF", "NOT", "EXISTS"}


def read_sql(sql: str | None, database: str | None, cwd: str | None, reading: Reading) -> None:
    attached: dict[str, str | None] = {}
    statement: list[str] = []
    undoable: list[Act] | None = None  # in a transaction
    is_read_only = False
    for token in [*TOKEN.findall(sql or ""), ";"]:
        if token[0] == "." and not statement:
            database = _dot_command(token.split(), database, cwd, reading)
        elif token != ";":
            statement += [token] * (not token.startswith(("--", "/*")))
        elif words := [each.upper() for each in statement]:
            if words[0] == "ATTACH" and len(words) >= 4:
                attached[words[-1]] = statement[-3].strip("'\"")
            elif words[0] in ("BEGIN", "COMMIT", "END", "ROLLBACK") and "TO" not in words:
                reading.take_back(undoable or [] if words[0] == "ROLLBACK" else [])
                undoable = [] if words[0] == "BEGIN" else None
            elif words[:2] == ["PRAGMA", "QUERY_ONLY"] and len(words) == 3:
                is_read_only = words[2] in ("ON", "1", "TRUE", "YES")
            elif words[0] in WRITING or (words[0] == "WITH" and {"DELETE", "UPDATE", "INSERT"} & set(words)):
                schema = next((each for each in words if each not in BEFORE_THE_NAME), "").partition(".")[0]
                if not (schema.startswith("TEMP") or is_read_only):
                    count = len(reading.acts)
                    reading.write(_file_of(attached.get(schema, database)), cwd)
                    undoable = None if undoable is None else undoable + reading.acts[count:]
            statement = []


def _dot_command(words: list[str], database: str | None, cwd: str | None, reading: Reading) -> str | None:
    """Returns the database that is open afterwards."""
    name, last = words[0], words[-1].strip("'\"") if len(words) > 1 else None
    if name in (".restore", ".import"):
        reading.write(_file_of(database), cwd)
    elif name in (".backup", ".save", ".output", ".once"):
        reading.write(last, cwd)
    elif name == ".read":
        reading.depth += 1
        reading.tick()
        read_sql(reading.script(last, cwd), database, cwd, reading)
        reading.depth -= 1
    return last if name == ".open" else database


def _file_of(database: str | None) -> str | None:
    if not database or not database.startswith("file:"):
        return database if database != ":memory:" else None
    path, _, query = database[5:].partition("?")
    return None if "mode=ro" in query or "immutable=1" in query else unquote(path)
