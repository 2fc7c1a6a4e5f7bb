"""The catalogue of models: every version of each, and which one is in use."""

import json
import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from gridwhy import limits
from gridwhy.errors import ConflictError, GridwhyError
from gridwhy.files import bundles
from gridwhy.files.text import read_bytes, storable
from gridwhy.workspace.store import trail
from gridwhy.workspace.store.database import Database, digest, now, stored_json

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
    fingerprint: str  # of its content, whichever format it is stored in

    @property
    def title(self) -> str:
        return f"{self.name}, version {self.version}"


class Models:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._opened = lru_cache(maxsize=32)(self._open)
        self.judges = lru_cache(maxsize=256)(self._judges)

    def save(self, kind: str, name: str, model: Any, note: str = "", *, based_on: int | None = None) -> ModelVersion:
        """Add the next version under this name; saving the newest one again adds nothing.

        `based_on` is the id that an editor took to be the newest. If it no longer is, nothing is saved. Without it, a
        model that reads other inputs than its namesake is no version of that one, and gets a name of its own.
        """
        name, note, fingerprint = _tidy(name), storable(note.strip()), bundles.fingerprint(model)
        if not name:
            raise GridwhyError("The model needs a name. Give it one.")
        limits.TEXT.check(max(len(name), len(note)), "The name or note")
        with self._database.transaction() as connection:
            if based_on is None:
                name = self._first_name(kind, name, lambda other: _subject(self.load(other)) == _subject(model))
            newest = next(iter(self.versions(kind, name)), None)
            if newest and newest.fingerprint == fingerprint and note in ("", newest.note):
                return newest
            if newest and based_on is not None and newest.id != based_on:
                raise ConflictError(
                    f"Someone saved {newest.title} while you were editing. Your edits are still here: "
                    "save them under another name, or make them again on that version."
                )
            version, data = newest.version + 1 if newest else 1, bundles.pack(kind, model)
            self._database.keep({digest(data): data})
            row = (kind, name, version, digest(data), note, bool(model.simulated), now(), fingerprint)
            added = connection.execute("INSERT INTO models VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            saved = self.get(added.lastrowid)
            trail.note(self._database, trail.SAVED, saved.title, note, about=f"model {saved.id}")
            return saved

    def start(self, kind: str, name: str, model: Any, note: str = "") -> ModelVersion:
        """Add a model that is no version of another, whatever its name. The same one twice is added once."""
        with self._database.transaction():
            fingerprint = bundles.fingerprint(model)
            name = self._first_name(kind, _tidy(name), lambda other: other.fingerprint == fingerprint)
            return self.save(kind, name, model, note)

    def _first_name(self, kind: str, name: str, fits: Callable[[ModelVersion], bool]) -> str:
        """The first of "name", "name (2)" and so on that is free, or whose newest version fits."""
        names = (f"{name} ({number})" if number > 1 else name for number in count(1))
        return next(one for one in names if all(map(fits, self.versions(kind, one)[:1])))

    def check_new_name(self, version: ModelVersion, name: str) -> None:
        """Refuse to save a version's successor under the name of another model."""
        name = _tidy(name)
        if name != version.name and self.versions(version.kind, name):
            raise GridwhyError(f"Another model is called {name!r}. Choose a new name.")

    def adopt(self, kind: str, name: str, model: Any, note: str = "") -> ModelVersion:
        """The stored version that equals this model, saving it if there is none."""
        with self._database.transaction():
            return self.equal(kind, model) or self.save(kind, name, model, note)

    def equal(self, kind: str, model: Any) -> ModelVersion | None:
        same = self._select("WHERE kind = ? AND fingerprint = ? ORDER BY id DESC", kind, bundles.fingerprint(model))
        return same[0] if same else None

    def import_file(self, kind: str, path: Path) -> ModelVersion:
        model = open_model(kind, read_bytes(path), path.name)
        return self.adopt(kind, path.stem, model, f"From {path.name}")

    def export(self, version: ModelVersion) -> bytes:
        return self._database.fetch(version.hash)

    def load(self, version: ModelVersion) -> Any:
        """The model itself. Recent ones stay in memory."""
        return self._opened(version)

    def load_all(self, versions: Mapping[str, ModelVersion]) -> dict[str, Any]:
        return {role: self.load(version) for role, version in versions.items()}

    def judges_id(self, versions: Mapping[str, ModelVersion]) -> int:
        """The number under which decisions name this set of versions; `judges` gives the set back."""
        listed = json.dumps({role: version.id for role, version in versions.items()}, sort_keys=True)
        with self._database.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO judges VALUES (NULL, ?)", (listed,))
            return self._database.value("SELECT id FROM judges WHERE versions = ?", (listed,))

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
                if not role.startswith("demo "):
                    trail.note(
                        self._database, trail.PUT_IN_USE, version.title, f"As {role}", about=f"model {version.id}"
                    )

    def in_use(self, role: str, name: str | None = None) -> ModelVersion | None:
        """With a name, the version of that name which was last in use."""
        found = self._select(
            "WHERE id = (SELECT model FROM approvals JOIN models ON id = model"
            " WHERE role = ? AND name = coalesce(?, name) ORDER BY number DESC LIMIT 1)",
            *(role, name),
        )
        return found[0] if found else None

    def all_in_use(self, kind: str) -> list[ModelVersion]:
        """One for each role, the most recently approved first. A role such as "demo lines" only marks an original."""
        query = "SELECT model, max(number) FROM approvals WHERE role NOT LIKE 'demo %' GROUP BY role ORDER BY 2 DESC"
        versions = (self.get(row["model"]) for row in self._database.rows(query))
        return [version for version in versions if version.kind == kind]

    def _judges(self, number: int) -> dict[str, ModelVersion]:
        listed = stored_json(self._database.value("SELECT versions FROM judges WHERE id = ?", (number,)))
        return {role: self.get(model_id) for role, model_id in listed.items()}

    def _select(self, clause: str, *values: Any) -> list[ModelVersion]:
        return [_version(row) for row in self._database.rows(f"SELECT * FROM models {clause}", values)]

    def _open(self, version: ModelVersion) -> Any:
        return open_model(version.kind, self.export(version), version.title)


def open_model(kind: str, data: bytes, name: str = "the model") -> Any:
    return bundles.unpack(data, kind, resolve_name(_CLASSES[kind]), name)


def _version(row: sqlite3.Row) -> ModelVersion:
    return ModelVersion(**{**row, "simulated": bool(row["simulated"])})


def _tidy(name: str) -> str:
    return storable(" ".join(name.split()))


def _subject(model: Any) -> object:
    """What the versions of one model have in common, if it says."""
    return getattr(model, "subject", None)
