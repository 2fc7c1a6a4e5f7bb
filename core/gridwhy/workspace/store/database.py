"""The workspace's one SQLite file. Inputs and models lie in it too, so that every change is one transaction."""

import hashlib
import json
import shutil
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from gridwhy.errors import Code, GridwhyError
from gridwhy.files.spool import MOST_IN_MEMORY, Spool, Stored, opened, spooled
from gridwhy.workspace.people import Role, actor

Item = TypeVar("Item", bound=Stored)

Values: TypeAlias = Sequence[Any] | Mapping[str, Any]

RESTORE = "Restore it from a backup."
_WAIT_MS = 60_000
_REMEDIES = {
    "SQLITE_FULL": "Nothing is half saved. Free some disk space, then retry.",
    "SQLITE_IOERR": "Nothing is half saved. Check its disk's free space, then retry.",
    "SQLITE_CANTOPEN": "Check its folder's permissions and free space.",
    "SQLITE_READONLY": "Check its folder's permissions.",
    "SQLITE_BUSY": "Another program is writing to it. Retry when that has finished.",
    "SQLITE_NOTADB": RESTORE,
    "SQLITE_CORRUPT": RESTORE,
}


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def when(stamp: str) -> str:
    """A stored time, as it is shown."""
    return f"{stamp[:10]} {stamp[11:16]} UTC"


def digest(data: Stored) -> str:
    if isinstance(data, bytes):
        return hashlib.sha256(data).hexdigest()
    return hashlib.file_digest(opened(data), "sha256").hexdigest()  # type: ignore[call-overload]


def _checked(data: Item, key: str) -> Item:
    if data == b"":
        raise GridwhyError("The samples of this record were erased. Import its file again to bring them back.")
    if not isinstance(data, bytes | Spool) or digest(data) != key:
        raise GridwhyError(f"Stored item {key[:12]} is missing or altered. {RESTORE}", Code.WORKSPACE)
    return data


def stored_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (TypeError, ValueError) as error:
        raise GridwhyError(f"Some text in the workspace is damaged. {RESTORE}", Code.WORKSPACE) from error


@contextmanager
def explained(subject: str = "The workspace") -> Iterator[None]:
    """SQLite's errors, where they are no fault of gridwhy's, with their remedy."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        # Only text that is not UTF-8 is reported by Python itself, without SQLite's name for it.
        unnamed = "SQLITE_CORRUPT" if isinstance(error, sqlite3.OperationalError) else ""
        kind = "_".join((getattr(error, "sqlite_errorname", None) or unnamed).split("_")[:2])
        if kind not in _REMEDIES:
            raise
        raise GridwhyError(f"{subject} can't be used ({error}). {_REMEDIES[kind]}", Code.WORKSPACE) from error


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()

    def rows(self, query: str, values: Values = ()) -> list[sqlite3.Row]:
        with self._connection() as connection:
            return connection.execute(query, values).fetchall()

    def each(self, query: str, values: Values = ()) -> Iterator[sqlite3.Row]:
        """The rows one at a time, for more than should be held at once."""
        with self._connection() as connection:
            yield from connection.execute(query, values)

    def value(self, query: str, values: Values = ()) -> Any:
        """The first row's first column; None if there is no row."""
        return next((row[0] for row in self.rows(query, values)), None)

    @contextmanager
    def transaction(self, needs: Role = Role.REVIEWER) -> Iterator[sqlite3.Connection]:
        """All or nothing. One inside another joins it. By whichever way a viewer gets here, it is refused."""
        actor().require(needs)
        with self._connection() as connection:
            if connection.in_transaction:
                yield connection
                return
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield connection
            self.settle()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Every query inside sees the workspace as the first one did, and holds up no one who saves."""
        with self._connection() as connection:
            if connection.in_transaction:
                yield
                return
            connection.execute("BEGIN")
            with connection:
                yield

    def settle(self, wait_ms: int = 0) -> bool:
        """Move what is saved from the write-ahead log into the file, so that the file alone is the whole workspace.

        False if a reader stood in the way; the next save or the last reader to close then does it.
        """
        with self._connection() as connection, suppress(sqlite3.OperationalError):  # what is saved stays saved
            connection.execute(f"PRAGMA busy_timeout = {wait_ms}")
            try:
                return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                connection.execute(f"PRAGMA busy_timeout = {_WAIT_MS}")
        return False

    def close(self) -> None:
        """This thread's connection. Another use opens it again."""
        self.settle(wait_ms=2_000)
        self._local.connection.close()
        del self._local.connection

    def keep(self, items: Mapping[str, Stored]) -> None:
        """Store each under its hash. An erased item is an empty one, and is filled again."""
        with self.transaction() as connection:
            fill = "ON CONFLICT DO UPDATE SET data = excluded.data WHERE length(data) = 0"
            held = ((key, data) for key, data in items.items() if isinstance(data, bytes))
            connection.executemany(f"INSERT INTO blobs VALUES (?, ?) {fill}", held)
            for key, data in items.items():
                if isinstance(data, Spool) and not self.value("SELECT length(data) FROM blobs WHERE hash = ?", (key,)):
                    # Only this plain statement makes room without holding it in memory.
                    room = connection.execute("REPLACE INTO blobs VALUES (?, zeroblob(?))", (key, len(data)))
                    with connection.blobopen("blobs", "data", room.lastrowid or 0) as blob:
                        shutil.copyfileobj(opened(data), blob)

    def fetch(self, key: str) -> bytes:
        return _checked(self.value("SELECT data FROM blobs WHERE hash = ?", (key,)), key)

    def fetch_input(self, key: str) -> Stored:
        """`fetch` for what may be too large to hold twice."""
        for row, size in self.rows("SELECT rowid, length(data) FROM blobs WHERE hash = ?", (key,)):
            if size > MOST_IN_MEMORY:
                with self._connection() as connection, connection.blobopen("blobs", "data", row, readonly=True) as blob:
                    return _checked(spooled(partial(shutil.copyfileobj, blob)), key)
        return self.fetch(key)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with explained():
            if not hasattr(self._local, "connection"):
                address = f"{self.path.as_uri()}?mode=rw"  # one that has been deleted is not made anew
                connection = sqlite3.connect(address, uri=True, timeout=_WAIT_MS / 1000, isolation_level=None)
                connection.row_factory = sqlite3.Row
                connection.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                    "PRAGMA secure_delete = ON"
                )
                self._local.connection = connection
            yield self._local.connection
