"""A generator run: every generator's signals on one time axis, and the table that holds them."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.export import form_of, table_bytes
from gridwhy.files.tables import read_table
from gridwhy.files.text import write_atomic

REQUIRED = ("angle", "speed", "power")
SIGNALS = (*REQUIRED, "control", "setpoint")
TIME_COLUMNS = ("time", "time_s", "timestamp", "t")
SIMULATED_COLUMN = "simulated"
SIMULATED_UNITS = {"angle": "rad", "speed": "rad/s", "power": "pu"}
GAP_STEPS = 1.6  # a step this many times the usual one is a gap, where a smaller one is a rounded time stamp

_HEADER = re.compile(
    rf"(?P<generator>.+?)[\s_.:-]*(?P<signal>{'|'.join(REQUIRED)}|control|set[\s_-]?point)\s*(?:[(\[].*[)\]])?",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Generator:
    """One machine's signals. A missing reading is NaN."""

    name: str
    angle: Array
    speed: Array
    power: Array
    control: Array | None = None
    setpoint: Array | None = None

    @property
    def signals(self) -> dict[str, Array]:
        """The signals that were logged, by name."""
        return {signal: values for signal in SIGNALS if (values := getattr(self, signal)) is not None}


@dataclass(frozen=True, eq=False)
class Run:
    name: str
    time: Array  # seconds
    generators: tuple[Generator, ...]
    units: dict[str, str] = field(default_factory=dict)  # by signal, where they are known
    simulated: bool = False

    def __post_init__(self) -> None:
        if self.time.ndim != 1 or len(self.time) < 2 or not self.generators:
            raise GridwhyError(f"{self.name}: a run needs a generator and at least two samples. Export a longer run.")
        if not (np.isfinite(self.time).all() and (np.diff(self.time) > 0).all()):
            raise GridwhyError(f"{self.name}: time must rise from each sample to the next. Sort the run by time.")
        if len({key(name) for name in self.names}) < len(self.names):
            raise GridwhyError(f"{self.name}: two generators have the same name. Rename one.")
        for generator in self.generators:
            for signal, values in generator.signals.items():
                if values.shape != self.time.shape or values.dtype.kind != "f":
                    raise GridwhyError(f"{self.name}: {generator.name}_{signal} needs one number for each time.")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(generator.name for generator in self.generators)

    @property
    def duration(self) -> float:
        return float(self.time[-1] - self.time[0])

    @cached_property
    def after_gap(self) -> Array:
        """For each sample, whether samples are missing just before it."""
        steps = np.diff(self.time)
        return np.concatenate([[False], steps > GAP_STEPS * np.median(steps)])

    @cached_property
    def rate(self) -> float:
        """Samples a second, leaving out gaps."""
        return float(1 / np.diff(self.time)[~self.after_gap[1:]].mean())

    def samples(self, seconds: float) -> int:
        """How many samples span this long: at least one, and no more than the run has."""
        return int(np.clip(round(round(seconds * self.rate, 3)), 1, len(self.time)))

    def index(self, time: float) -> int:
        """The sample nearest to a time."""
        return int(np.abs(self.time - time).argmin())

    def find(self, name: str) -> Generator | None:
        return next((generator for generator in self.generators if key(generator.name) == key(name)), None)


def key(name: str) -> str:
    """What two spellings of one generator's name have in common."""
    return re.sub(r"[\s_]", "", name).casefold()


def read_run(path: str | Path) -> Run:
    """Read `time` and each `NAME_angle`, `_speed` and `_power`; and `_control` and `_setpoint`, where logged."""
    table = read_table(path, expect=("time",))
    columns: dict[str, dict[str, str]] = {}
    names: dict[str, str] = {}
    units: dict[str, str] = {}
    for column in table.columns:
        if not (match := _HEADER.fullmatch(column)):
            continue
        table.find(column)  # refuses a repeated column
        name = names.setdefault(key(match["generator"]), match["generator"])
        signal = key(match["signal"]).replace("-", "")
        if columns.setdefault(name, {}).setdefault(signal, column) != column:
            raise GridwhyError(f"{table.name}: header: two columns hold {name}'s {signal}. Remove one.")
        measure = "power" if signal == "setpoint" else signal
        if (unit := table.unit(column)) and units.setdefault(measure, unit).casefold() != unit.casefold():
            raise GridwhyError(
                f"{table.name}: header: {column} is not in {units[measure]}. Give all {measure} in one unit."
            )
    if not columns:
        raise GridwhyError(
            f"{table.name}: header: no generator's columns. Name them like G1_angle, G1_speed and G1_power."
        )
    for name, signals in columns.items():
        if missing := [f"{name}_{signal}" for signal in REQUIRED if signal not in signals]:
            raise GridwhyError(
                f"{table.name}: header: no column {' or '.join(missing)}. Every generator needs angle, speed and power."
            )

    time = table.seconds(next(filter(table.find, TIME_COLUMNS), "time"))
    if len(blank := np.flatnonzero(~np.isfinite(time))):
        raise GridwhyError(f"{table.place(int(blank[0]))}: the time is missing. Fill it in, or remove the row.")
    if len(back := np.flatnonzero(np.diff(time) <= 0)):
        row = int(back[0]) + 1
        how = "repeats" if time[row] == time[row - 1] else "runs backwards"
        raise GridwhyError(f"{table.place(row)}: time {how}. Sort the rows by time, with one row for each moment.")

    simulated = bool(table.find(SIMULATED_COLUMN) and (table.numbers(SIMULATED_COLUMN) == 1).any())
    generators = tuple(
        Generator(name, **{signal: table.numbers(column) for signal, column in signals.items()})
        for name, signals in columns.items()
    )
    return Run(table.name, time, generators, SIMULATED_UNITS | units if simulated else units, simulated)


def run_table(run: Run) -> dict[str, Array]:
    """The columns of the run's file. A simulated run ends with a column of ones that says so."""
    columns = {"time": run.time}
    for generator in run.generators:
        columns |= {f"{generator.name}_{signal}": values for signal, values in generator.signals.items()}
    if run.simulated:
        columns[SIMULATED_COLUMN] = np.ones(len(run.time), dtype=int)
    return columns


def write_run(run: Run, path: str | Path) -> None:
    write_atomic(path, table_bytes(run_table(run), form_of(path)))
