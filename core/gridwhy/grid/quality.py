"""Readings that can't be believed: blanks, frozen sensors, spikes and gaps in time."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gridwhy.arrays import Array, spans
from gridwhy.grid.runs import Generator, Run

NO_READING = 1e20  # loggers write numbers past this where they have none
FROZEN_S, FROZEN_SAMPLES = 0.5, 6
FROZEN_RATIO = 20  # times as long as the sensor usually repeats a reading, which a coarse one does all the time
SPIKE_RATIO = 15  # times the signal's large, but ordinary, steps
NOISELESS = 1e-4  # a simulated speed sensor below this much noise has been switched to none
STEP_SAMPLES = 20_000  # enough to take a typical step from


@dataclass(frozen=True, eq=False)
class Inspection:
    mended: Generator  # doubtful readings bridged by straight lines, so that the filters can run
    doubtful: Array  # for each sample, whether a reading that the power balance needs was bridged
    flaws: tuple[str, ...]


def inspect(run: Run, generator: Generator, may_be_constant: frozenset[str] = frozenset()) -> Inspection:
    """`may_be_constant` names signals that rightly never move, such as the reference machine's angle."""
    doubtful = np.zeros(len(run.time), dtype=bool)
    flaws: list[str] = []
    mended: dict[str, Any] = {}
    comes_to_rest = run.simulated and all(np.ptp(g.speed) > 0 and noise(g.speed) < NOISELESS for g in run.generators)
    for signal, logged in generator.signals.items():
        values = np.where(np.abs(logged) < NO_READING, logged, np.nan)
        found = {"has no reading": np.isnan(values)}
        if signal != "setpoint" and signal not in may_be_constant and not comes_to_rest:
            found["is frozen"] = _frozen(values, max(run.samples(FROZEN_S), FROZEN_SAMPLES))
            if signal != "angle":  # angles wrap
                found["has a spike"] = _spikes(values)
        flaws += [f"{generator.name}_{signal} {what} {when(run, bad)}." for what, bad in found.items() if bad.any()]
        if (bad := np.logical_or.reduce(list(found.values()))).any():
            mended[signal] = np.zeros(len(bad)) if bad.all() else np.interp(run.time, run.time[~bad], values[~bad])
            if signal != "angle":
                doubtful |= bad
    return Inspection(replace(generator, **mended), doubtful, tuple(flaws))


def gap_flaws(run: Run) -> tuple[str, ...]:
    after = np.flatnonzero(run.after_gap)
    if not len(after):
        return ()
    others = f", and {len(after) - 1:,} more" if len(after) > 1 else ""
    return (f"The run has a gap from {run.time[after[0] - 1]:.2f} s to {run.time[after[0]]:.2f} s{others}.",)


def when(run: Run, flags: Array) -> str:
    """Where the first flagged stretch lies, and how many more there are."""
    stretches = spans(flags)
    first, last = run.time[stretches[0, 0]], run.time[stretches[0, 1] - 1]
    place = f"at {first:.2f} s" if first == last else f"from {first:.2f} s to {last:.2f} s"
    return place + (f", and {len(stretches) - 1:,} more times" if len(stretches) > 1 else "")


def noise(values: Array) -> float:
    """A sensor's white noise (sd), from its third differences, which smooth motion hardly enters."""
    if len(values) < 4:
        return 0.0
    sizes = np.abs(np.diff(values, 3))[:: 1 + len(values) // STEP_SAMPLES]
    # Nine in ten normal values lie within 1.645 sd, and a third difference has 20 times the variance.
    return float(np.quantile(np.nan_to_num(sizes), 0.9) / (1.645 * np.sqrt(20)))


def _frozen(values: Array, shortest: int) -> Array:
    frozen = np.zeros(len(values), dtype=bool)
    repeats = np.diff(values) == 0
    stretches = spans(repeats)
    lengths = stretches[:, 1] - stretches[:, 0] + 1
    for (first, last), length in zip(stretches[lengths >= shortest], lengths[lengths >= shortest], strict=True):
        usual = (len(values) - length) / max(len(repeats) - int(lengths.sum()) + len(lengths), 1)
        frozen[first : last + 1] = length >= FROZEN_RATIO * usual or 4 * length > len(values)
    return frozen


def _spikes(values: Array) -> Array:
    """Single readings that leap away and straight back, between calm ones."""
    steps = np.nan_to_num(np.diff(values))
    sizes = np.abs(steps)
    ordinary = np.quantile(sizes[:: 1 + len(sizes) // STEP_SAMPLES], 0.98)
    leaps = (sizes > SPIKE_RATIO * ordinary) & (ordinary > 0)
    spikes = np.zeros(len(values), dtype=bool)
    aside = np.max([np.abs(steps[1:-2] + steps[2:-1]), sizes[:-3], sizes[3:]], axis=0) if len(steps) > 3 else np.inf
    spikes[2:-2] = leaps[1:-2] & leaps[2:-1] & (aside < SPIKE_RATIO * ordinary / 3)
    return spikes
