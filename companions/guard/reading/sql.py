"""Which databases some SQL would write to."""

import re
from urllib.parse import unquote

from .acts import Act, Reading

TOKEN = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)|^\.[^\n]*|'[^']*'|\"[^\"]*\"|[\w.]+|;", re.DOTALL | re.MULTILINE)
WRITING = {"DELETE", "UPDATE", "INSERT", "REPLACE", "DROP", "ALTER", "CREATE"}
SWEEPING = ("DELETE", "UPDATE")  # without a WHERE
UPKEEP_OF_AN_INDEX = {"'OPTIMIZE'", "'INTEGRITY-CHECK'", "'REBUILD'"}
TEMPORARY = {"TEMP", "TEMPORARY"}
BEFORE_THE_NAME = {
    *WRITING, *TEMPORARY, "FROM", "INTO", "OR", "IGNORE", "TABLE", "VIEW", "UNIQUE", "INDEX", "TRIGGER",
    "IF", "NOT", "EXISTS",
}  # fmt: skip


class Connection:
    def __init__(self, database: str | None, cwd: str | None, reading: Reading) -> None:
        self._database, self._cwd, self._reading = database, cwd, reading
        self._attached: dict[str, str | None] = {}
        self._uncommitted: list[Act] | None = None  # in a transaction
        self._is_read_only = False
        self._temporary: set[str] = set()  # the tables that hide any other of their name
        self._temporary_at_begin: set[str] = set()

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
            if self._uncommitted is None:
                self._uncommitted, self._temporary_at_begin = [], set(self._temporary)
        elif words[0] in ("COMMIT", "END", "ROLLBACK") and "TO" not in words:
            for act in (self._uncommitted or []) * (words[0] == "ROLLBACK"):
                acts.remove(act)
            if words[0] == "ROLLBACK" and self._uncommitted is not None:
                self._temporary = self._temporary_at_begin
            self._uncommitted = None
        elif words[:2] == ["PRAGMA", "QUERY_ONLY"] and len(words) == 3:
            self._is_read_only = words[2] in ("ON", "1", "TRUE", "YES")
        elif (
            words[:2] == ["INSERT", "INTO"]
            and words[3:5] == [*words[2:3], "VALUES"]
            and words[-1] in UPKEEP_OF_AN_INDEX
        ):
            return
        elif words[0] in WRITING or (words[0] == "WITH" and {"DELETE", "UPDATE", "INSERT"} & set(words)):
            name = next((each for each in words if each not in BEFORE_THE_NAME), "").strip("'\"")
            schema = name.partition(".")[0]
            if not (self._is_of_a_temporary_table(words, name) or self._is_read_only):
                count = len(acts)
                is_a_sweep = words[:2] == ["DROP", "TABLE"] or (words[0] in SWEEPING and "WHERE" not in words)
                path = _file_of(self._attached.get(schema, self._database))
                self._reading.write(path, self._cwd, in_part=not is_a_sweep)
                if self._uncommitted is not None:
                    self._uncommitted += acts[count:]

    def _is_of_a_temporary_table(self, words: list[str], name: str) -> bool:
        """It also notes those that come and go."""
        table = name.removeprefix("TEMP.")
        if words[0] != "CREATE":
            is_temporary = table != name or table in self._temporary
            if words[0] == "DROP" or (words[0] == "ALTER" and words[-3:-1] == ["RENAME", "TO"]):
                self._temporary.discard(table)
            return is_temporary
        is_temporary = table != name or not TEMPORARY.isdisjoint(words[1:2])
        if is_temporary and {"TABLE", "VIEW"} & set(words[1:3]):
            self._temporary.add(table)
        if "INDEX" in words[1:3] and "ON" in words[:-1]:
            return is_temporary or words[words.index("ON") + 1].strip("'\"") in self._temporary
        return is_temporary

    def _dot_command(self, words: list[str]) -> None:
        name, last, reading = words[0], words[-1].strip("'\"") if len(words) > 1 else None, self._reading
        if name in (".restore", ".import"):
            reading.write(_file_of(self._database), self._cwd, in_part=name == ".import")
        elif name in (".backup", ".save", ".output", ".once"):
            reading.write(last, self._cwd)
        elif name == ".read":
            reading.depth += 1
            reading.tick()
            self.read(reading.script(last, self._cwd))
            reading.depth -= 1
        elif name == ".open":
            self._database, self._temporary = last, set()


def _file_of(database: str | None) -> str | None:
    if not database or not database.startswith("file:"):
        return database if database != ":memory:" else None
    path, _, query = database[5:].partition("?")
    return None if "mode=ro" in query or "immutable=1" in query else unquote(path)
