"""Results that can be made again. The folder may be deleted or damaged at any time, and nothing in it is unpickled."""

import hashlib
import json
import shutil
import sqlite3
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import diskcache
from filelock import FileLock

from gridwhy import __version__
from gridwhy.errors import Code, GridwhyError

# Nothing is mapped into memory, not even a write-ahead log's index: a mapped file that is cut short kills the process.
_SETTINGS = {"sqlite_mmap_size": 0, "sqlite_journal_mode": "truncate", "sqlite_synchronous": 0}
_FAULTS = (OSError, ValueError, TypeError, sqlite3.DatabaseError, diskcache.Timeout)


def cache_key(*parts: Any) -> str:
    """A key for a result that depends on these JSON values and on the engine's version."""
    return hashlib.sha256(json.dumps([__version__, *parts], sort_keys=True).encode()).hexdigest()[:24]


class PlainDisk(diskcache.Disk):
    """Stores text keys, and values that are bytes or JSON, each behind its checksum."""

    def __init__(self, directory: str, **settings: Any) -> None:
        super().__init__(directory, **settings)
        self.folder = Path(directory)

    def put(self, key: Any) -> tuple[str, bool]:
        return str(key), True

    def get(self, key: str, raw: bool) -> str:
        return key

    def as_json(self, value: Any) -> str:
        return json.dumps(value, default=lambda array: array.tolist())

    def store(self, value: Any, read: bool, key: Any = diskcache.UNKNOWN) -> Any:
        data = b"B" + value if isinstance(value, bytes) else b"J" + self.as_json(value).encode()
        return super().store(_checksum(data) + data, False, key)

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        stored = (self.folder / filename).read_bytes() if filename else value
        if not isinstance(stored, bytes) or stored[:4] != _checksum(data := stored[4:]):
            raise OSError("not a value that gridwhy stored")  # diskcache reads this as a miss
        return data[1:] if data[:1] == b"B" else json.loads(data[1:])


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


class Cache:
    """No file stays open between uses, so there is nothing to close, and Windows too can delete the folder."""

    def __init__(self, folder: Path, lock: Path) -> None:
        self.folder, self._lock = folder, lock
        self._opened: diskcache.Cache | None = None

    def get(self, key: str, default: Any = None) -> Any:
        with suppress(*_FAULTS), self._handle() as cache:
            return cache.get(key, default)
        return default

    def put(self, key: str, value: Any) -> None:
        with suppress(*_FAULTS), self._handle() as cache:
            cache.set(key, value)
            return
        try:
            with FileLock(self._lock):
                self._put_afresh(key, value)
        except (OSError, sqlite3.DatabaseError, diskcache.Timeout) as error:
            said = "The cache can't be written. Check the free disk space, then retry."
            raise GridwhyError(said, Code.WORKSPACE) from error

    def clear(self) -> None:
        """Delete every result and every upload."""
        with FileLock(self._lock):
            shutil.rmtree(self.folder, ignore_errors=True)
            self._opened = None

    def _handle(self) -> diskcache.Cache:
        if self._opened is None:
            with FileLock(self._lock):
                self._opened = _open(self.folder)
        return self._opened

    def _put_afresh(self, key: str, value: Any) -> None:
        """A cache that refuses what a new one beside it takes is damaged, and is emptied."""
        with suppress(*_FAULTS), _open(self.folder) as cache:
            cache.set(key, value)
            self._opened = cache
            return
        with tempfile.TemporaryDirectory(dir=self.folder) as beside, _open(Path(beside)) as trial:
            trial.set(key, value)
        for file in (*self.folder.glob("cache.db*"), *self.folder.glob("??/??/*.val")):
            file.unlink(missing_ok=True)
        with _open(self.folder) as self._opened:
            self._opened.set(key, value)


def _open(folder: Path) -> diskcache.Cache:
    folder.mkdir(mode=0o700, exist_ok=True)
    return diskcache.Cache(str(folder), disk=PlainDisk, **_SETTINGS)
