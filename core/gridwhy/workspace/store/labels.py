"""What a record really is, and which event it is of. All that is said is kept, and the latest stands.

A labels file speaks only where no person has.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from gridwhy import limits
from gridwhy.files.cells import class_key
from gridwhy.files.text import storable
from gridwhy.words import counted
from gridwhy.workspace.people import actor
from gridwhy.workspace.store import trail
from gridwhy.workspace.store.database import Database, now

Field: TypeAlias = Literal["label", "event"]
Source: TypeAlias = Literal["file", "person", "review", "earlier"]  # format 1 did not keep who gave a label

_CALLED = {"label": "label", "event": "training group"}

DISPUTED = (
    "SELECT input FROM (SELECT input, source, value, max(number) FROM labels WHERE field = 'label' GROUP BY input)"
    " WHERE source = 'earlier' AND value != '' AND input IN (SELECT input FROM labels WHERE source = 'review')"
)
"""The inputs whose label differs from their review, and may have been set by a person or put back by a file."""


def standing(field: Field, identity: str) -> str:
    """The SQL for what stands of the input whose identity is in that column."""
    return (
        f"coalesce((SELECT value FROM labels WHERE input = {identity} AND field = '{field}'"
        " ORDER BY number DESC LIMIT 1), '')"
    )


@dataclass(frozen=True)
class Label:
    number: int
    value: str  # empty where it was taken off
    source: Source
    origin: str  # the labels file, or the person
    created: str

    @property
    def whose(self) -> str:
        return {
            "file": f"from {self.origin or 'a file'}",
            "person": f"set by {self.origin or 'hand'}",
            "earlier": "kept from before the upgrade",
            "review": f"reviewed by {self.origin}",
        }[self.source]


class Labels:
    def __init__(self, database: Database) -> None:
        self._database = database

    def history(self, identity: str, field: Field = "label") -> list[Label]:
        """Oldest first."""
        query = (
            "SELECT number, value, source, origin, created FROM labels WHERE input = ? AND field = ? ORDER BY number"
        )
        return [Label(*row) for row in self._database.rows(query, (identity, field))]

    def get(self, identity: str, field: Field = "label") -> Label | None:
        return next(reversed(self.history(identity, field)), None)

    def values(self, field: Field = "label") -> list[str]:
        """Those that stand on some record, the commonest first. The demo's are not the user's."""
        query = (
            "SELECT value FROM (SELECT value, max(number) FROM labels WHERE field = ?"
            " AND input NOT IN (SELECT id FROM records WHERE demo) GROUP BY input)"
            " WHERE value != '' GROUP BY 1 ORDER BY count(*) DESC, 1"
        )
        return [row[0] for row in self._database.rows(query, (field,))]

    def say(
        self, field: Field, said: Iterable[tuple[str, str]], source: Source, origin: str = "", overrule: bool = False
    ) -> dict[str, Label]:
        """Give inputs a value each, in the spelling that is already in use. Returns what stood against a file.

        With `overrule`, a file replaces what was set by hand, though never a review.
        """
        withstood, changed = {}, 0
        origin = actor().signed if source == "person" and actor().signed_in else origin
        with self._database.transaction() as connection:
            spellings = {class_key(value): value for value in reversed(self.values(field))}
            for identity, typed in said:
                value = storable(" ".join(typed.split()))
                (limits.LABEL if field == "label" else limits.TEXT).check(len(value), f"The {field}")
                value, before = spellings.setdefault(class_key(value), value), self.get(identity, field)
                same = class_key(before.value if before else "") == class_key(value)
                if same and (source == "file" or before is None or before.source in (source, "review")):
                    continue
                if source == "file" and before and before.source not in ("file", *["person", "earlier"] * overrule):
                    withstood[identity] = before
                    continue
                row = (identity, field, value, source, storable(origin), now())
                connection.execute("INSERT INTO labels VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
                changed += 1
                if source == "person":
                    self._note(field, identity, value, before.value if before else "")
            if changed and source == "file":
                trail.note(self._database, f"Took {_CALLED[field]}s from a file", origin, counted(changed, "record"))
        return withstood

    def carry(self, field: Field, old: str, new: str) -> None:
        """All that was said of a record, to a later version of it."""
        said = "field, value, source, origin, created"
        self._database.rows(
            f"INSERT INTO labels SELECT NULL, :new, {said} FROM labels WHERE input = :old AND field = :field"
            f" AND ({said}) NOT IN (SELECT {said} FROM labels WHERE input = :new) ORDER BY number",
            {"field": field, "old": old, "new": new},
        )

    def _note(self, field: Field, identity: str, value: str, before: str) -> None:
        now_is, was = (f"“{text}”" if text else "none" for text in (value, before))
        what, path = f"Set a record's {_CALLED[field]}", trail.record_path(self._database, identity)
        trail.note(self._database, what, path, f"Now {now_is}; it was {was}", about=f"record {identity}")
