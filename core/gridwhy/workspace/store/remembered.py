"""Small answers that a person gave once, such as how one historian's columns are read."""

from gridwhy.workspace.store import trail
from gridwhy.workspace.store.database import Database


class Remembered:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, key: str) -> str | None:
        return self._database.value("SELECT value FROM remembered WHERE key = ?", (key,))

    def all(self, prefix: str) -> dict[str, str]:
        """By the rest of their keys."""
        rows = self._database.rows("SELECT key, value FROM remembered WHERE instr(key, ?) = 1", (prefix,))
        return {key.removeprefix(prefix): value for key, value in rows}

    def put(self, key: str, value: str, noted: tuple[str, str] | None = None) -> None:
        """`noted` is what the audit trail calls a change of it, and its subject."""
        with self._database.transaction() as connection:
            if noted and self.get(key) != value:
                trail.note(self._database, *noted, value.strip("{}").replace('"', ""))
            connection.execute("INSERT OR REPLACE INTO remembered VALUES (?, ?)", (key, value))
