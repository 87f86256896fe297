"""Which databases some SQL would write to."""

import re
from urllib.parse import unquote

from .acts import Act, Reading

TOKEN = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)|^\.[^\n]*|'[^']*'|\"[^\"]*\"|[\w.]+|;", re.DOTALL | re.MULTILINE)
WRITING = {"DELETE", "UPDATE", "INSERT", "REPLACE", "DROP", "ALTER", "CREATE"}
BEFORE_THE_NAME = {*WRITING, "FROM", "INTO", "OR", "IGNORE", "TABLE", "INDEX", "TRIGGER", "IF", "NOT", "EXISTS"}


class Connection:
    def __init__(self, database: str | None, cwd: str | None, reading: Reading) -> None:
        self._database, self._cwd, self._reading = database, cwd, reading
        self._attached: dict[str, str | None] = {}
        self._uncommitted: list[Act] | None = None  # in a transaction
        self._is_read_only = False

    def read(self, sql: str | None) -> None:
        statement: list[str] = []
        for token in [*TOKEN.findall(sql or ""), ";"]:
            if token[0] == "." and not statement:
                self._dot_command(token.split())
            elif token != ";":
                statement += [token] * (not token.startswith(("--", "/*")))
            elif statement:
                self._statement(statement)
                statement = []

    def _statement(self, statement: list[str]) -> None:
        words, acts = [each.upper() for each in statement], self._reading.acts
        if words[0] == "ATTACH" and len(words) >= 4:
            self._attached[words[-1]] = statement[-3].strip("'\"")
        elif words[0] == "BEGIN":
            self._uncommitted = self._uncommitted or []
        elif words[0] in ("COMMIT", "END", "ROLLBACK") and "TO" not in words:
            for act in (self._uncommitted or []) * (words[0] == "ROLLBACK"):
                acts.remove(act)
            self._uncommitted = None
        elif words[:2] == ["PRAGMA", "QUERY_ONLY"] and len(words) == 3:
            self._is_read_only = words[2] in ("ON", "1", "TRUE", "YES")
        elif words[0] in WRITING or (words[0] == "WITH" and {"DELETE", "UPDATE", "INSERT"} & set(words)):
            schema = next((each for each in words if each not in BEFORE_THE_NAME), "").partition(".")[0]
            if not (schema.startswith("TEMP") or self._is_read_only):
                count = len(acts)
                self._reading.write(_file_of(self._attached.get(schema, self._database)), self._cwd)
                if self._uncommitted is not None:
                    self._uncommitted += acts[count:]

    def _dot_command(self, words: list[str]) -> None:
        name, last, reading = words[0], words[-1].strip("'\"") if len(words) > 1 else None, self._reading
        if name in (".restore", ".import"):
            reading.write(_file_of(self._database), self._cwd)
        elif name in (".backup", ".save", ".output", ".once"):
            reading.write(last, self._cwd)
        elif name == ".read":
            reading.depth += 1
            reading.tick()
            self.read(reading.script(last, self._cwd))
            reading.depth -= 1
        elif name == ".open":
            self._database = last


def _file_of(database: str | None) -> str | None:
    if not database or not database.startswith("file:"):
        return database if database != ":memory:" else None
    path, _, query = database[5:].partition("?")
    return None if "mode=ro" in query or "immutable=1" in query else unquote(path)
