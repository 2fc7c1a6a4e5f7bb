"""Where a reader stands. Saves are numbered in the order that they happen, so no clock decides what is new."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from gridwhy.errors import ConflictError, GridwhyError
from gridwhy.workspace.answers import Answer
from gridwhy.workspace.store.database import Database

_BOOKMARK = r"b([0-9]{1,15})-([0-9]{1,15})"
_CURSOR = re.compile(rf"{_BOOKMARK}_(-?[0-9]{{1,20}}(?:\.[0-9]+)?(?:e-[0-9]+)?)?_([0-9a-f]{{1,40}})?")


@dataclass(frozen=True)
class Bookmark:
    """The workspace at one instant: the numbers of its last change and of its last occurrence."""

    change: int = 0
    occurrence: int = 0

    def __str__(self) -> str:
        return f"b{self.change}-{self.occurrence}"

    @classmethod
    def now(cls, database: Database) -> Self:
        return cls(*(database.value(f"SELECT max(number) FROM {table}") or 0 for table in ("changes", "occurrences")))

    @classmethod
    def read(cls, database: Database, text: str) -> Self:
        """One that was handed out; or the one just before a time, which is in UTC unless it says otherwise."""
        if found := re.fullmatch(_BOOKMARK, text):
            return cls(*map(int, found.groups())).checked(database)
        try:
            time = datetime.fromisoformat(re.sub(r"(?<=:\d\d)(\.\d+)? ", "+", text))  # an address turns + into a space
            stamp = time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat()[:19]
        except (ValueError, OverflowError):
            raise GridwhyError(
                f"Since: {text[:40]!r} is no bookmark and no time. Give an answer's bookmark, or 2026-03-16T14:00:00Z."
            ) from None
        first = "SELECT number - 1 FROM {} WHERE created >= ? ORDER BY number LIMIT 1"
        latest = cls.now(database)
        change, occurrence = (database.value(first.format(table), (stamp,)) for table in ("changes", "occurrences"))
        return cls(latest.change if change is None else change, latest.occurrence if occurrence is None else occurrence)

    def checked(self, database: Database) -> Self:
        latest = self.now(database)
        if self.change > latest.change or self.occurrence > latest.occurrence:
            raise ConflictError(
                "That bookmark is another workspace's, or from before a restore. List everything again."
            )
        return self


@dataclass(frozen=True)
class Cursor:
    """The place after an item, in the list as it stood at its first page."""

    began: Bookmark
    rank: float | None  # what the list is ordered by
    id: str = ""  # and then this

    def __str__(self) -> str:
        return f"{self.began}_{'' if self.rank is None else self.rank}_{self.id}"

    @classmethod
    def read(cls, database: Database, text: str) -> Self:
        if not (found := _CURSOR.fullmatch(text)):
            raise GridwhyError(
                f"Cursor: {text[:40]!r} is not one of ours. Use the next page's address as it was given."
            )
        began = Bookmark(int(found[1]), int(found[2])).checked(database)
        return cls(began, float(found[3]) if found[3] else None, found[4] or "")


@dataclass(frozen=True)
class Page:
    items: list[Answer]
    next: Cursor | None
    bookmark: Bookmark  # whatever is saved after the list's first page comes after this
    removed: list[Answer]  # what has left the list since the reader's bookmark; all on the first page
