"""Runs a network through a fault or a switching, and notes what truly happened."""

from dataclasses import dataclass, field

import numpy as np

from gridwhy.analysis.simulation.circuit import BALANCED, Process, Run, zero_of
from gridwhy.analysis.simulation.network import BUS, Network, Protection, ShortCircuit, Switching
from gridwhy.analysis.simulation.plant import Breaker, Plant
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError

STEPS_IN_A_CYCLE = 256
RESTRIKE = 0.75  # of the normal peak: what the gap of an intermittent fault withstands
RELAY_RESET = 0.015  # s after its current stops
KNEE = 1.15  # the flux at which a transformer's core saturates, over its normal peak
REMANENCE = (0.6, -0.3, -0.3)
MAGNETISING = 0.005  # of its rated current
SATURATED = 0.03 + 0.3j  # its impedance then, per unit
_ON = "on"


@dataclass(eq=False)
class Simulation:
    """Times are in seconds. `contacts` has each breaker's changes of "pickup", "trip" and "open", in turn."""

    network: Network
    incident: ShortCircuit | Switching | None
    plant: Plant
    run: Run
    strikes: list[float] = field(default_factory=list)  # each time that the fault began
    cleared: float | None = None  # the first time that its current stopped at our end
    contacts: dict[tuple[Breaker, str], list[float]] = field(default_factory=dict)

    def voltages(self, node: Array) -> Array:
        """(3, steps)"""
        return self.run.states[:, node].T

    def currents(self, breaker: Breaker) -> Array:
        """(3, steps)"""
        return breaker.currents(self.run.states).T * [self.run.was_closed(breaker.pole(at)) for at in range(3)]

    def change(self, breaker: Breaker, *contacts: str) -> None:
        for contact in contacts:
            self.contacts.setdefault((breaker, contact), []).append(self.run.time)


def simulate(network: Network, incident: ShortCircuit | Switching | None = None, seconds: float = 0.4) -> Simulation:
    """With no incident, steady running."""
    tap = ("", 0.0)
    if incident is not None and incident.feeder not in ("", BUS):
        length = network.feeder(incident.feeder).length_km
        tap = (incident.feeder, incident.km if isinstance(incident, ShortCircuit) else length / 2)
        if not 0 <= tap[1] <= length:
            raise GridwhyError(f"{incident.feeder} is {length:g} km long. Put the fault on it.")
    plant = Plant(network, tap)
    core = _connect(plant, incident)
    poles = {breaker.pole(at) for ends in plant.breakers.values() for breaker in ends for at in range(3)}
    step = 1 / (network.frequency * STEPS_IN_A_CYCLE)
    simulation = Simulation(network, incident, plant, Run(plant.circuit, poles, step, round(seconds / step)))
    if isinstance(incident, ShortCircuit):
        simulation.run.start(_fault(simulation, incident))
    elif incident is not None:
        simulation.run.start(_switching(simulation, incident, core))
    simulation.run.finish()
    return simulation


def _phases(fault: ShortCircuit) -> list[int]:
    return ["ABC".index(letter) for letter in fault.type.removesuffix("G")]


def _connect(plant: Plant, incident: ShortCircuit | Switching | None) -> Array | None:
    """Adds what the incident switches in. For a transformer, gives the states of its magnetising currents."""
    circuit, node = plant.circuit, plant.tap
    if isinstance(incident, ShortCircuit):
        touched = np.isin(range(3), _phases(incident)).astype(float)
        star = 0 if incident.type.endswith("G") else np.outer(touched, touched) / touched.sum()
        circuit.conductance(node, None, (np.diag(touched) - star) / incident.ohm, _ON)
    elif incident is None:
        pass
    elif incident.kind in ("load", "motor"):
        plant.load(node, incident.size, 0.95 if incident.kind == "load" else 0.25, _ON)
    elif incident.kind == "sag":
        circuit.source(*plant.supply, (-incident.size * plant.peak, 0), _ON)
    elif incident.kind == "capacitor":
        ohms = plant.network.kv**2 / incident.size
        bank = circuit.node(np.eye(3) / (plant.omega * ohms))
        circuit.branch(node, bank, 0.004 * ohms * BALANCED, plant.omega / (0.002 * ohms) * BALANCED, _ON)
    else:
        return _transformer(plant, incident)
    return None


