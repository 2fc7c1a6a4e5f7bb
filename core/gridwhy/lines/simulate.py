"""Simulated ground faults and non-faults on a 10 kV feeder. docs/line-simulator.md gives the equations and ranges."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.lines.simulation import circuit
from gridwhy.lines.simulation.circuit import PEAK_VOLTAGE, RATE, STEP, STRIKES, Chance, Fault, Network, Response
from gridwhy.lines.simulation.instruments import log_uniform, measure
from gridwhy.records.recording import Recording

CLASSES = ("low resistance", "high resistance", "arcing", "intermittent arcing")
NON_FAULTS = ("quiet", "switching", "inrush", "lightning", "ferroresonance")
NAME_PREFIXES = ("sim-", "non-fault-")

NOMINAL = 50.0  # Hz
OMEGA = 2 * np.pi * NOMINAL


def simulate(count: int, seed: int = 0, kinds: Sequence[str] = CLASSES) -> tuple[list[Recording], list[str]]:
    """`count` records and their labels, the kinds in turn. Different seeds share no record."""
    pairs = list(stream(count, seed, kinds))
    return [recording for recording, _ in pairs], [label for _, label in pairs]


def stream(count: int, seed: int = 0, kinds: Sequence[str] = CLASSES) -> Iterator[tuple[Recording, str]]:
    """The records of `simulate`, made one at a time."""
    if count < 1 or seed < 0 or not kinds:
        raise GridwhyError("Ask for at least one record and one kind, with a seed of 0 or more.")
    limits.FILES.check(count, "The simulation")
    for kind in kinds:
        _require_known(kind)
    turns = (kinds[number % len(kinds)] for number in range(count))
    return ((record(kind, seed, number), kind) for number, kind in enumerate(turns))


def record(kind: str, seed: int = 0, number: int = 0) -> Recording:
    """One record of 3I0 and U0. It depends on the three arguments alone."""
    _require_known(kind)
    rng = np.random.default_rng([seed, number, zlib.crc32(kind.encode())])
    if kind in CLASSES:
        network, fault, (current, voltage, _) = draw_fault(rng, kind)
        frequency, onset = network.frequency, fault.onset
    else:
        frequency, onset = rng.uniform(49.8, 50.2), rng.uniform(0.005, 0.02)
        current, voltage = _disturbance(rng, kind, frequency, onset)
    current, voltage = measure(rng, current, voltage, frequency)
    name = f"{NAME_PREFIXES[kind in NON_FAULTS]}{seed}-{number + 1:04d}"
    channels = {"I0": current, "U0": voltage}
    return Recording.of(name, channels, rate=RATE, frequency=NOMINAL, simulated=True)


def _require_known(kind: str) -> None:
    if kind not in CLASSES + NON_FAULTS:
        raise GridwhyError(f"There is no kind of record named {kind!r}. Choose from {', '.join(CLASSES + NON_FAULTS)}.")


def draw_fault(rng: np.random.Generator, kind: str) -> tuple[Network, Fault, Response]:
    """Draw until the fault behaves as its label says."""
    while True:
        network, fault = _network(rng), _fault(rng, kind)
        jitter = rng.lognormal(0, rng.uniform(0.03, 0.2), STRIKES)
        goes_out = rng.random(STRIKES) < (0.62 if kind == "intermittent arcing" else 0)
        pause = np.where(goes_out, np.abs(rng.normal(size=STRIKES)) * rng.uniform(0, 0.02), -1.0)
        response = circuit.respond(network, fault, Chance(jitter, pause))
        if _behaves(kind, response.conducting[int(fault.onset / STEP) :]):
            return network, fault, response


def _behaves(kind: str, conducting: Array) -> bool:
    gaps = np.diff(np.flatnonzero(np.append(conducting, True))) * STEP  # the last one is ended by the record
    if kind == "arcing":
        return bool(conducting.mean() >= 0.6 and gaps.max() <= 0.006)
    return kind != "intermittent arcing" or bool((gaps[:-1] > 0.008).any())


def _network(rng: np.random.Generator) -> Network:
    earthing = rng.choice(["isolated", "coil", "resistor"], p=[0.40, 0.45, 0.15])
    charging = log_uniform(rng, *{"isolated": (5, 30), "coil": (20, 120), "resistor": (30, 150)}[earthing])
    total = charging / (OMEGA * PEAK_VOLTAGE / 2**0.5)
    healthy_share = rng.uniform(0.15, 0.5)
    healthy = healthy_share * total
    healthy_inductance = 1 / ((2 * np.pi * log_uniform(rng, 800, 4000)) ** 2 * healthy)
    coil = 1 / (OMEGA**2 * total * (1 + rng.uniform(0.03, 0.15)))
    return Network(
        frequency=rng.uniform(49.8, 50.2),
        fifth=rng.uniform(0, 0.02),
        seventh=rng.uniform(0, 0.012),
        bus_capacitance=total - healthy,
        leakage=rng.uniform(0.02, 0.08) * OMEGA * total,
        own_share=rng.uniform(0.05, 0.4) / (1 - healthy_share),
        earthing_conductance=1 / log_uniform(rng, 10, 60) if earthing == "resistor" else 0.0,
        coil_inductance=coil if earthing == "coil" else np.inf,
        coil_resistance=OMEGA * coil / rng.uniform(20, 60),
        healthy_inductance=healthy_inductance,
        healthy_resistance=2 * rng.uniform(0.05, 0.3) * (healthy_inductance / healthy) ** 0.5,
        healthy_capacitance=healthy,
    )


def _fault(rng: np.random.Generator, kind: str) -> Fault:
    distance = rng.uniform(0.5, 15)
    onset = rng.uniform(0.005, 0.02)
    inductance = 1e-3 * (rng.uniform(0.5, 2) + rng.uniform(0.6, 2) * distance)
    line = rng.uniform(1, 10) + rng.uniform(0.3, 0.6) * distance
    angle = rng.uniform(*np.radians((55, 125) if kind.endswith("arcing") else (20, 160)))
    if kind == "low resistance":
        return Fault(onset, angle, inductance, line + log_uniform(rng, 1, 200))
    if kind == "high resistance":
        threshold = log_uniform(rng, 100, 1500) if rng.random() < 0.5 else 0.0
        return Fault(onset, angle, inductance, line + log_uniform(rng, 300, 5000), threshold)
    return Fault(
        onset,
        angle,
        inductance,
        line + log_uniform(rng, 5, 600),
        arc_time=log_uniform(rng, 1e-4, 1e-3),
        arc_power=log_uniform(rng, 300, 10_000),
        arc_voltage=log_uniform(rng, 200, 2000),
        asymmetry=rng.uniform(0.85, 1.15),
        breakdown=PEAK_VOLTAGE * (rng.uniform(0.1, 0.5) if kind == "arcing" else rng.uniform(0.5, 1.1)),
    )


def _disturbance(rng: np.random.Generator, kind: str, frequency: float, onset: float) -> tuple[Array, Array]:
    """The true 3I0 and U0 of an event that is no ground fault. These are drawn shapes, not circuit solutions."""
    since = np.maximum(np.arange(circuit.SAMPLES * circuit.STEPS) * STEP - onset, 0)
    if kind == "quiet":
        return np.zeros_like(since), np.zeros_like(since)
    if kind == "inrush":
        cut = rng.uniform(0, 0.6)
        pulses = np.maximum(np.sin(2 * np.pi * frequency * since) - cut, 0) / (1 - cut)
        pulses *= np.exp(-since / log_uniform(rng, 0.05, 0.5))
        return log_uniform(rng, 2, 30) * pulses, log_uniform(rng, 0.005, 0.05) * PEAK_VOLTAGE * pulses
    if kind == "ferroresonance":
        angle = 2 * np.pi * frequency / rng.choice([2, 3, 4]) * since
        shape = (np.sin(angle) + rng.uniform(0.1, 0.4) * np.sin(3 * angle)) * -np.expm1(-since / 0.005)
        return log_uniform(rng, 1, 10) * shape, rng.uniform(0.3, 1.2) * PEAK_VOLTAGE * shape
    ranges = {  # the ring's frequency in Hz, its decay in s, its peak in A, and its peak in per unit
        "switching": ((200, 1500), (0.002, 0.01), (2, 40), (0.02, 0.2)),
        "lightning": ((3000, 10_000), (2e-4, 1e-3), (20, 500), (0.1, 1)),
    }[kind]
    ring, decay, amperes, per_unit = (log_uniform(rng, low, high) for low, high in ranges)
    shape = np.sin(2 * np.pi * ring * since) * np.exp(-since / decay)
    return amperes * shape, per_unit * PEAK_VOLTAGE * shape
