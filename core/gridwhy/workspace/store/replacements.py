"""Which records and runs have given way to a later version, since their file grew or was corrected."""

from gridwhy.errors import ConflictError
from gridwhy.workspace.store.database import Database

_RANK = "UPDATE records SET rank = ranked, grouped = 0 FROM ranks WHERE records.id = :id AND ranks.id = :id"


class Replacements:
    def __init__(self, database: Database) -> None:
        self._database = database

    def later(self, identity: str) -> str | None:
        """The latest version of an input that has been replaced."""
        return self._database.value("SELECT later FROM replacements WHERE input = ?", (identity,))

    def earlier(self, identity: str) -> list[str]:
        return [row[0] for row in self._database.rows("SELECT input FROM replacements WHERE later = ?", (identity,))]

    def add(self, old: str, new: str) -> None:
        """The new one may itself have been replaced before: a correction can be taken back."""
        with self._database.transaction() as connection:
            self.remove(new)
            connection.execute("UPDATE replacements SET later = ? WHERE later = ?", (new, old))
            connection.execute("INSERT OR REPLACE INTO replacements VALUES (?, ?)", (old, new))
            connection.executemany(_RANK, [{"id": old}, {"id": new}])

    def remove(self, identity: str) -> None:
        """It stands on its own again."""
        for (later,) in self._database.rows("DELETE FROM replacements WHERE input = ? RETURNING later", (identity,)):
            self._database.rows(_RANK, {"id": later})

    def check_current(self, identity: str) -> None:
        """What is said of a replaced version would be seen by no one."""
        if self.later(identity):
            raise ConflictError(
                "Its file has grown or was corrected, and a later version has taken its place. Nothing is saved. "
                "Reload the page, and open the later version."
            )
