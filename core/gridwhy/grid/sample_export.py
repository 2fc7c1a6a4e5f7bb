"""A simulated forced oscillation, as PMUs at the ten generators' terminals would export it."""

import numpy as np

from gridwhy.arrays import Array
from gridwhy.grid.dynamics import RATE, network
from gridwhy.grid.runs import SIMULATED_COLUMN
from gridwhy.grid.simulation import GENERATORS, Scenario, trajectory

SCENARIO = Scenario("oscillation", ("G4",), onset=40.0, duration=100.0, frequency=1.2, start="random", seed=1)
SKIPPED_S = 20  # of the simulation, in which its start-up swing dies away
FRAME_RATE = 20  # a second
FIRST_FRAME = np.datetime64("2026-03-16T09:15:00.000")
BASE_MVA, RATED_KV, SYSTEM_HZ = 100, 22, 60
PHASOR_NOISE = 2e-4  # of a phasor's size, as a standard deviation
FREQUENCY_NOISE = 5e-4  # Hz


def sample_export(scenario: Scenario = SCENARIO) -> dict[str, Array]:
    """The export's columns: the time, each generator's phasors and frequency, and the mark of simulated data."""
    voltages, currents = _terminal_phasors(scenario)
    hertz = SYSTEM_HZ + np.gradient(np.unwrap(np.angle(voltages)), axis=1) * RATE / (2 * np.pi)
    frames = np.arange(SKIPPED_S * RATE, voltages.shape[1], RATE // FRAME_RATE)
    random, phase_kv = np.random.default_rng(scenario.seed), RATED_KV / np.sqrt(3)
    times = FIRST_FRAME + np.arange(len(frames)) * np.timedelta64(1000 // FRAME_RATE, "ms")
    columns = {"Time": np.datetime_as_string(times)}
    for at, name in enumerate(GENERATORS):
        for letter, unit, phasors in (
            ("V", "kV", voltages[at] * phase_kv),
            ("I", "A", currents[at] * 1000 * BASE_MVA / (3 * phase_kv)),
        ):
            read = phasors[frames] * (1 + random.normal(0, PHASOR_NOISE, (len(frames), 2)) @ [1, 1j])
            columns[f"{name}_{letter}_MAG ({unit})"] = np.abs(read).round(4)
            columns[f"{name}_{letter}_ANG (deg)"] = np.angle(read, deg=True).round(3)
        columns[f"{name}_FREQ (Hz)"] = random.normal(hertz[at, frames], FREQUENCY_NOISE).round(4)
    return columns | {SIMULATED_COLUMN: np.ones(len(frames), dtype=int)}


def _terminal_phasors(scenario: Scenario) -> tuple[Array, Array]:
    """Voltages and currents (machines, samples) in pu, on the network's side of each transient reactance."""
    grid, true = network(), trajectory(scenario)
    internal = grid.emf[:, None] * np.exp(1j * (grid.rest_angle[:, None] + true.angle))
    reactive = (internal * ((grid.conductance + 1j * grid.susceptance) @ internal).conj()).imag
    currents = ((true.power + 1j * reactive) / internal).conj()
    return internal - 1j * grid.reactance[:, None] * currents, currents
