"""The workspace's one SQLite file. Inputs and models lie in it too, so that every change is one transaction."""

import hashlib
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gridwhy.errors import GridwhyError

FORMAT = 1
_SCHEMA = Path(__file__).with_name("schema.sql")
_ONLY_ADDED_TO = ("models", "approvals", "decisions", "reviews")
_REMEDIES = {
    "SQLITE_FULL": "Nothing is half saved. Free some disk space, then retry.",
    "SQLITE_IOERR": "Nothing is half saved. Check its disk's free space, then retry.",
    "SQLITE_CANTOPEN": "Check its folder's permissions and free space.",
    "SQLITE_READONLY": "Check its folder's permissions.",
    "SQLITE_BUSY": "Another program is writing to it. Retry when that has finished.",
    "SQLITE_NOTADB": "Restore workspace.db from a backup.",
    "SQLITE_CORRUPT": "Restore workspace.db from a backup.",
}


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def when(stamp: str) -> str:
    """A stored time, as it is shown."""
    return f"{stamp[:10]} {stamp[11:16]} UTC"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def containing(text: str) -> str:
    """The pattern for `LIKE ? ESCAPE '!'` that finds this text as it is."""
    return "%" + text.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()
        if self._format() == 0:
            with self.transaction() as connection:
                if self._format() == 0:  # another process may have been first
                    _create(connection)
        if self._format() > FORMAT:
            raise GridwhyError(f"{path.parent}: a newer gridwhy made this workspace. Upgrade gridwhy to open it.")

    def rows(self, query: str, values: Sequence[Any] | Mapping[str, Any] = ()) -> list[sqlite3.Row]:
        with self._connection() as connection:
            return connection.execute(query, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. One inside another joins it."""
        with self._connection() as connection:
            if connection.in_transaction:
                yield connection
                return
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield connection

    def keep(self, data: bytes) -> str:
        """Store bytes under their hash."""
        key = digest(data)
        with self.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (key, data))
        return key

    def fetch(self, key: str) -> bytes:
        rows = self.rows("SELECT data FROM blobs WHERE hash = ?", (key,))
        if not rows or digest(rows[0][0]) != key:
            raise GridwhyError(f"Stored item {key[:12]} is missing or altered. Restore the workspace from a backup.")
        return rows[0][0]

    def _format(self) -> int:
        return self.rows("PRAGMA user_version")[0][0]

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            if not hasattr(self._local, "connection"):
                connection = sqlite3.connect(self.path, timeout=60, isolation_level=None)
                connection.row_factory = sqlite3.Row
                connection.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                    "PRAGMA journal_size_limit = 16000000"
                )
                self._local.connection = connection
            yield self._local.connection
        except sqlite3.DatabaseError as error:
            kind = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            if kind not in _REMEDIES:
                raise
            raise GridwhyError(f"The workspace can't be used ({error}). {_REMEDIES[kind]}") from error


def _create(connection: sqlite3.Connection) -> None:
    for statement in _SCHEMA.read_text(encoding="utf-8").split(";\n"):
        connection.execute(statement)
    for table in _ONLY_ADDED_TO:
        for change in ("update", "delete"):
            connection.execute(
                f"CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table} "
                f"BEGIN SELECT RAISE(ABORT, '{table} are only ever added to'); END"
            )
    connection.execute(f"PRAGMA user_version = {FORMAT}")
