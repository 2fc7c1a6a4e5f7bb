"""A generator run: every generator's signals on one time axis, and the table that holds them."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.export import form_of, table_bytes
from gridwhy.files.text import write_atomic
from gridwhy.grid.points import Generator, Line, Point, key
from gridwhy.grid.smoothing import level

SIMULATED_COLUMN = "simulated"
SIMULATED_UNITS = {"angle": "rad", "speed": "rad/s", "power": "pu"}
GAP_STEPS = 1.6  # a step this many times the usual one is a gap, where a smaller one is a rounded time stamp


@dataclass(frozen=True, eq=False)
class Run:
    name: str
    time: Array  # seconds
    generators: tuple[Generator, ...]
    units: dict[str, str] = field(default_factory=dict)  # by signal, where they are known
    simulated: bool = False
    lines: tuple[Line, ...] = ()
    from_pmus: bool = False  # measured at the terminals, where a generator run is measured on the rotor
    start: str = ""  # the clock time of the first sample, in ISO form, where the file gives one
    unread: tuple[str, ...] = ()  # the files of its folder that could not be read

    def __post_init__(self) -> None:
        if self.time.ndim != 1 or len(self.time) < 2 or not self.points:
            raise GridwhyError(f"{self.name}: a run needs a generator and at least two samples. Export a longer run.")
        if not (np.isfinite(self.time).all() and (np.diff(self.time) > 0).all()):
            raise GridwhyError(f"{self.name}: time must rise from each sample to the next. Sort the run by time.")
        if len({key(name) for name in self.names}) < len(self.names):
            raise GridwhyError(f"{self.name}: two generators have the same name. Rename one.")
        for point in self.points:
            for signal, values in point.signals.items():
                if values.shape != self.time.shape or values.dtype.kind != "f":
                    raise GridwhyError(f"{self.name}: {point.name}_{signal} needs one number for each time.")

    @property
    def points(self) -> tuple[Point, ...]:
        return (*self.generators, *self.lines)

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

    @cached_property
    def usual_power(self) -> float:
        """That of its median generator."""
        return float(np.median([abs(level(generator.power)) for generator in self.generators]))

    def samples(self, seconds: float) -> int:
        """How many samples span this long: at least one, and no more than the run has."""
        return int(np.clip(round(round(seconds * self.rate, 3)), 1, len(self.time)))

    def index(self, time: float) -> int:
        """The sample nearest to a time."""
        return int(np.abs(self.time - time).argmin())

    def clock(self, time: float, decimals: int = 1) -> str:
        """The time of day at a time on the run's axis; empty if the run has no clock."""
        if not self.start:
            return ""
        moment = clock_time(self.start) + timedelta(seconds=round(time - self.time[0], 6) + 0.5 / 10**decimals)
        return f"{moment:%H:%M:%S.%f}"[: 9 + decimals].rstrip(".")

    def at(self, time: float, decimals: int = 1) -> str:
        """A time as a sentence gives it: by the clock, where there is one."""
        return self.clock(time, decimals) or f"{time:.{decimals}f} s"

    def find(self, name: str) -> Generator | None:
        return next((generator for generator in self.generators if key(generator.name) == key(name)), None)


def clock_time(text: str) -> datetime:
    """An ISO date and time, or a time of day alone."""
    return datetime.fromisoformat(text if text[4:5] == "-" else f"1970-01-01T{text}").replace(tzinfo=None)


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
