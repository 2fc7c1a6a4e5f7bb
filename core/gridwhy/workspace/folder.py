"""The workspace: one private folder with everything that a user or a team keeps."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
from filelock import FileLock

from gridwhy.errors import Code, GridwhyError
from gridwhy.workspace.jobs.cache import Cache
from gridwhy.workspace.jobs.queue import Jobs
from gridwhy.workspace.store import backups, trail
from gridwhy.workspace.store.accounts import Accounts
from gridwhy.workspace.store.decisions import Decisions
from gridwhy.workspace.store.labels import Labels
from gridwhy.workspace.store.log import Log
from gridwhy.workspace.store.models import Models
from gridwhy.workspace.store.remembered import Remembered
from gridwhy.workspace.store.replacements import Replacements
from gridwhy.workspace.store.reviews import Reviews
from gridwhy.workspace.store.tokens import Tokens
from gridwhy.workspace.store.trail import Trail
from gridwhy.workspace.uploads import Uploads

DATABASE = "workspace.db"
STARTER = Path(__file__).with_name("starter.db.xz")


class Workspace:
    def __init__(self, path: Path | str | None = None, *, with_demo: bool = False) -> None:
        """Open the given folder, else `GRIDWHY_WORKSPACE`, else the per-user data folder; make it if need be.

        A new one is empty, or has the ready-made part of the demo.
        """
        with _opening(path) as self.path:
            self.database = backups.open_database(self.path / DATABASE, STARTER if with_demo else None)
        self.models = Models(self.database)
        self.decisions = Decisions(self.database, self.models)
        self.labels = Labels(self.database)
        self.reviews = Reviews(self.database, self.labels)
        self.replacements = Replacements(self.database)
        self.remembered = Remembered(self.database)
        self.log = Log(self.database, self.models)
        self.trail = Trail(self.database)
        self.accounts = Accounts(self.database)
        self.tokens = Tokens(self.database)
        self.cache = Cache(self.path / "cache", self.path / "locks" / "cache.lock")
        self.uploads = Uploads(self.path / "cache" / "uploads")
        self.jobs = Jobs(self, self.database, self.cache, self.path / "locks")

    def close(self) -> None:
        """Leave the database whole in its one file."""
        self.database.close()

    @staticmethod
    def back_up(out: Path, path: Path | str | None = None) -> None:
        """As it is, in whichever format. A mistyped folder is not made into an empty workspace to copy."""
        file = _folder(path) / DATABASE
        if not file.is_file():
            raise GridwhyError(f"{file.parent}: there is no workspace here. Check the folder.", Code.WORKSPACE)
        if out.resolve().name.partition("-")[0] == DATABASE and out.resolve().with_name(DATABASE).exists():
            raise GridwhyError(
                f"{out}: this is a workspace's own file. Give the copy another name, or restore it there."
            )
        backups.format_of(file := to_read(path) / DATABASE)
        backups.back_up(file, out)

    @classmethod
    def restore(cls, backup: Path, path: Path | str | None = None) -> Path | None:
        """Put a backup in a workspace's place, however damaged that is. Returns where what was there is kept."""
        with _opening(path) as folder:
            kept = backups.restore(backup, folder / DATABASE)
        restored = cls(folder)
        restored.jobs.forget()  # their results name models and decisions of the other database
        restored.accounts.end_all_sessions()  # some of them have been signed out of since
        trail.note(restored.database, "Restored a backup", backup.name)
        restored.close()
        return kept


def to_read(path: Path | str | None = None) -> Path:
    """The folder to open for work that stores nothing: a passing copy, where the workspace can't be written."""
    folder = _folder(path)
    nearest = next(place for place in (folder, *folder.parents) if os.access(place, os.F_OK))
    places = [place for place in (nearest, folder / DATABASE) if os.access(place, os.F_OK)]
    if all(os.access(place, os.W_OK) for place in places):
        return folder
    copy = Path(tempfile.mkdtemp(prefix="gridwhy-"))
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    for name in (DATABASE, f"{DATABASE}-wal"):
        with suppress(FileNotFoundError):
            shutil.copyfile(folder / name, copy / name)
    return copy


def _folder(path: Path | str | None) -> Path:
    chosen = path or os.environ.get("GRIDWHY_WORKSPACE") or platformdirs.user_data_dir("gridwhy", appauthor=False)
    return Path(chosen).expanduser().resolve()


@contextmanager
def _opening(path: Path | str | None) -> Iterator[Path]:
    """The folder, which no one else opens meanwhile."""
    folder = _folder(path)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The folder may have been there, open to others: what goes into it is private either way.
        for private in ("locks", "cache"):
            (folder / private).mkdir(mode=0o700, exist_ok=True)
        with FileLock(folder / "locks" / "opening.lock"):
            yield folder
    except OSError as error:
        raise GridwhyError(f"{folder}: can't hold a workspace ({error.strerror}). Choose another.") from error
