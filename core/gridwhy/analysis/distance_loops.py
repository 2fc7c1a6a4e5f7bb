"""The fault loop's equation: the voltage left at the fault is in phase with the current in the fault.

The methods differ only in what they take for that current. Sequences are (zero, positive, negative), of the phase
that the fault sets apart, and a place is a share of the line's length.
"""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from gridwhy.analysis.register import Line
from gridwhy.arrays import Array
from gridwhy.records.phasors import sequence_components

Three: TypeAlias = tuple[complex, complex, complex]

WAVE_SPEED = 2.94e5  # km/s along an overhead line; with its reactance, this gives its capacitance
ZERO_CAPACITANCE = 0.65  # of an overhead line's positive-sequence capacitance
OVERHEAD = 0.004  # Ω/km for each Hz: a cable has less
LONGEST_CABLE = 80.0  # km
NOTHING: Three = (0j, 0j, 0j)
MOST_STEPS = 12  # of the search for a place
CONVERGED = 1e-4  # of the line: a step this small ends it
ASTRAY = 20  # line lengths: a search that goes this far has no answer


def weights(fault: str) -> Three:
    """What each sequence adds to the loop: a phase to earth, two phases, or all three."""
    return (0, 1, 0) if fault == "ABC" else (1, 1, 1) if fault[1] == "G" else (0, 1, -1)


def loop_order(fault: str, rotation: str) -> list[int]:
    """Where the phases A, B and C stand, in order of rotation from the one that the fault sets apart."""
    apart = fault[0] if fault == "ABC" or fault[1] == "G" else min(set("ABC") - set(fault))
    return ["ABC".index(phase) for phase in (rotation * 2)[rotation.index(apart) :][:3]]


def sequences(phasors: Array, fault: str, rotation: str) -> Array:
    """(3, ...) from (..., phases A, B and C)."""
    return sequence_components(phasors[..., loop_order(fault, rotation)].T)


def charging(line: Line, frequency: float) -> Three:
    """An overhead line's shunt admittances. A cable's can't be told from its reactance, and it is short."""
    if not line.length_km or (line.length_km < LONGEST_CABLE and line.z1.imag < OVERHEAD * frequency * line.length_km):
        return NOTHING
    positive = 1j * (2 * math.pi * frequency * line.length_km / WAVE_SPEED) ** 2 / line.z1.imag
    return ZERO_CAPACITANCE * positive, positive, positive


def carried(volts: complex, amps: complex, z: complex, y: complex, place: float) -> tuple[complex, complex]:
    """One sequence's voltage and current further along a uniform line."""
    square = z * y * place * place
    cosh, sinh = 1 + square / 2 * (1 + square / 12), place * (1 + square / 6)
    return cosh * volts - sinh * z * amps, cosh * amps - sinh * y * volts


def uncharged(place: float, zy: complex) -> float:
    """A place that was found as if the line had no capacitance, which makes a far fault seem further."""
    turn = math.sqrt(abs(zy))
    return math.atan(turn * place) / turn if turn else place


@dataclass(frozen=True)
class Solution:
    place: float
    ohms: float  # the fault's resistance, as far as this end's current shows it
    per_radian: float  # how far the place moves if the fault current's angle is wrong


