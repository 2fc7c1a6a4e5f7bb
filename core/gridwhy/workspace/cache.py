"""Results that can be made again. The folder may be deleted at any time, and nothing in it is ever unpickled."""

import json
import sqlite3
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import MODE_BINARY, MODE_RAW, UNKNOWN

from gridwhy import __version__
from gridwhy.errors import GridwhyError
from gridwhy.workspace.database import digest


def cache_key(*parts: Any) -> str:
    """A key for a result that depends on these JSON values and on the engine's version."""
    return digest(json.dumps([__version__, *parts], sort_keys=True).encode())[:24]


class PlainDisk(diskcache.Disk):
    """Stores text keys, and values that are bytes or JSON."""

    def put(self, key: Any) -> tuple[str, bool]:
        return str(key), True

    def get(self, key: str, raw: bool) -> str:
        return key

    def store(self, value: Any, read: bool, key: Any = UNKNOWN) -> Any:
        data = b"B" + value if isinstance(value, bytes) else b"J" + json.dumps(value, default=_listed).encode()
        return super().store(data, False, key)

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        if mode not in (MODE_RAW, MODE_BINARY):
            raise OSError("not a value that gridwhy stored")  # diskcache reads this as a miss
        data = super().fetch(mode, filename, value, False)
        return data[1:] if data[:1] == b"B" else json.loads(data[1:])


def _listed(value: Any) -> Any:
    return value.tolist()


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._opened: tuple[int, diskcache.Cache] | None = None

    @property
    def handle(self) -> diskcache.Cache:
        """The open cache; a new one if the folder has been deleted since."""
        index = self.folder / "cache.db"
        if self._opened is None or not index.exists() or index.stat().st_ino != self._opened[0]:
            handle = diskcache.Cache(str(self.folder), disk=PlainDisk)
            self._opened = (index.stat().st_ino, handle)
        return self._opened[1]

    def get(self, key: str) -> Any:
        """None for a miss."""
        try:
            return self.handle.get(key)
        except (OSError, ValueError, sqlite3.DatabaseError):
            return None

    def put(self, key: str, value: Any) -> None:
        try:
            self.handle.set(key, value, retry=True)
        except (OSError, sqlite3.DatabaseError) as error:
            raise GridwhyError(
                f"The cache can't be written: {error}. Free some disk space, or delete the workspace's cache folder."
            ) from error
