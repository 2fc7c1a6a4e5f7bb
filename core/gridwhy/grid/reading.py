"""Runs from files: generator runs and PMU exports, alone or in a folder or a zip."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import Code, GridwhyError
from gridwhy.files.archives import list_entries
from gridwhy.files.tables import Table, parse_table, read_table
from gridwhy.files.text import TABLE_SUFFIXES
from gridwhy.grid.pmu.assembly import assemble
from gridwhy.grid.pmu.columns import Column, Mapped, read_columns
from gridwhy.grid.pmu.names import QUANTITIES, Meaning
from gridwhy.grid.points import REQUIRED, Generator, key
from gridwhy.grid.runs import SIMULATED_COLUMN, SIMULATED_UNITS, Run, clock_time

FOLLOWS_S = 1.0  # a file that begins this soon after another ends goes on with its recording
LARGE_BYTES = 100_000_000  # a larger run is held in single precision, if no signal loses by it
_OF_A_STEP = 0.01  # the most that this may round a reading by, of its usual change from sample to sample
_HEAD_BYTES = 1 << 18
_HEADER = re.compile(
    rf"(?P<generator>.+?)[\s_.:-]*(?P<signal>{'|'.join(REQUIRED)}|control|set[\s_-]?point)\s*(?:[(\[].*[)\]])?",
    re.IGNORECASE,
)
_NOTES = re.compile(r"read_?me|licen[cs]e|notes?", re.IGNORECASE)


@dataclass(frozen=True)
class Unread:
    """A file, or a recording in several, that gave no run."""

    name: str
    error: GridwhyError
    columns: dict[str, Meaning | None] = field(default_factory=dict)  # by label, where mapping them would help


def read_run(path: str | Path, columns: Mapped | None = None) -> Run:
    """One generator run or PMU export. `columns` says what columns hold whose names are not recognised."""
    found = list(read_runs(path, columns))
    runs = [one for one in found if isinstance(one, Run)]
    if len(runs) > 1:
        raise GridwhyError(f"{Path(path).name}: it holds {len(runs)} recordings. Give one of them.")
    if not runs:
        raise next(one.error for one in found if isinstance(one, Unread))
    return runs[0]


def all_read(found: Iterable[Run | Unread]) -> list[Run]:
    """The runs, or the first reason why one could not be read."""
    runs = []
    for one in found:
        if isinstance(one, Unread):
            raise one.error
        runs.append(one)
    return runs


def read_runs(
    path: str | Path, columns: Mapped | None = None, wanted: Callable[[str], bool] = bool
) -> Iterator[Run | Unread]:
    """Every recording at the path. Files of one folder that measure different things at one time are one recording.

    `wanted` is asked of each file in a folder or an archive, by its path from that one's name down.
    """
    path, mapped = Path(path), columns or {}
    if not _holds_many(path):
        yield from read_together([path], mapped)
        return
    folders: dict[str, list[tuple[str, Callable[[], Table]]]] = {}
    for entry in list_entries([path.absolute()], path.absolute().parent):
        folder, file = posixpath.split(entry.name)
        is_table = entry.named or entry.suffix in TABLE_SUFFIXES
        if is_table and wanted(entry.name) and not _NOTES.fullmatch(posixpath.splitext(file)[0]):
            folders.setdefault(folder, []).append((file, partial(_table_in, entry.read, file)))
    if not folders:
        yield Unread(path.name, GridwhyError(f"{path.name}: it holds no table. Give CSV, text or xlsx files."))
    for folder, files in folders.items():
        yield from _read_folder(path.name if len(folders) == 1 else folder, files, mapped)


def read_together(paths: Sequence[Path], columns: Mapped | None = None) -> Iterator[Run | Unread]:
    """Every recording in files that were chosen at once, as if they lay in one folder."""
    if tables := [(path.name, partial(_table_at, path)) for path in paths if not _holds_many(path)]:
        yield from _read_folder("", tables, columns or {})
    for path in filter(_holds_many, paths):
        yield from read_runs(path, columns)


def _holds_many(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


def _is_lean(head: bytes) -> bool:
    """A generator run may need every digit. A PMU's readings fit in half the memory."""
    return b"speed" not in head.replace(b"\0", b"").lower()


