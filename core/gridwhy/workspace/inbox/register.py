"""The workspace's line register. Every change is kept, and the latest row for each line stands."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from gridwhy.analysis.register import Line, Register, lines_in
from gridwhy.errors import ConflictError, GridwhyError
from gridwhy.files.cells import fold
from gridwhy.files.tables import parse_table
from gridwhy.files.text import TABLE_SUFFIXES
from gridwhy.records.finding import Found
from gridwhy.records.recording import Recording
from gridwhy.workspace.inbox.summary import Summary
from gridwhy.workspace.store import trail
from gridwhy.workspace.store.database import Database, now, stored_json

_ANYWHERE = "/"  # as a register's folder: its paths are whole, so a record on this machine is matched by its own


@dataclass(frozen=True)
class Row:
    number: int
    line: Line
    record: str  # the record that a row for one file has met; it then applies to no other of that name
    created: str


@dataclass(frozen=True)
class LineData:
    """The register as an import needs it, on whichever machine."""

    rows: tuple[Row, ...] = ()

    def for_record(self, recording: Recording, identity: str, path: str) -> Register:
        """Only the rows that may apply, so that a change to another station's changes no decision here."""
        if chosen := self._unmet.for_record(path).chosen or self._met.get(identity):
            return Register(chosen=replace(chosen, file=Path(chosen.file).name))
        return Register(tuple(self._by_station.get(fold(recording.station), ())))

    def met_by(self, path: str) -> int | None:
        """The number of the row that waits for the file at this path."""
        line = self._unmet.for_record(path).chosen
        return next((row.number for row in self.rows if row.line is line), None) if line else None

    @cached_property
    def _unmet(self) -> Register:
        return Register(tuple(row.line for row in self.rows if row.line.file and not row.record), _ANYWHERE)

    @cached_property
    def _met(self) -> Mapping[str, Line]:
        return {row.record: row.line for row in sorted(self.rows, key=lambda row: row.number) if row.record}

    @cached_property
    def _by_station(self) -> Mapping[str, list[Line]]:
        stations = defaultdict(list)
        for row in self.rows:
            if not row.line.file:
                stations[row.line.key[0]].append(row.line)
        return stations


class Lines:
    def __init__(self, database: Database, demo: bool = False) -> None:
        self._database, self._demo = database, demo

    def rows(self) -> list[Row]:
        rows = self._database.rows(
            "SELECT number, line, record, created FROM lines WHERE line != ''"
            " AND number IN (SELECT max(number) FROM lines WHERE demo = ? GROUP BY key) ORDER BY key",
            (self._demo,),
        )
        return [Row(number, Line(**stored_json(line)), record, created) for number, line, record, created in rows]

    def get(self, number: int) -> Row:
        for row in self.rows():
            if row.number == number:
                return row
        raise ConflictError("Someone has changed or removed that line since you opened it. Open it from the list.")

    def revision(self) -> int:
        return self._database.value("SELECT max(number) FROM lines") or 0

    def take(self, register: Register) -> list[tuple[Line, Line]]:
        """Add a register's rows to those that are here. Returns those that it changed, before and after."""
        lines = [_placed(line, register.folder) for line in register.lines]
        with self._database.transaction():
            before = {row.line.key: row.line for row in self.rows()}
            self._write((line, line) for line in lines if before.get(line.key) != line)
        return [(before[line.key], line) for line in lines if before.get(line.key, line) != line]

    def save(self, line: Line, number: int | None = None) -> None:
        """Add a line, or put it in the place of the row with that number."""
        if not line.station and not line.file:
            raise GridwhyError("The line needs its station, as its records name it.")
        with self._database.transaction():
            old = self.get(number) if number else None
            if any(row.line.key == line.key and row != old for row in self.rows()):
                raise ConflictError("The register has that line already. Change its row in the list.")
            self._write([*([(old.line, None)] if old and old.line.key != line.key else []), (line, line)])

    def remove(self, number: int) -> None:
        with self._database.transaction():
            self._write([(self.get(number).line, None)])

    def meet(self, number: int, record_id: str) -> None:
        self._database.rows("UPDATE lines SET record = ? WHERE number = ? AND record = ''", (record_id, number))

    def carry(self, old: str, new: str) -> None:
        """A row for one file passes to a later version of its record, which is then out of date."""
        if self._database.rows("UPDATE lines SET record = ? WHERE record = ? RETURNING 1", (new, old)):
            self._database.rows("UPDATE records SET analyser = '' WHERE id = ?", (new,))

    def _write(self, changes: Iterable[tuple[Line, Line | None]]) -> None:
        """The records that they may concern are then out of date."""
        stations, met, files = set(), set(), []
        for about, line in changes:
            key = json.dumps(about.key)
            record = self._database.value("SELECT record FROM lines WHERE key = ? ORDER BY number DESC", (key,)) or ""
            row = (self._demo, key, json.dumps(asdict(line)) if line else "", record, now())
            self._database.rows("INSERT INTO lines VALUES (NULL, ?, ?, ?, ?, ?)", row)
            if not self._demo:
                self._note(about, line)
            met.add(record)
            if not about.file:
                stations.add(about.key[0])
            elif not record:
                files.append(about)
        if stations or files or any(met):
            waiting = Register(tuple(files), _ANYWHERE)
            concerned = [
                row["id"]
                for row in self._database.rows("SELECT id, station, path FROM records WHERE demo = ?", (self._demo,))
                if row["id"] in met or fold(row["station"]) in stations or waiting.for_record(row["path"]).chosen
            ]
            marked = "UPDATE records SET analyser = '' WHERE id IN (SELECT value FROM json_each(?))"
            self._database.rows(marked, (json.dumps(concerned),))

    def _note(self, about: Line, line: Line | None) -> None:
        called = about.file or " ".join(filter(None, (about.station, about.bay)))
        said = ", ".join(f"{name} {value}" for name, value in asdict(about).items() if value not in (None, ""))
        trail.note(self._database, "Saved a line" if line else "Removed a line", called, said)


def is_register(name: str) -> bool:
    path = PurePosixPath(name)
    return path.stem.casefold() in ("lines", "line register") and path.suffix.lower() in TABLE_SUFFIXES


def take_registers(database: Database, found: Sequence[Found], summary: Summary) -> list[Found]:
    """A table called "lines" among the records is their register: it adds lines, and changes none. Returns the rest."""
    records = []
    for one in found:
        path = PurePosixPath(one.path)
        if not is_register(one.path):
            records.append(one)
            continue
        try:
            lines = lines_in(parse_table(one.entries[0].read(), path.name, expect=("x1_ohm",)))
        except GridwhyError:
            records.append(one)  # to be read as a record, or listed with what it needs
            continue
        register = Lines(database)
        known = {row.line.key for row in register.rows()}
        placed = [_placed(line, str(path.parent)) for line in lines]
        register.take(Register(tuple(line for line in placed if line.key not in known)))
        summary.lines += len(lines)
    return records


def _placed(line: Line, folder: str) -> Line:
    return replace(line, file=str(Path(folder, line.file.replace("\\", "/")))) if line.file else line
