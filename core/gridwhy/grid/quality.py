"""Readings that can't be believed: failed sensors, blanks, frozen stretches, spikes and gaps in time."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np

from gridwhy.arrays import Array, spans
from gridwhy.grid.pmu.frames import unwrapped, wrapped
from gridwhy.grid.points import Point
from gridwhy.grid.runs import Run
from gridwhy.grid.sensors import Finding, Sensors
from gridwhy.grid.simulation import START_UP_S
from gridwhy.grid.smoothing import NO_READING, noise, ordinary_step

FROZEN_S, FROZEN_SAMPLES = 0.5, 6
FROZEN_RATIO = 20  # times as long as the sensor usually repeats a reading, which a coarse one does all the time
SPIKE_RATIO = 15  # times the signal's large, but ordinary, steps
START_SWING_RATIO = 5  # speed ranges this much wider in the first seconds than later: the run opens with a swing
NOISELESS = 1e-4  # a simulated speed sensor below this much noise has been switched to none


Inspected = TypeVar("Inspected", bound=Point)
FROZEN_PARTS = 4  # a reading that holds for more than one in this many of a run's samples is frozen, however coarse


@dataclass(frozen=True, eq=False)
class Inspection(Generic[Inspected]):
    mended: Inspected  # doubtful readings bridged by straight lines, so that the filters can run
    doubtful: Array  # for each sample, whether a reading that the power balance needs was bridged
    flaws: tuple[str, ...]
    failure: Finding | None = None  # a sensor that can't be trusted, even where it looks well


def inspect_all(run: Run, may_be_constant: Mapping[str, frozenset[str]] | None = None) -> dict[str, Inspection[Any]]:
    """By point. `may_be_constant` names signals that rightly never move, such as the reference machine's angle."""
    at_rest = run.simulated and all(np.ptp(g.speed) > 0 and noise(g.speed) < NOISELESS for g in run.generators)
    sensors = None if at_rest else Sensors(run)
    return {
        point.name: _inspect(run, point, sensors, (may_be_constant or {}).get(point.name, frozenset()))
        for point in run.points
    }


def _inspect(run: Run, point: Inspected, sensors: Sensors | None, constant: frozenset[str]) -> Inspection[Inspected]:
    findings = sensors.findings(point) if sensors else []
    failure = next((finding for finding in findings if finding.failed), None)
    doubtful = np.zeros(len(run.time), dtype=bool)
    flaws: dict[str, str] = {}
    mended: dict[str, Any] = {}
    for signal, logged in point.signals.items():
        found = {"has no reading": ~(np.abs(logged) < NO_READING)}
        if sensors and not run.from_pmus and signal != "setpoint" and signal not in constant:
            values = np.where(found["has no reading"], np.nan, logged)
            found["is frozen"] = _frozen(values, max(run.samples(FROZEN_S), FROZEN_SAMPLES))
            if signal != "angle":  # angles wrap
                found["has a spike"] = _spikes(values)
            if failure and (failure.signal, failure.what) == (signal, "is stuck") and found["is frozen"].any():
                findings, failure = [], None  # a reading that holds exactly shows just where it can't be believed
        subject = point.name if run.from_pmus else f"{point.name}_{signal}"
        for what, bad in found.items():
            if bad.any():
                flaws.setdefault(f"{subject} {what}", f"{subject} {what} {when(run, bad)}.")
        bad = np.logical_or.reduce([*found.values(), *([failure.where] if failure and run.from_pmus else [])])
        if bad.any():
            mended[signal] = _bridged(run, logged, bad, wraps=run.from_pmus and signal == "angle")
            if signal != "angle" or run.from_pmus:
                doubtful |= bad
    said = [f"{_subject(run, finding)} {finding.what} {when(run, finding.where)}." for finding in findings]
    if failure:
        doubtful |= failure.where
        said[0] += f" Check that sensor: {point.name} was not judged."
    return Inspection(replace(point, **mended), doubtful, (*said, *([] if failure else flaws.values())), failure)


def _subject(run: Run, finding: Finding) -> str:
    if not run.from_pmus:
        return f"{finding.point}_{finding.signal}"
    return f"{finding.point}'s {'frequency' if finding.signal == 'speed' else finding.signal}"


def _bridged(run: Run, values: Array, bad: Array, *, wraps: bool) -> Array:
    if bad.all():
        return np.zeros(len(bad), dtype=values.dtype)
    line = np.interp(run.time, run.time[~bad], unwrapped(values[~bad]) if wraps else values[~bad])
    return (wrapped(line) if wraps else line).astype(values.dtype)


def opens_with_swing(run: Run) -> bool:
    """Compare the first second with the busiest later one, generator by generator."""
    second, rest = run.samples(1), run.samples(START_UP_S)
    if len(run.time) < rest + second:
        return False
    speeds = np.array([generator.speed[: rest + 30 * second] for generator in run.generators])
    speeds[~(np.abs(speeds) < NO_READING)] = 0
    later = speeds[:, rest : rest + (speeds.shape[1] - rest) // second * second].reshape(len(speeds), -1, second)
    swings = speeds[:, :second].std(axis=1) > START_SWING_RATIO * np.median(later.std(axis=2), axis=1)
    return bool(swings.mean() >= 0.5)


def gap_flaws(run: Run) -> tuple[str, ...]:
    flaws = [f"{file} could not be read, so what it measures was left out." for file in run.unread]
    if len(after := np.flatnonzero(run.after_gap)):
        others = f", and {len(after) - 1:,} more" if len(after) > 1 else ""
        first, last = (run.at(run.time[sample], 2) for sample in (after[0] - 1, after[0]))
        flaws.append(f"The run has a gap from {first} to {last}{others}.")
    return tuple(flaws)


def when(run: Run, flags: Array) -> str:
    """Where the first flagged stretch lies, and how many more there are."""
    stretches = spans(flags)
    first, last = (run.at(run.time[sample], 2) for sample in (stretches[0, 0], stretches[0, 1] - 1))
    place = f"at {first}" if first == last else f"from {first} to {last}"
    return place + (f", and {len(stretches) - 1:,} more times" if len(stretches) > 1 else "")


def _frozen(values: Array, shortest: int) -> Array:
    frozen = np.zeros(len(values), dtype=bool)
    repeats = np.diff(values) == 0
    stretches = spans(repeats)
    lengths = stretches[:, 1] - stretches[:, 0] + 1
    for (first, last), length in zip(stretches[lengths >= shortest], lengths[lengths >= shortest], strict=True):
        usual = (len(values) - length) / max(len(repeats) - int(lengths.sum()) + len(lengths), 1)
        frozen[first : last + 1] = length >= FROZEN_RATIO * usual or FROZEN_PARTS * length > len(values)
    return frozen


def _spikes(values: Array) -> Array:
    """Single readings that leap away and straight back, between calm ones."""
    steps = np.nan_to_num(np.diff(values))
    sizes = np.abs(steps)
    ordinary = ordinary_step(values)
    leaps = (sizes > SPIKE_RATIO * ordinary) & (ordinary > 0)
    spikes = np.zeros(len(values), dtype=bool)
    aside = np.max([np.abs(steps[1:-2] + steps[2:-1]), sizes[:-3], sizes[3:]], axis=0) if len(steps) > 3 else np.inf
    spikes[2:-2] = leaps[1:-2] & leaps[2:-1] & (aside < SPIKE_RATIO * ordinary / 3)
    return spikes