@dataclass(frozen=True)
class Loop:
    weights: Three
    z: Three  # the whole line's
    volts: Three
    amps: Three
    before: tuple[Three, Three] | None  # volts and amps

    def total(self, parts: Three | list[complex]) -> complex:
        return sum(weight * part for weight, part in zip(self.weights, parts, strict=True))

    def change(self, sequence: int) -> tuple[complex, complex]:
        """Of the voltage and the current."""
        volts, amps = self.before or (NOTHING, NOTHING)
        return self.volts[sequence] - volts[sequence], self.amps[sequence] - amps[sequence]

    @property
    def added(self) -> tuple[complex, complex]:
        """The change in the loop's voltage and current, less the zero sequence, which takes other paths."""
        (v1, i1), (v2, i2) = self.change(1), self.change(2)
        scale = 1.5 if self.weights[0] else 1.0
        return scale * (v1 + self.weights[2] * v2), scale * (i1 + self.weights[2] * i2)

    @property
    def drop(self) -> complex:
        """The voltage that the loop's current would drop along the whole line."""
        return self.total([z * amps for z, amps in zip(self.z, self.amps, strict=True)])

    @property
    def source(self) -> complex:
        """The impedance behind this end."""
        volts, amps = self.added
        return -volts / amps if amps else 0j

    def solve(self, current: Callable[[float], complex], y: Three = NOTHING) -> Solution | None:
        """`current` gives the fault's current for a place. None where the loop's current is too small to tell."""
        place = 0.5
        for _ in range(MOST_STEPS):
            volts, amps = zip(*map(carried, self.volts, self.amps, self.z, y, [place] * 3), strict=True)
            left, fault = self.total(volts), current(place)
            slope = (self.total([z * each for z, each in zip(self.z, amps, strict=True)]) * fault.conjugate()).imag
            if not slope > 0:
                return None
            power = left * fault.conjugate()
            place += power.imag / slope
            if abs(power.imag / slope) < CONVERGED:
                return Solution(place, power.real / abs(fault) ** 2, abs(power.real) / slope)
            if abs(place) > ASTRAY:
                break
        return None

    def with_beyond(self, y: Three, admittance: Callable[[float], complex]) -> Solution | None:
        """The fault's current is what arrives at a place, less what the network beyond it then takes."""
        added = self.added

        def current(place: float) -> complex:
            place = min(max(place, 0.0), 1.0)
            volts, amps = carried(*added, self.z[1], y[1], place)
            return amps - volts * admittance(place)

        return self.solve(current, y)

    def radial(self, y: Three, spread: float) -> Solution | None:
        """Beyond lies the load that flowed before: this share of it spread along the line, and the rest at its end."""
        volts, amps = (each[1] for each in self.before or (NOTHING, NOTHING))
        load = amps / (volts - (1 - spread * 2 / 3) * self.z[1] * amps) - y[1]
        along = y[1] + spread * load

        def beyond(place: float) -> complex:
            whole = (1 - place) * along + (1 - spread) * load
            return whole / (1 + (1 - spread * 2 / 3) * (1 - place) * self.z[1] * whole)

        return self.with_beyond((y[0], along, along), beyond)

    def fed(self, y: Three, far_source: complex) -> Solution | None:
        """Beyond lie the rest of the line and a source."""
        return self.with_beyond(y, lambda place: 1 / ((1 - place) * self.z[1] + far_source))


def degrees(value: complex) -> float:
    return math.degrees(cmath.phase(value))


def loop_waves(phases: Array, fault: str, rotation: str, zero: float = 1.0) -> Array:
    """A loop's waveform, from rows in order of rotation. `zero` scales its zero sequence. All three phases use B−C."""
    a, b, c = (phases[rotation.index("ABC"[at])] for at in loop_order(fault, rotation))
    return a + (zero - 1) * (a + b + c) / 3 if weights(fault)[0] else b - c


def fit_waves(
    volts: Array, resistive: Array, inductive: Array, fault: Array, smoothing: int
) -> tuple[Solution, float] | None:
    """Least squares on v = place × (R i + L di/dt) + ohms × fault, sample by sample, and the share left unexplained.

    `resistive` is the whole line's R i, and `inductive` its L i over the sampling step.
    """
    rows = np.array([volts, resistive, fault])
    sums = np.cumsum(rows, axis=1) - rows / 2
    rows = sums[:, smoothing:] - sums[:, :-smoothing]
    rows[1] += inductive[smoothing:] - inductive[:-smoothing]
    (vv, vd, vf), (_, dd, df), (_, _, ff) = (rows @ rows.T).tolist()
    apart = dd * ff - df * df
    if not (vv > 0 and apart > 1e-6 * dd * ff):
        return None
    place, ohms = (vd * ff - vf * df) / apart, (vf * dd - vd * df) / apart
    left = math.sqrt(max(vv - place * vd - ohms * vf, 0) * ff / apart)
    return Solution(place, ohms, abs(ohms) * ff / math.sqrt(apart)), left
