"""Currents that are no steady sine: a single pulse, an arc's spikes, and the strikes of an earth fault."""

import math
from typing import TYPE_CHECKING

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.analysis.waves import RESIDUAL, ROOT2, U0, VOLTS, likeness, rms

if TYPE_CHECKING:
    from gridwhy.analysis.view import View

LONGEST_PULSE = 1.1  # cycles
STAYS_DOWN = 0.04  # of the phase voltage: a change this large in the pause is a fault that goes on
ALIKE = 0.8  # likeness of a pulse to the next cycle, where it comes again in every one
SPIKES_GO_ON = 0.2  # of the first peak: later spikes reach this, and noise does not
JOLT_NOISE = 2.5  # times a sudden change's ratio, over the usual jolt
SAME_SPIKE = 0.15  # cycles within which two spikes are one strike; twice this for jolts
FIRST_STRIKE = 0.4  # cycles that the first strike's own ringing takes
KEPT = 0.5  # of the pulse's own change: what is there again, or still there, if it was no pulse


def first_pulse(view: "View") -> int:
    """The samples of the first pulse of current, if the current then pauses; else 0."""
    if view.disturbance.edge is None or view.waves.lag:
        return 0
    rows = view.telling
    size = np.abs(view.changes[rows]).max(axis=0)
    above = np.flatnonzero(size > thresholds.PULSE_FLOOR * size[: view.disturbance.first].max()).tolist()
    gap = thresholds.PULSE_GAP * view.waves.cycle
    stops = [*above[1:], size.size]
    if view.disturbance.limit < view.disturbance.stop:
        stops[-1] = max(stops[-1], view.disturbance.limit - view.disturbance.onset)
    last = next((at for at, later in zip(above, stops, strict=False) if later - at > gap), None)
    if last is None or last >= LONGEST_PULSE * view.waves.cycle:
        return 0
    volts = view.changes[VOLTS] - view.changes[VOLTS].sum(axis=0) / 3
    pause = rms(volts[:, last + 1 + round(gap / 4) : last + 1 + round(gap)])
    slight = size[: last + 1].max() < ROOT2 * view.load
    least = 1.5 * (thresholds.LEAST_VOLTAGE * view.nominal + max(view.noise[VOLTS]))
    if (
        pause > (least if slight else max(STAYS_DOWN * view.nominal, KEPT * rms(volts[:, : last + 1])))
        and not view.neutral_moves
    ):
        return 0  # the voltage stays down, so the pulse was only this bay's capacitance
    again = view.changes[rows, round(view.waves.cycle) :][:, : last + 1]
    once = view.changes[rows, : again.shape[1]]
    periodic = again.size and likeness(once, again) > ALIKE and rms(again) > KEPT * rms(once)
    return 0 if periodic and not view.neutral_moves else last + 1


def spiky(view: "View") -> bool:
    """Whether the earth current goes on in spikes with nothing between, as an arc's that keeps going out."""
    main, waves = view.disturbance.main, view.waves
    if main is not view:
        return main.spiky
    start = view.disturbance.onset + round(waves.cycle)
    end = math.inf if view.course.brief else view.course.end or math.inf
    stop = round(min(start + 4 * waves.cycle, view.disturbance.stop, end - waves.cycle))
    if not (view.shifted and view.has_residual) or stop - start < waves.cycle:
        return False
    size = np.sort(np.abs(waves.values[view.rows[RESIDUAL], start:stop]))
    return bool(
        size[size.size // 2] < thresholds.SPIKY * rms(size) and size[-1] > SPIKES_GO_ON * ROOT2 * view.peaks[RESIDUAL]
    )


def strikes(view: "View") -> list[int]:
    """A fault that holds steadily until it is cut off has struck once, whatever jolts follow."""
    course, cycle = view.course, view.waves.cycle
    found = _jolts(view, view.disturbance.stop)
    if course.end is None or not course.abrupt or course.cycles < 2:
        return found
    return found if view.spiky or any(found[0] < strike < course.end - cycle for strike in found) else found[:1]


def _jolts(view: "View", stop: int) -> list[int]:
    """The sample at which each strike of an earth fault begins: a jolt that no sine of the system's frequency
    explains."""
    waves, onset = view.waves, view.disturbance.onset
    wave = waves.values[view.rows[RESIDUAL if view.has_residual else U0]]
    reach = max(round(waves.cycle / 16), 1)
    start = max(onset - reach, waves.stretch(onset).start + reach)
    if stop - start < 4 * reach:
        return [onset]
    factor = 2 * math.cos(2 * math.pi * reach / waves.cycle)
    middle = wave[start : stop - reach]
    jolts = np.abs(wave[start + reach : stop] + wave[start - reach : stop - 2 * reach] - factor * middle)
    peak = view.peaks[RESIDUAL] if view.has_residual else 0.0
    usual = np.partition(jolts, jolts.size // 2)[jolts.size // 2]
    above = np.flatnonzero(
        jolts > max(thresholds.STRIKE * max(jolts.max(), peak / 2), JOLT_NOISE * thresholds.SUDDEN * usual)
    )
    if view.spiky:  # then the current itself shows them
        above = np.flatnonzero(np.abs(middle) > 2 * thresholds.STRIKE * np.abs(middle).max()) - reach
    firsts = above[np.diff(above, prepend=-waves.count) > SAME_SPIKE * (2 - view.spiky) * waves.cycle] + start + reach
    return [onset, *(first for first in firsts.tolist() if first > onset + FIRST_STRIKE * waves.cycle + view.pulse / 2)]
