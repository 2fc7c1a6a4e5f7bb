"""The workspace: one private folder with everything that a user or a team keeps."""

import os
from pathlib import Path

import platformdirs
from filelock import FileLock

from gridwhy.errors import GridwhyError
from gridwhy.workspace.jobs.cache import Cache
from gridwhy.workspace.jobs.queue import Jobs
from gridwhy.workspace.store.database import Database
from gridwhy.workspace.store.decisions import Decisions
from gridwhy.workspace.store.models import Models
from gridwhy.workspace.uploads import Uploads


class Workspace:
    def __init__(self, path: Path | str | None = None) -> None:
        """Open the given folder, else `GRIDWHY_WORKSPACE`, else the per-user data folder; make it if need be."""
        chosen = path or os.environ.get("GRIDWHY_WORKSPACE") or platformdirs.user_data_dir("gridwhy", appauthor=False)
        self.path = Path(chosen).expanduser().resolve()
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            # The folder may have been there, open to others: what goes into it is private either way.
            for private in ("locks", "cache"):
                (self.path / private).mkdir(mode=0o700, exist_ok=True)
            with FileLock(self.path / "locks" / "opening.lock"):
                file = self.path / "workspace.db"
                if not file.exists():
                    file.touch(mode=0o600)
                self.database = Database(file)
        except OSError as error:
            raise GridwhyError(f"{self.path}: can't hold a workspace ({error.strerror}). Choose another.") from error
        self.models = Models(self.database)
        self.decisions = Decisions(self.database, self.models)
        self.cache = Cache(self.path / "cache", self.path / "locks" / "cache.lock")
        self.uploads = Uploads(self.path / "cache" / "uploads")
        self.jobs = Jobs(self, self.cache, self.path / "locks")