def _transformer(plant: Plant, incident: Switching) -> Array:
    """Three windings in delta, each with one inductance below its knee and another above."""
    circuit, ohms = plant.circuit, 3 * plant.network.kv**2 / incident.size
    across = np.eye(3) - np.roll(np.eye(3), 1, axis=1)
    core = circuit.states(3)
    circuit.drive(plant.tap, core, -across.T)
    for at, alone in enumerate(map(np.diag, np.eye(3))):
        for switch, reactance in ((f"iron {at}", 1 / MAGNETISING), (f"air {at}", SATURATED.imag)):
            per_henry = plant.omega / (reactance * ohms) * alone
            circuit.drive(core, plant.tap, per_henry @ across, switch)
            circuit.drive(core, core, -per_henry * SATURATED.real * ohms, switch)
    return core


def _switching(simulation: Simulation, incident: Switching, core: Array | None) -> Process:
    run = simulation.run
    yield incident.onset
    run.closed.add(_ON)
    if incident.kind == "sag":
        yield incident.onset + incident.lasting
        run.closed.remove(_ON)
    elif core is not None:
        normal = MAGNETISING * incident.size * 1e3 / (3 * simulation.network.kv) * np.sqrt(2)
        run.states[run.now, core] = normal * np.array(REMANENCE)
        for at, state in enumerate(core):
            run.start(_limb(run, at, state, KNEE * normal))


def _limb(run: Run, at: int, state: int, knee: float) -> Process:
    while True:
        run.closed.add(f"iron {at}")
        yield lambda states: np.abs(states[:, state]) > knee
        run.closed ^= {f"iron {at}", f"air {at}"}
        side = np.sign(run.states[run.now, state])
        yield lambda states, side=side: side * states[:, state] < knee  # type: ignore[misc]
        run.states[run.now, state] = side * knee
        run.closed.remove(f"air {at}")


def _fault(simulation: Simulation, fault: ShortCircuit) -> Process:
    run, plant = simulation.run, simulation.plant
    phase = plant.tap[_phases(fault)[0]]
    brief = fault.nature in ("self-clearing", "intermittent")
    yield fault.onset
    if brief:
        yield zero_of(lambda states: states[:, phase])
        yield run.time + 0.23 / simulation.network.frequency
    if fault.protection and fault.feeder != BUS:
        for breaker in plant.breakers[fault.feeder]:
            run.start(_protect(simulation, fault, fault.protection, breaker))
    while True:
        run.closed.add(_ON)
        simulation.strikes.append(run.time)
        if not brief:
            return
        yield run.time + fault.burning
        yield zero_of(lambda states: states[:, phase])
        run.closed.discard(_ON)
        if fault.nature == "self-clearing":
            simulation.cleared = run.time
            return
        yield run.time + 0.4 / simulation.network.frequency
        yield lambda states: np.abs(states[:, phase]) > RESTRIKE * plant.peak


def _protect(simulation: Simulation, fault: ShortCircuit, times: Protection, breaker: Breaker) -> Process:
    run, poles = simulation.run, {breaker.pole(at) for at in range(3)}
    for shot in (0, 1):
        onset = run.time
        yield onset + times.pickup
        simulation.change(breaker, "pickup")
        yield onset + times.trip
        simulation.change(breaker, "trip")
        yield run.time + times.parting
        simulation.change(breaker, "open")
        for at in range(3):
            run.start(_interrupt(simulation, fault, breaker, at))
        parted = run.time
        yield parted + 0.5 / simulation.network.frequency + RELAY_RESET
        simulation.change(breaker, "pickup", "trip")
        if shot or times.dead_time is None:
            return
        yield parted + times.dead_time / 2
        if fault.nature == "transient":
            run.closed.discard(_ON)
        yield parted + times.dead_time
        run.closed |= poles
        simulation.change(breaker, "open")
        if _ON not in run.closed:
            return


def _interrupt(simulation: Simulation, fault: ShortCircuit, breaker: Breaker, phase: int) -> Process:
    run = simulation.run
    yield zero_of(lambda states: breaker.currents(states)[:, phase])
    ours = {breaker.pole(at) for at in _phases(fault)}
    run.closed.discard(breaker.pole(phase))
    stopped = len(ours & run.closed) <= (0 if fault.type.endswith("G") else 1)
    if stopped and simulation.cleared is None and breaker.station == simulation.network.station:
        simulation.cleared = run.time
