"""Results that can be made again. The folder may be deleted or damaged at any time, and nothing in it is unpickled."""

import json
import sqlite3
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import MODE_BINARY, MODE_RAW, UNKNOWN
from filelock import FileLock

from gridwhy import __version__
from gridwhy.errors import GridwhyError
from gridwhy.workspace.store.database import digest

# Nothing is mapped into memory, not even a write-ahead log's index: a mapped file that is cut short kills the process.
_SETTINGS = {"sqlite_mmap_size": 0, "sqlite_journal_mode": "truncate", "sqlite_synchronous": 0}
_FAULTS = (OSError, ValueError, TypeError, sqlite3.DatabaseError, diskcache.Timeout)
_NOT_DAMAGE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_CANTOPEN")


def cache_key(*parts: Any) -> str:
    """A key for a result that depends on these JSON values and on the engine's version."""
    return digest(json.dumps([__version__, *parts], sort_keys=True).encode())[:24]


class PlainDisk(diskcache.Disk):
    """Stores text keys, and values that are bytes or JSON, each behind its checksum."""

    def put(self, key: Any) -> tuple[str, bool]:
        return str(key), True

    def get(self, key: str, raw: bool) -> str:
        return key

    def store(self, value: Any, read: bool, key: Any = UNKNOWN) -> Any:
        data = b"B" + value if isinstance(value, bytes) else b"J" + json.dumps(value, default=_listed).encode()
        return super().store(_checksum(data) + data, False, key)

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        stored = super().fetch(mode, filename, value, False) if mode in (MODE_RAW, MODE_BINARY) else None
        if not isinstance(stored, bytes) or stored[:4] != _checksum(data := stored[4:]):
            raise OSError("not a value that gridwhy stored")  # diskcache reads this as a miss
        return data[1:] if data[:1] == b"B" else json.loads(data[1:])


def _first(error: BaseException) -> BaseException:
    """SQLite rolls back by itself on a full disk, so diskcache's own rollback fails and hides the cause."""
    return error.__context__ if "cannot rollback" in str(error) and error.__context__ else error


def _shows_damage(error: Exception) -> bool:
    name = getattr(_first(error), "sqlite_errorname", "")
    return not (isinstance(error, OSError | diskcache.Timeout) or name.startswith(_NOT_DAMAGE))


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def _listed(value: Any) -> Any:
    return value.tolist()


class Cache:
    def __init__(self, folder: Path, lock: Path) -> None:
        self.folder = folder
        self._index, self._lock = folder / "cache.db", lock
        self._opened: tuple[int, diskcache.Cache] | None = None

    @property
    def handle(self) -> diskcache.Cache:
        """The open cache; a new one if its index has been deleted since."""
        opened = self._opened
        if opened is None or not (inode := self._inode()) or inode != opened[0]:
            with FileLock(self._lock):
                handle = self._open()
                opened = self._opened = (self._inode(), handle)
        return opened[1]

    def get(self, key: str, default: Any = None) -> Any:
        try:
            return self._mending(lambda: self.handle.get(key, default))
        except _FAULTS:
            return default

    def put(self, key: str, value: Any) -> None:
        try:
            self._mending(lambda: self.handle.set(key, value))
        except (OSError, sqlite3.DatabaseError, diskcache.Timeout) as error:
            why = getattr(error, "strerror", None) or str(_first(error)) or "it is locked"
            raise GridwhyError(f"The cache can't be written ({why}). Check the free disk space, then retry.") from error

    def _mending(self, use: Callable[[], Any]) -> Any:
        """After a fault, once more; if the index is damaged, with an empty cache."""
        try:
            return use()
        except _FAULTS as error:
            if not _shows_damage(error):
                return use()  # with the same handle: opening another writes, which a full disk would refuse
        self._opened = None
        with FileLock(self._lock):
            if self._is_damaged():
                for file in (*self.folder.glob("cache.db*"), *self.folder.glob("??/??/*.val")):
                    file.unlink(missing_ok=True)
        return use()

    def _is_damaged(self) -> bool:
        try:
            with self._open() as cache:
                return cache._sql("PRAGMA integrity_check(1)").fetchall() != [("ok",)]
        except _FAULTS as error:
            return _shows_damage(error)

    def _open(self) -> diskcache.Cache:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        return diskcache.Cache(str(self.folder), disk=PlainDisk, **_SETTINGS)

    def _inode(self) -> int:
        try:
            return self._index.stat().st_ino
        except FileNotFoundError:
            return 0