def _table_at(path: Path) -> Table:
    head, size = b"", 0
    with suppress(OSError), path.open("rb") as stream:  # the table reader says what is wrong
        head, size = stream.read(_HEAD_BYTES), path.stat().st_size
    return _leanest(partial(read_table, path, expect=("time",)), head, size)


def _table_in(read: Callable[[], bytes], name: str) -> Table:
    data = read()
    return _leanest(partial(parse_table, data, name, expect=("time",)), data[:_HEAD_BYTES], len(data))


def _leanest(read: Callable[..., Table], head: bytes, size: int) -> Table:
    if (lean := _is_lean(head)) or size <= LARGE_BYTES:
        return read(single=lean)
    table = read(single=True)
    signals = (index for index, column in enumerate(table.columns) if _HEADER.fullmatch(column))
    with suppress(GridwhyError):  # a column of words, which may well be ignored
        if not any(_is_coarse(table.numbers(index)) for index in signals):
            return table
    del table
    return read(single=False)


def _is_coarse(values: Array) -> bool:
    """Whether the rounding of its numbers shows beside their own changes."""
    finite = values[np.isfinite(values)]
    steps = np.abs(np.diff(finite))
    return bool(steps.any() and np.spacing(np.abs(finite).max()) / 2 > _OF_A_STEP * np.median(steps[steps > 0]))


@dataclass
class _Recording:
    """The PMU files that are being gathered into one run."""

    files: list[str]
    columns: list[Column]
    start: datetime | None  # the clock at second 0
    dated: bool
    simulated: bool

    def takes(self, other: "_Recording") -> bool:
        shift = self._shift(other)
        ours, theirs = self._span(), other._span() + shift
        if {_held(column) for column in self.columns} & {_held(column) for column in other.columns} - {None}:
            return bool(abs(theirs[0] - ours[1]) <= FOLLOWS_S or abs(ours[0] - theirs[1]) <= FOLLOWS_S)
        return bool(theirs[0] < ours[1] + FOLLOWS_S and ours[0] < theirs[1] + FOLLOWS_S)

    def add(self, other: "_Recording") -> None:
        shift = self._shift(other)
        moved = {id(column.seconds): column.seconds + shift for column in other.columns}
        self.columns += [Column(c.label, c.meaning, moved[id(c.seconds)], c.values) for c in other.columns]
        self.files += other.files

    def _shift(self, other: "_Recording") -> float:
        return (other.start - self.start).total_seconds() if self.start and other.start else 0.0

    def _span(self) -> Array:
        times = {id(column.seconds): column.seconds for column in self.columns}.values()
        return np.array([min(map(np.min, times)), max(map(np.max, times))])


def _held(column: Column) -> tuple[str, str] | None:
    meaning = column.meaning
    return (key(meaning.point), meaning.quantity) if meaning and meaning.quantity in QUANTITIES else None


def _read_folder(name: str, files: Sequence[tuple[str, Callable[[], Table]]], mapped: Mapped) -> Iterator[Run | Unread]:
    """With no name for the folder, each file was asked for, and none is passed over."""
    recordings: list[_Recording] = []
    unread, alone = [], True
    for file, read in files:
        try:
            table = read()
            if name and len(files) > 1 and not table.time_column():
                continue  # a list of something, such as of the runs
            found = _read_table(table, posixpath.splitext(file)[0] if len(files) > 1 else "", mapped)
            del table
        except GridwhyError as error:
            unread.append(file)
            yield Unread(file, error)
            continue
        if isinstance(found, Run):
            alone = False
            yield found
        elif home := next((recording for recording in recordings if recording.takes(found)), None):
            home.add(found)
        else:
            recordings.append(found)
        del found
    if alone and not recordings and not unread:
        yield Unread(name, GridwhyError(f"{name}: none of its tables has a column of time. Head one “time”."))
    alone &= len(recordings) == 1
    while recordings:
        recording = recordings.pop(0)
        first, *more = recording.files
        own = name if alone and name else first + f" and {len(more)} more" * bool(more)
        yield _pmu_run(own, recording, tuple(unread) if more else ())


