"""The catalogue of models: every version of each, and which one is in use."""

import sqlite3
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from gridwhy import limits
from gridwhy.errors import ConflictError, GridwhyError
from gridwhy.files import bundles
from gridwhy.files.text import read_bytes, storable
from gridwhy.workspace.store.database import Database, digest, now

# Named, not imported: a command loads only the engine that it needs.
_CLASSES = {
    "rules": "gridwhy.rules.model:RuleModel",
    "baseline": "gridwhy.grid.baseline:Baseline",
    "lines": "gridwhy.lines.model.fused:LineModel",
}


@dataclass(frozen=True)
class ModelVersion:
    id: int
    kind: str
    name: str
    version: int
    hash: str
    note: str
    simulated: bool
    created: str

    @property
    def title(self) -> str:
        return f"{self.name}, version {self.version}"


class Models:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._opened = lru_cache(maxsize=8)(self._open)

    def save(self, kind: str, name: str, model: Any, note: str = "", *, based_on: int | None = None) -> ModelVersion:
        """Add the next version under this name; saving the newest one again adds nothing.

        `based_on` is the id that an editor took to be the newest. If it no longer is, nothing is saved.
        """
        name, note, data = storable(" ".join(name.split())), storable(note.strip()), bundles.pack(kind, model)
        if not name:
            raise GridwhyError("The model needs a name. Give it one.")
        limits.TEXT.check(max(len(name), len(note)), "The name or note")
        with self._database.transaction() as connection:
            newest = next(iter(self.versions(kind, name)), None)
            if newest and newest.hash == digest(data) and note in ("", newest.note):
                return newest
            if newest and based_on is not None and newest.id != based_on:
                raise ConflictError(
                    f"Someone saved {newest.title} while you were editing. Your edits are still here: "
                    "save them under another name, or make them again on that version."
                )
            version = newest.version + 1 if newest else 1
            row = (kind, name, version, self._database.keep(data), note, bool(model.simulated), now())
            return self.get(connection.execute("INSERT INTO models VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid)

    def check_new_name(self, version: ModelVersion, name: str) -> None:
        """Refuse to save a version's successor under the name of another model."""
        name = " ".join(name.split())
        if name != version.name and self.versions(version.kind, name):
            raise GridwhyError(f"Another model is called {name!r}. Choose a new name.")

    def adopt(self, kind: str, name: str, model: Any, note: str = "") -> ModelVersion:
        """The stored version that equals this model, saving it if there is none."""
        with self._database.transaction():
            same = self._select("WHERE hash = ? ORDER BY id DESC", digest(bundles.pack(kind, model)))
            return same[0] if same else self.save(kind, name, model, note)

    def import_file(self, kind: str, path: Path) -> ModelVersion:
        model = bundles.unpack(read_bytes(path), kind, resolve_name(_CLASSES[kind]), path.name)
        return self.adopt(kind, path.stem, model, f"From {path.name}")

    def export(self, version: ModelVersion) -> bytes:
        return self._database.fetch(version.hash)

    def load(self, version: ModelVersion) -> Any:
        """The model itself. Recent ones stay in memory."""
        return self._opened(version)

    def get(self, model_id: int | None, kind: str | None = None) -> ModelVersion:
        found = self._select("WHERE id = ?", model_id)
        if not found or kind not in (None, found[0].kind):
            raise GridwhyError(f"This workspace has no such model ({model_id}). Choose one from the list.")
        return found[0]

    def newest(self, kind: str) -> list[ModelVersion]:
        """The latest version of each name, most recent first."""
        return self._select(
            "WHERE id IN (SELECT max(id) FROM models WHERE kind = ? GROUP BY name) ORDER BY id DESC", kind
        )

    def versions(self, kind: str, name: str | None = None) -> list[ModelVersion]:
        """Every version of one name, or of all, most recent first."""
        return self._select("WHERE kind = ? AND name = coalesce(?, name) ORDER BY id DESC", kind, name)

    def approve(self, role: str, version: ModelVersion) -> None:
        """Put a version in use for a role, such as "locator", "baseline" or "lines"."""
        with self._database.transaction() as connection:
            if self.in_use(role) != version:
                connection.execute("INSERT INTO approvals VALUES (NULL, ?, ?, ?)", (role, version.id, now()))

    def in_use(self, role: str) -> ModelVersion | None:
        found = self._select(
            "WHERE id = (SELECT model FROM approvals WHERE role = ? ORDER BY number DESC LIMIT 1)", role
        )
        return found[0] if found else None

    def all_in_use(self) -> list[ModelVersion]:
        """One for each role, the most recently approved first."""
        latest = self._database.rows("SELECT model, max(number) FROM approvals GROUP BY role ORDER BY 2 DESC")
        return [self.get(row["model"]) for row in latest]

    def _select(self, clause: str, *values: Any) -> list[ModelVersion]:
        return [_version(row) for row in self._database.rows(f"SELECT * FROM models {clause}", values)]

    def _open(self, version: ModelVersion) -> Any:
        return bundles.unpack(self.export(version), version.kind, resolve_name(_CLASSES[version.kind]), version.title)


def _version(row: sqlite3.Row) -> ModelVersion:
    return ModelVersion(**{**row, "simulated": bool(row["simulated"])})
