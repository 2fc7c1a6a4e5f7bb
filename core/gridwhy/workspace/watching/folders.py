"""Which folders are watched. One that no longer is keeps its history, so that nothing in it is read twice."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.files.text import storable
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.store import trail


@dataclass(frozen=True)
class Folder:
    id: int
    path: Path
    kept: bool  # until someone says otherwise; else only while the server that was started with it runs
    given: bool
    added: float
    listed: bool  # whether all that it held when it was added has been seen
    trouble: str  # why it can't be looked into


class Folders:
    def __init__(self, workspace: Workspace) -> None:
        self._database, self._own = workspace.database, workspace.path

    def watched(self) -> list[Folder]:
        rows = self._database.rows("SELECT * FROM watched_folders WHERE kept OR given ORDER BY id")
        return [Folder(number, Path(path), *rest) for number, path, *rest in rows]

    def get(self, folder_id: int) -> Folder:
        for folder in self.watched():
            if folder.id == folder_id:
                return folder
        raise GridwhyError("That folder is no longer watched.")

    def add(self, typed: str) -> Path:
        limits.TEXT.check(len(typed), "The folder's path")
        path = Path(typed.strip().strip('"'))  # as Windows copies a path
        if not path.is_absolute():
            raise GridwhyError("Give the folder's whole path on the server, such as /mnt/records or D:\\Records.")
        try:
            next(path.iterdir(), None)
        except (OSError, ValueError) as error:
            why = getattr(error, "strerror", error)
            raise GridwhyError(f"{path}: the server can't list this folder ({why}). Check the path.") from None
        with self._database.transaction():
            anew = "UPDATE watched_folders SET added = ?, listed = 0 WHERE path = ? AND NOT (kept OR given)"
            self._database.rows(anew, (time.time(), storable(str(path.resolve()))))  # what came meanwhile is no news
            path = self._watch(path, "kept")
            trail.note(self._database, "Watched a folder", str(path))
        return path

    @contextmanager
    def given(self, paths: Sequence[Path]) -> Iterator[None]:
        """While a server runs. They take the place of earlier servers', unless one of those still runs.

        A share may be away for now.
        """
        locks = self._own / "locks"
        with FileLock(locks / "starting.lock"):
            alone = not [lock for lock in locks.glob("server-*.lock") if _is_held(lock)]
            running = FileLock(locks / f"server-{secrets.token_hex(8)}.lock").acquire()
        with running:
            if paths or any(folder.given for folder in self.watched()):
                self._give(paths, alone)
            yield

    def _give(self, paths: Sequence[Path], alone: bool) -> None:
        with self._database.transaction():
            self._database.rows("UPDATE watched_folders SET given = 0 WHERE ?", (alone,))
            for path in paths:
                if path.is_file():
                    raise GridwhyError(f"{path}: this is a file. Give the folder that records arrive in.")
                self._watch(path.expanduser(), "given")

    def remove(self, folder_id: int) -> None:
        with self._database.transaction():
            trail.note(self._database, "Stopped watching a folder", str(self.get(folder_id).path))
            self._database.rows("UPDATE watched_folders SET kept = 0, given = 0 WHERE id = ?", (folder_id,))

    def note(self, folder_id: int, **columns: object) -> None:
        changes = ", ".join(f"{name} = ?" for name in columns)
        with self._database.transaction():
            self._database.rows(f"UPDATE watched_folders SET {changes} WHERE id = ?", (*columns.values(), folder_id))

    def _watch(self, path: Path, how: str) -> Path:
        path = path.resolve()
        if storable(str(path)) != str(path):
            raise GridwhyError(f"{storable(str(path))}: its name is not in UTF-8. Rename the folder.")
        if path.is_relative_to(self._own):
            raise GridwhyError(f"{path}: this is the workspace's own. Choose the folder that records arrive in.")
        for other in (folder.path for folder in self.watched() if folder.path != path):
            if path.is_relative_to(other) or other.is_relative_to(path):
                raise GridwhyError(f"{path}: it overlaps {other}, which is watched with its subfolders. Keep one.")
        self._database.rows(
            f"INSERT INTO watched_folders (path, {how}, added) VALUES (?, 1, ?) ON CONFLICT DO UPDATE SET {how} = 1",
            (str(path), time.time()),
        )
        return path


def _is_held(lock: Path) -> bool:
    """One that its server has left behind is cleared away."""
    try:
        FileLock(lock).acquire(blocking=False).lock.release()
    except Timeout:
        return True
    with suppress(OSError):
        lock.unlink()
    return False
