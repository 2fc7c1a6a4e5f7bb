"""A record given as a table of samples, with or without a header and a time column."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import Code, GridwhyError
from gridwhy.files.cells import is_number, split_unit
from gridwhy.files.tables import Table
from gridwhy.files.waveforms import Channel, Waveforms
from gridwhy.records.channels import recognise
from gridwhy.records.quality import main_frequency

_TIME = re.compile(r"(?:t|time|time ?stamp|date ?time|seconds?|secs?|zeit|время|时间)(?:[ _]?(s|sec|ms|us|µs))?", re.I)
_COUNTER = re.compile(r"n|no\.?|#|index|sample|sample[ _]?(?:no\.?|number|index)|unnamed: 0", re.I)
_SUBUNITS = {"ms": 1e-3, "us": 1e-6, "µs": 1e-6}
_SKIP = ("", "-", "_")
_SYSTEM_FREQUENCIES = (50.0, 60.0)


@dataclass(frozen=True)
class Layout:
    """What the user says about records that don't say so themselves."""

    channels: tuple[str, ...] = ()  # a name for each column: Ia, 3I0, time..., or - to leave one out
    rate: float | None = None  # samples a second
    frequency: float | None = None  # the system's, in Hz

    def __post_init__(self) -> None:
        for option, value, least, most in (("rate", self.rate, 1, 1e9), ("frequency", self.frequency, 10, 1000)):
            if value is not None and not least <= value <= most:
                raise GridwhyError(f"A {option} of {value:g} Hz can't be right. Give one from {least} to {most:,.0f}.")

    @classmethod
    def parse(cls, channels: str | None, rate: float | None, frequency: float | None) -> "Layout":
        """With the channels as people type them: Ia,Ib,Ic."""
        text = (channels or "").strip()
        names = re.split(r"[,;]", text) if re.search(r"[,;]", text) else text.split()
        return cls(tuple(name.strip() for name in names), rate, frequency)


def table_waveforms(table: Table, layout: Layout) -> Waveforms:
    described = _describe(table, layout)
    time = next((column for column, channel in described.items() if _TIME.fullmatch(channel.name)), None)
    channels = {
        column: channel
        for column, channel in described.items()
        if channel.name not in _SKIP and not _TIME.fullmatch(channel.name) and not _COUNTER.fullmatch(channel.name)
    }
    notes: list[str] = []
    for column in [column for column in channels if _is_remarks(table, column, channels[column])]:
        notes.append(f"Column {channels.pop(column).name} holds text, and was left out.")
    if not channels:
        raise GridwhyError(f"{table.name}: it has no column of samples. Give a table with currents or voltages.")
    analog = np.array([table.numbers(column) for column in channels])
    times = _times(table, time, described[time].name if time else "", layout.rate, notes)
    frequency = layout.frequency or _system_frequency(times, analog, notes)
    return Waveforms(
        name=table.name,
        times=times,
        channels=tuple(channels.values()),
        analog=analog,
        frequency=frequency,
        notes=tuple(notes),
    )


def _describe(table: Table, layout: Layout) -> dict[str, Channel]:
    """Each column as a channel: named by the header where that can be understood, else by the user."""
    columns = table.columns
    headed = {column: Channel(split_unit(column)[0], table.unit(column)) for column in columns}
    if table.has_header and (not layout.channels or recognise(tuple(headed.values())).bays):
        return headed
    names = layout.channels
    if not names:
        names = ("time",) * _opens_with_time(table) + tuple(f"Column {place + 1}" for place in range(len(columns)))
    elif len(names) == len(columns) - 1 and _opens_with_time(table):
        names = ("time", *names)
    elif len(names) != len(columns):
        raise GridwhyError(
            f"{table.name}: it has {len(columns)} columns, but {len(names)} channels are named. "
            "Name each column, with - for one to leave out.",
            Code.CHANNELS,
        )
    return {column: replace(headed[column], name=name) for column, name in zip(columns, names, strict=False)}


def _is_remarks(table: Table, column: str, channel: Channel) -> bool:
    if not table.has_header or recognise((channel,)).bays:
        return False
    try:
        table.numbers(column)
    except GridwhyError:
        return not any(map(is_number, table.texts(column)))
    return False


def _opens_with_time(table: Table) -> bool:
    steps = np.diff(table.seconds(table.columns[0]))
    return len(table.columns) > 1 and steps.size > 1 and bool((steps >= 0).all() and steps.any())


def _times(table: Table, column: str | None, heading: str, rate: float | None, notes: list[str]) -> Array:
    index = np.arange(len(table))
    if column is None:
        if rate is None:
            raise GridwhyError(f"{table.name}: it has no time column. Give its sampling rate.", Code.RATE)
        return index / rate
    times = table.seconds(column) * next((s for unit, s in _SUBUNITS.items() if heading.lower().endswith(unit)), 1.0)
    times = times - times[0]
    steps = np.diff(times)
    if np.isnan(times).any():
        raise GridwhyError(f"{table.place(int(np.isnan(times).argmax()))}: the time is missing. Fill it in.")
    if (steps < 0).any():
        raise GridwhyError(f"{table.place(int((steps < 0).argmax()) + 1)}: time runs backwards. Sort the rows.")
    if not steps.any():
        raise GridwhyError(f"{table.name}: time never advances. Give more rows, or more decimals.")
    step, start = np.polyfit(index, times, 1)
    # Times printed with few decimals jitter about a steady rate, and may repeat.
    repeats = (steps == 0).mean() > 0.02
    even = np.abs(times - start - step * index).max() <= (0.6 * steps[steps > 0].min() if repeats else 0.45 * step)
    if not even and not steps.all():
        raise GridwhyError(f"{table.place(int(steps.argmin()) + 1)}: the time repeats. Remove the doubled row.")
    if rate is not None:
        # A column of unstated unit may count samples, milliseconds or microseconds: the given rate tells.
        for unit in (1.0, 1e-3, 1e-6, 1 / rate):
            if math.isclose(step * unit * rate, 1, rel_tol=0.005):
                return index / rate if even else times * unit
        notes.append(f"Its time column gives {1 / step:,.6g} samples a second, which was used in place of {rate:g}.")
    return index * step if even else times


def _system_frequency(times: Array, analog: Array, notes: list[str]) -> float:
    """50 or 60 Hz where most channels show it; else 0."""
    if times.size < 8:
        return 0.0
    rate = 1 / float(np.median(np.diff(times)))
    waves = np.nan_to_num(analog[:16])
    # The start is undisturbed, unless the line was dead then: its end serves in that case.
    lines = [main_frequency(wave, rate) or main_frequency(wave[::-1], rate) for wave in waves]
    seen = float(np.median([line for line in lines if line] or 0))
    nearest = min(_SYSTEM_FREQUENCIES, key=lambda frequency: abs(frequency - seen))
    if abs(nearest - seen) > 3:
        return 0.0
    notes.append(f"The system frequency was taken from the waveforms: {nearest:g} Hz.")
    return nearest
