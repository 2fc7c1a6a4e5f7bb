"""What each place does at an oscillation's frequency: how far it swings, and how much energy it gives out.

With P, Q, θ and v = ΔV/V as complex amplitudes, the dissipating energy flow is π f Im(P θ* + Q v*). It is positive out
of whatever drives the oscillation, and negative into whatever damps it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.grid.oscillations.spectra import PART_S, Channel, envelope, gain
from gridwhy.grid.points import Generator, Line
from gridwhy.grid.smoothing import level

MOST_PARTS = 8
REACTANCES = np.linspace(0.1, 0.7, 25)[:, None]  # pu on its load: the range of machines, with their transformers
ROTOR_REACTANCE = 0.5  # pu: the quadrature axis's, at the frequencies of swings
MOST_DOUBTFUL = 0.25  # of the stretch: with more of it bridged, a place's figures would be too small
ABSORBS = 0.1  # of its load: a unit whose power is this far below zero takes power in


@dataclass(frozen=True)
class Flow:
    point: str
    is_unit: bool
    bus: str  # where a line is measured, or which a unit feeds; empty if the names don't say
    far: str  # a line's other end
    swing: float  # of its power, peak to peak
    reactive_swing: float | None
    load: float  # its usual apparent power
    energy: float  # out of a unit, or from its bus into a line
    active_energy: float  # the part that active power carries
    stored: float  # the like figure for energy that only goes to and fro, which a phase error would mix in
    support: float | None  # Re(Q v*): positive where it pushes its voltage, and negative where it resists
    excitation: float | None  # the reactive swing in phase with its voltage, as a multiple of its active swing
    field: (
        float | None
    )  # the swing of the voltage behind its reactance, as the multiple of its active swing to cause it
    rotor: float | None  # the phase by which its power leads its rotor's angle: positive if the rotor gives out energy
    by_frequency: bool  # its angle was worked out from a PMU's frequency
    motion: float  # of its speed or frequency, peak to peak
    phase: float  # of that motion, in degrees from the largest
    drift: float  # of its power, for each second
    absorbs: bool  # a unit whose power reads negative: it pumps, or its current is reversed


def measure_flows(channels: Sequence[Channel], hertz: float, span: slice) -> tuple[Flow, ...]:
    """Over the span, or over its last minutes if it is long."""
    run = channels[0].run
    window = min(span.stop - span.start, run.samples(max(PART_S, 6 / hertz)))
    span = slice(max(span.start, span.stop - window * (MOST_PARTS + 1) // 2), span.stop)
    parts = -(-2 * (span.stop - span.start - window) // window)
    hop = max((span.stop - span.start - window) // parts, 1) if parts else 1
    usable = [channel for channel in channels if channel.doubtful[span].mean() <= MOST_DOUBTFUL]

    def amplitudes(channel: Channel, signal: str) -> Array | None:
        steps = channel.steps(signal, span)
        return None if steps is None else envelope(steps[None], hertz, run.rate, window, hop)[0] / gain(hertz, run.rate)

    def size(values: Array) -> float:
        return float(np.sqrt(np.mean(np.abs(values) ** 2)))

    measured = [[amplitudes(one, s) for s in ("power", "reactive", "angle", "voltage")] for one in usable]
    angles = [angle for _, _, angle, _ in measured if angle is not None]
    largest = max(angles, key=size, default=np.zeros(1))
    flows = []
    for channel, (power, reactive, angle, voltage) in zip(usable, measured, strict=True):
        assert power is not None and angle is not None
        point = channel.point
        active = np.pi * hertz * np.mean(power * angle.conj())
        pushed = None if reactive is None or voltage is None else np.mean(reactive * voltage.conj())
        half = (span.stop - span.start) // 2
        first, second = point.power[span][:half], point.power[span][half:]
        flows.append(
            Flow(
                point=point.name,
                is_unit=isinstance(point, Generator),
                bus=point.bus,
                far=point.far if isinstance(point, Line) else "",
                swing=2 * size(power),
                reactive_swing=None if reactive is None else 2 * size(reactive),
                load=channel.load,
                energy=float(active.imag + (0 if pushed is None else np.pi * hertz * pushed.imag)),
                active_energy=float(active.imag),
                stored=float(active.real),
                support=None if pushed is None else float(pushed.real),
                excitation=None
                if pushed is None or voltage is None
                else float(pushed.real / (size(voltage) * size(power) or np.inf)),
                field=None if reactive is None or voltage is None else _field(channel, power, reactive, voltage),
                rotor=None if reactive is None or voltage is None else _rotor(channel, power, reactive, voltage, angle),
                by_frequency=point.derived == "angle",
                motion=2 * size(angle) * hertz * (1 if run.from_pmus else 2 * np.pi),
                phase=float(np.degrees(np.angle(np.mean(angle * largest.conj())))),
                drift=float(second.mean() - first.mean()) * run.rate / max(half, 1),
                absorbs=isinstance(point, Generator) and float(first.mean()) < -ABSORBS * channel.load,
            )
        )
    return tuple(flows)


def _behind(channel: Channel, x: Array | float, power: Array, reactive: Array, voltage: Array) -> tuple[Array, Array]:
    """The swings of size and of angle that E = V + jXI adds to the terminal's angle, linearised, in pu on its load."""
    assert channel.point.reactive is not None
    load = channel.load or np.inf
    p, q = level(channel.point.power) / load, level(channel.point.reactive) / load
    along, across = 1 + x * q, x * p
    moved_along, moved_across = voltage + x * (reactive / load - q * voltage), x * (power / load - p * voltage)
    size = np.hypot(along, across)
    return (along * moved_along + across * moved_across) / size, (along * moved_across - across * moved_along) / size**2


def _field(channel: Channel, power: Array, reactive: Array, voltage: Array) -> float:
    """For the reactance that leaves it stillest."""
    moved = np.linalg.norm(_behind(channel, REACTANCES, power, reactive, voltage)[0] / REACTANCES, axis=1)
    return float(moved.min() * channel.load / (np.linalg.norm(power) or np.inf))


def _rotor(channel: Channel, power: Array, reactive: Array, voltage: Array, angle: Array) -> float:
    turned = angle + _behind(channel, ROTOR_REACTANCE, power, reactive, voltage)[1]
    product = np.mean(power * turned.conj())
    return float(np.degrees(np.arctan2(product.imag, abs(product.real))))