def _read_table(table: Table, stem: str, mapped: Mapped) -> Run | _Recording:
    index = table.index(table.time_column() or "time")
    named = _rotor_columns(table)
    if not any("speed" in signals and len(signals) > 1 for signals in named.values()):
        times = table.times(index)
        columns = read_columns(table, index, times.seconds, stem, mapped)
        of_pmus = {column.meaning.quantity for column in columns if column.meaning} & {"vm", "im", "f", "q"}
        of_rotors = any(len(signals) > bool(stem) for signals in named.values())
        if of_pmus or not of_rotors or any(column.label in mapped for column in columns):
            start = clock_time(times.start) if times.start else None
            return _Recording([table.name], columns, start, times.start[4:5] == "-", _is_simulated(table))
    return _generator_run(table, index, named)


def _pmu_run(name: str, recording: _Recording, unread: tuple[str, ...]) -> Run | Unread:
    labels = {column.label: column.meaning for column in recording.columns}
    try:
        measured = assemble(name, recording.columns)
        first, start = measured.frames.first, ""
        if recording.start:
            clock = recording.start + timedelta(seconds=first)
            first, start = 0.0, clock.isoformat(" ") if recording.dated else clock.time().isoformat()
        return Run(
            name,
            first + measured.frames.time,
            measured.generators,
            measured.units,
            recording.simulated,
            lines=measured.lines,
            from_pmus=True,
            start=start,
            unread=unread,
        )
    except GridwhyError as error:
        return Unread(name, error, labels if error.code == Code.COLUMNS else {})


def _is_simulated(table: Table) -> bool:
    return bool(table.find(SIMULATED_COLUMN) and (table.numbers(SIMULATED_COLUMN) == 1).any())


def _rotor_columns(table: Table) -> dict[str, dict[str, list[str]]]:
    """The columns named like G1_speed, by generator and signal."""
    named: dict[str, dict[str, list[str]]] = {}
    spelt: dict[str, str] = {}
    for column in table.columns:
        if match := _HEADER.fullmatch(column):
            name = spelt.setdefault(key(match["generator"]), match["generator"])
            named.setdefault(name, {}).setdefault(key(match["signal"]).replace("-", ""), []).append(column)
    return named


def _generator_run(table: Table, time: int, named: dict[str, dict[str, list[str]]]) -> Run:
    """Beside whole generators, a lone column such as G1_reactive_power or wind_speed is something else."""
    if any(signals.keys() >= set(REQUIRED) for signals in named.values()):
        named = {name: signals for name, signals in named.items() if len(signals) > 1}
    units: dict[str, str] = {}
    for name, signals in named.items():
        if missing := [f"{name}_{signal}" for signal in REQUIRED if signal not in signals]:
            raise GridwhyError(
                f"{table.name}: header: no column {' or '.join(missing)}. Every generator needs angle, speed and power."
            )
        for signal, (column, *others) in signals.items():
            table.find(column)  # refuses a repeated column
            if others:
                raise GridwhyError(f"{table.name}: header: two columns hold {name}'s {signal}. Remove one.")
            measure = "power" if signal == "setpoint" else signal
            if (unit := table.unit(column)) and units.setdefault(measure, unit).casefold() != unit.casefold():
                raise GridwhyError(
                    f"{table.name}: header: {column} is not in {units[measure]}. Give all {measure} in one unit."
                )

    times = table.times(time)
    seconds = times.seconds
    if len(blank := np.flatnonzero(~np.isfinite(seconds))):
        raise GridwhyError(f"{table.place(int(blank[0]))}: the time is missing. Fill it in, or remove the row.")
    if len(back := np.flatnonzero(np.diff(seconds) <= 0)):
        row = int(back[0]) + 1
        how = "repeats" if seconds[row] == seconds[row - 1] else "runs backwards"
        raise GridwhyError(f"{table.place(row)}: time {how}. Sort the rows by time, with one row for each moment.")
    generators = tuple(
        Generator(name, **{signal: table.numbers(columns[0]) for signal, columns in signals.items()})  # type: ignore[arg-type]
        for name, signals in named.items()
    )
    simulated = _is_simulated(table)
    units = SIMULATED_UNITS | units if simulated else units
    return Run(table.name, seconds, generators, units, simulated, start=times.start)
