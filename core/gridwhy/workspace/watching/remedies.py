"""A failure ends by itself once someone has put its cause right."""

from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.cache import cache_key
from gridwhy.workspace.watching.folders import Folder
from gridwhy.workspace.watching.ledger import Ledger

_READ_WITH = "watched folder "  # what its tables were read with is remembered under this


class Remedies:
    def __init__(self, workspace: Workspace, folder: Folder) -> None:
        self._workspace, self._ledger = workspace, Ledger(workspace.database, folder)
        self._key = f"{_READ_WITH}{folder.id}"
        self._change: int | None = -1  # the inbox's latest, when the failures were last gone through

    def apply(self) -> None:
        database, remembered = self._workspace.database, self._workspace.remembered
        if (change := database.value("SELECT max(number) FROM changes")) != self._change:
            for file in self._ledger.dealt_with():
                self._ledger.end(file, "read", "Someone has dealt with its record.")
            self._change = change
        if (knowing := self._knowing()) != remembered.get(self._key):
            with database.transaction():
                self._ledger.retry_tables()
                remembered.put(self._key, knowing)

    def _knowing(self) -> str:
        """Changes with each layout, column and baseline that someone settles."""
        said = self._workspace.remembered.all("")
        answers = sorted(item for item in said.items() if not item[0].startswith((_READ_WITH, "demo ")))
        return cache_key(answers, repr(self._workspace.models.in_use("baseline")))
