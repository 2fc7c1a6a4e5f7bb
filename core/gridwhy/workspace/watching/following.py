"""Follows one folder: looks at it, and reads what is due."""

import logging
import threading
import time

from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.watching.folders import Folder, Folders
from gridwhy.workspace.watching.ledger import Ledger
from gridwhy.workspace.watching.reading import Reader, read_large
from gridwhy.workspace.watching.remedies import Remedies
from gridwhy.workspace.watching.scanning import Scanner

_NOTED_AT_ONCE = 1_000  # files in one transaction
_LONGEST_IN_A_JOB = 1800.0  # s that a job may read without storing anything
_log = logging.getLogger("gridwhy")


class Follower:
    def __init__(self, workspace: Workspace, folder: Folder) -> None:
        self._workspace, self.folder = workspace, folder
        self._ledger, self._reader = Ledger(workspace.database, folder), Reader(workspace, folder)
        self._remedies = Remedies(workspace, folder)
        self._scanner: Scanner | None = None
        self._listed, self._trouble = folder.listed, folder.trouble
        self.stopping = threading.Event()
        self.looking_since: float | None = None  # these two by time.monotonic, for whoever checks that it is not stuck
        self.reading_since: float | None = None

    def step(self) -> bool:
        """Returns whether there is more to do at once."""
        try:
            if not self._look():
                return False
            self._remedies.apply()
            self._hand_over_large()
            self.reading_since = time.monotonic()
            return bool(self._reader.read_next()) or not (self._scanner and self._scanner.has_seen_all)
        except Exception:
            self._scanner = None  # what it saw may not have been saved
            raise
        finally:
            self.looking_since = self.reading_since = None

    def say(self, trouble: str) -> None:
        """Why the folder can't be looked into; nothing, once it can."""
        if trouble != self._trouble:
            Folders(self._workspace).note(self.folder.id, trouble=trouble)
            self._trouble = trouble
            _log.log(logging.WARNING if trouble else logging.INFO, "%s: %s", self.folder.path, trouble or "It is back.")

    def _look(self) -> bool:
        self.looking_since = time.monotonic()
        scanner = self._scanner = self._scanner or Scanner(
            self.folder.path, self._ledger.stamps(), self._workspace.path
        )
        try:
            sightings = scanner.look(self._ledger.unfinished())
        except OSError as error:
            self.say(f"It can't be listed ({error.strerror}). Its files will be read when it is back.")
            return False
        finally:
            self.looking_since = None
        for start in range(0, len(sightings), _NOTED_AT_ONCE):
            self._ledger.note(sightings[start : start + _NOTED_AT_ONCE], self._listed)
        if scanner.has_seen_all and not self._listed:
            Folders(self._workspace).note(self.folder.id, listed=True)
            self._listed = True
        unlisted = [f"Its subfolder {name!r} can't be listed ({why})." for name, why in scanner.unlisted.items()]
        emptied = "It is empty, though it has held files. If it is a share, check that it is mounted."
        self.say(emptied if scanner.emptied else min(unlisted, default=""))
        return True

    def _hand_over_large(self) -> None:
        if self._ledger.is_due(in_a_job=True):
            jobs, work = self._workspace.jobs, read_large.given()
            job = jobs.state(work.key)
            if not job.active:
                jobs.submit(work, again=True)
            elif min(self._ledger.longest_reading(in_a_job=True), time.time() - job.asked) > _LONGEST_IN_A_JOB:
                jobs.cancel(work.key)
