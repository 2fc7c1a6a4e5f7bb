"""A network built as a circuit: its source, its earthing, and each feeder's breaker, line and load."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gridwhy.analysis.simulation.circuit import BALANCED, COMMON, Circuit, by_sequence
from gridwhy.analysis.simulation.network import Feeder, Network
from gridwhy.arrays import Array

CONTACT = 1e3  # S, of a closed breaker pole
BUSBAR = 20e-9  # F to earth
LEAKAGE = 0.01  # of the charging current to earth
SKIN = 60.0  # a line's losses grow with frequency as if so many times its reactance lay across it
POWER_FACTOR = 0.95
SECTION_KM = 40.0  # the longest pi section


@dataclass(frozen=True, eq=False)
class Breaker:
    station: str
    bay: str
    bus: Array
    line: Array

    def pole(self, phase: int) -> str:
        """The name of its switch."""
        return f"{self.station}/{self.bay}/{phase}"

    def currents(self, states: Array) -> Array:
        """(steps, 3) into the line, while it is closed."""
        return CONTACT * (states[:, self.bus] - states[:, self.line])


class Plant:
    """`tap` names a feeder and a distance at which a node is wanted."""

    def __init__(self, network: Network, tap: tuple[str, float]) -> None:
        self.network, self.omega = network, 2 * np.pi * network.frequency
        self.circuit = Circuit(2 * np.pi * (network.frequency + network.drift))
        self.peak = network.kv * 1e3 * np.sqrt(2 / 3)
        self.bus = self.tap = self.circuit.node(BUSBAR * np.eye(3))
        self.breakers: dict[str, list[Breaker]] = {}  # by feeder: ours, then any at the far end
        self.supply = self._source(self.bus, network.z1, self._earth(), 0.0)
        for feeder in network.feeders:
            self._feeder(feeder, tap[1] if feeder.name == tap[0] else None)

    def _earth(self) -> complex | None:
        """The source's zero-sequence impedance. A coil is tuned to the network, and its losses lie across it."""
        network = self.network
        if network.earthing != "compensated":
            return {"solid": network.z0, "resistor": network.z0 + 3 * network.neutral_ohm}.get(network.earthing)
        charging = self.omega * (BUSBAR + sum(each.conductor.c0 * each.length_km for each in network.feeders))
        self.circuit.conductance(self.bus, None, network.damping * charging * COMMON)
        return (0.005 + 1j) / (charging * (1 + network.detuning))

    def _source(self, bus: Array, z1: complex, z0: complex | None, angle: float) -> tuple[Array, Array]:
        per_henry = by_sequence(self.omega / z1.imag, self.omega / z0.imag if z0 else 0)
        current = self.circuit.branch(bus, None, by_sequence(z1.real, z0.real if z0 else 0), per_henry)
        self.circuit.source(current, per_henry, (self.peak * np.exp(1j * angle), self.peak * self.network.fifth))
        return current, per_henry

    def _feeder(self, feeder: Feeder, tap: float | None) -> None:
        length, conductor = feeder.length_km, feeder.conductor
        halves = 2 * int(np.ceil(length / SECTION_KM / 2))
        places = [length * at / halves for at in range(halves + 1)]
        if tap is not None and min(abs(tap - place) for place in places) > 1e-3 * length:
            places = sorted([*places, tap])
        nodes = [self.circuit.node(np.zeros((3, 3))) for _ in places]

        def node_at(km: float) -> Array:
            return nodes[int(np.abs(np.array(places) - km).argmin())]

        capacitance = by_sequence(conductor.c1, conductor.c0) + np.diag([self.network.asymmetry * conductor.c0, 0, 0])
        for (start, end), pair in zip(pairwise(places), pairwise(nodes), strict=True):
            self._series(*pair, conductor.z1 * (end - start), conductor.z0 * (end - start))
            for node in pair:
                self.circuit.capacitor(node, capacitance * (end - start) / 2)
                self.circuit.conductance(
                    node, None, LEAKAGE * self.omega * conductor.c0 * (end - start) / 2 * np.eye(3)
                )
        self.tap = self.tap if tap is None else node_at(tap)
        self.load(node_at(length / 2), feeder.load_mva * feeder.tapped)
        self.load(nodes[-1], feeder.load_mva * (1 - feeder.tapped))
        breakers = [Breaker(self.network.station, feeder.name, self.bus, nodes[0])]
        if far := feeder.far_end:
            breakers.append(Breaker(far.station, far.bay, self.circuit.node(BUSBAR * np.eye(3)), nodes[-1]))
            self._source(breakers[1].bus, far.z1, far.z0, np.radians(far.angle))
        for breaker in breakers:
            for phase, alone in enumerate(np.eye(3)):
                self.circuit.conductance(breaker.bus, breaker.line, CONTACT * np.diag(alone), breaker.pole(phase))
        self.breakers[feeder.name] = breakers

    def _series(self, node: Array, other: Array, z1: complex, z0: complex) -> None:
        """A branch with a damping conductance across it, which together have these impedances at the fundamental."""
        across = [min(1 / (SKIN * z.imag), (1 / z).real / 2) for z in (z1, z0)]
        one, zero = (1 / (1 / z - siemens) for z, siemens in zip((z1, z0), across, strict=True))
        per_henry = by_sequence(self.omega / one.imag, self.omega / zero.imag)
        self.circuit.branch(node, other, by_sequence(one.real, zero.real), per_henry)
        self.circuit.conductance(node, other, by_sequence(*across))

    def load(self, node: Array, mva: float, power_factor: float = POWER_FACTOR, switch: str = "") -> None:
        """Behind delta windings, so it draws no zero sequence. Its reactive part has an X/R of 5."""
        if mva > 0:
            siemens = mva / self.network.kv**2
            reactive = siemens * np.sqrt(1 - power_factor**2)
            z = 1 / (reactive * (0.2 - 1j))
            self.circuit.conductance(node, None, (siemens * power_factor - 0.2 * reactive) * BALANCED, switch)
            self.circuit.branch(node, None, z.real * BALANCED, self.omega / z.imag * BALANCED, switch)
