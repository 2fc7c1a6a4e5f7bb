"""The audit trail: who changed what, and when. Each entry is written in the transaction of its change."""

from collections.abc import Iterator
from dataclasses import dataclass

from gridwhy.files.text import storable
from gridwhy.workspace.people import Known, actor, signed
from gridwhy.workspace.store.database import Database, now
from gridwhy.workspace.store.searching import searchable, words

SAVED, PUT_IN_USE = "Saved a model", "Put a model in use"
_FIELDS = "created, person, known, what, subject, detail, about"


@dataclass(frozen=True)
class Change:
    created: str
    person: str
    known: Known
    what: str
    subject: str
    detail: str
    about: str  # "model 3", "record ID" or "decision ID", where it has a page

    @property
    def by(self) -> str:
        return signed(self.person, self.known)


def note(database: Database, what: str, subject: str, detail: str = "", *, about: str = "", typed: str = "") -> None:
    """Of the acting person. A name that was `typed` stands in only for one who has none."""
    person = actor()
    name, subject, detail = map(storable, (person.name or typed, subject, detail))
    row = (now(), name, person.known, what, subject, detail, about)
    with database.transaction(person.role) as connection:
        search = searchable(row[0], signed(name, person.known), what, subject, detail)
        connection.execute(f"INSERT INTO trail ({_FIELDS}, search) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*row, search))


def record_path(database: Database, record_id: str) -> str:
    """How an entry names a record."""
    return database.value("SELECT path FROM records WHERE id = ?", (record_id,)) or record_id


class Trail:
    def __init__(self, database: Database) -> None:
        self._database = database

    def about(self, thing: str) -> list[Change]:
        """Oldest first."""
        return list(self._select("about = ? ORDER BY number", [thing]))

    def count(self, find: str = "") -> int:
        return self._database.value(f"SELECT count(*) FROM trail WHERE {_holding(find)}", words(find))

    def search(self, find: str = "", start: int = 0, most: int = -1) -> Iterator[Change]:
        """Those with all these words, the newest first."""
        return self._select(f"{_holding(find)} ORDER BY number DESC LIMIT ? OFFSET ?", [*words(find), most, start])

    def _select(self, where: str, values: list[str | int]) -> Iterator[Change]:
        for row in self._database.each(f"SELECT {_FIELDS} FROM trail WHERE {where}", values):
            yield Change(**{**row, "known": Known(row["known"])})


def _holding(find: str) -> str:
    return " AND ".join(["true", *["instr(search, ?)"] * len(words(find))])
