"""The time axis of a table of samples, and the system frequency that its waveforms show."""

import math

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import Code, GridwhyError
from gridwhy.files.tables import Table
from gridwhy.files.units import seconds_in
from gridwhy.records.quality import main_frequency
from gridwhy.records.sampling import SLOWEST_RATE

_SYSTEM_FREQUENCIES = (50.0, 60.0)
_UNITS = ("s", "ms", "µs", "ns")  # what a column of no stated unit may count


def sample_times(table: Table, column: int, unit: str, rate: float | None, analog: Array, notes: list[str]) -> Array:
    """Seconds from the first row. `unit` and `rate` are what the user says, if anything."""
    stated = unit or table.time_unit(column)
    unknown = bool(stated) and seconds_in(stated) is None
    read = table.times(column, "s" if unknown and rate and not unit else unit)
    times, step = _steadied(table, read.seconds)
    even = bool(np.allclose(np.diff(times), step, rtol=1e-6, atol=0))
    settled = bool(read.start) or (bool(stated) and not unknown)
    sizes = [1.0] if settled else [seconds_in(name) or 1.0 for name in _UNITS]
    if rate is not None:
        for size in sizes if settled else (*sizes, 1 / rate):  # it may also count samples
            if math.isclose(step * size * rate, 1, rel_tol=0.005):
                return np.arange(times.size) / rate if even else times * size
        if unknown:
            table.times(column)  # refuses the unit
    if not settled and 1 / step < SLOWEST_RATE:
        for name, size in zip(_UNITS[1:], sizes[1:], strict=True):
            if SLOWEST_RATE < 1 / (step * size) < 1e7 and system_frequency(times * size, analog):
                notes.append(f"Its time column states no unit. The waveforms are of 50 or 60 Hz if it is in {name}.")
                times, step = times * size, step * size
                break
    if rate is not None:
        notes.append(f"Its time column gives {1 / step:,.6g} samples a second, which was used in place of {rate:g}.")
    return times


def system_frequency(times: Array, analog: Array) -> float:
    """50 or 60 Hz where most channels show it; else 0."""
    if times.size < 8:
        return 0.0
    rate = 1 / float(np.median(np.diff(times)))
    enough = max(round(0.1 * rate), 8)
    # The start is undisturbed, unless the line was dead then: its end serves in that case.
    lines = [
        main_frequency(np.nan_to_num(wave[:enough]), rate) or main_frequency(np.nan_to_num(wave[::-1][:enough]), rate)
        for wave in analog[:16]
    ]
    seen = float(np.median([line for line in lines if line] or 0))
    nearest = min(_SYSTEM_FREQUENCIES, key=lambda frequency: abs(frequency - seen))
    return nearest if abs(nearest - seen) <= 3 else 0.0


def _steadied(table: Table, written: Array) -> tuple[Array, float]:
    """The times from the first, without the jitter that printing them with few digits gave; and their usual step."""
    if np.isnan(written).any():
        raise GridwhyError(f"{table.place(int(np.isnan(written).argmax()))}: the time is missing. Fill it in.")
    times = written - written[0]
    steps = np.diff(times)
    if (steps < 0).any():
        place = table.place(int((steps < 0).argmax()) + 1)
        raise GridwhyError(f"{place}: time runs backwards. Sort the rows, or choose another time column.", Code.LAYOUT)
    if not steps.any():
        raise GridwhyError(f"{table.name}: time never advances. Give more rows, or more decimals.", Code.LAYOUT)
    step, miss = _line(times)
    repeats = (steps == 0).mean() > 0.02
    if miss.max() <= (0.6 * steps[steps > 0].min() if repeats else 0.45 * step):
        return np.arange(times.size) * step, step
    grain = _last_digit(written)
    coarse = (grain > 0.8 * step) & ~np.isclose(grain, step, rtol=0.03)
    if coarse.any() and not coarse.all():  # a fixed count of significant digits: the late times are the coarse ones
        fitted, miss = _line(times, 1 / np.maximum(grain, 0.01 * step) ** 2)
        if (miss <= np.where(coarse, 0.55 * grain + 0.1 * step, 0.45 * step)).all():
            return np.arange(times.size) * fitted, fitted
    if not steps.all():
        raise GridwhyError(f"{table.place(int(steps.argmin()) + 1)}: the time repeats. Remove the doubled row.")
    return times, float(np.median(steps))


def _line(times: Array, weights: Array | None = None) -> tuple[float, Array]:
    """The step of the steady rate that fits best, and how far each time lies from it."""
    index = np.arange(times.size, dtype=float)
    index -= np.average(index, weights=weights)
    centred = times - np.average(times, weights=weights)
    weighted = index if weights is None else weights * index
    step = float(weighted @ centred / (weighted @ index))
    centred -= np.multiply(index, step, out=index)
    return step, np.abs(centred, out=centred)


def _last_digit(values: Array) -> Array:
    """The size of each value's last digit, at the fewest significant digits that write them all; 0 if over eight."""
    decade = 10 ** np.floor(np.log10(np.abs(values), out=np.full(values.size, -30.0), where=values != 0) + 1e-9)
    for digits in range(1, 9):
        grain = decade / 10 ** (digits - 1)
        if np.allclose(values / grain, np.round(values / grain), rtol=0, atol=1e-5):
            return grain
    return np.zeros(values.size)
