"""Scenarios for the ten-generator simulator: faults, load changes and what the sensors make of them."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.grid.dynamics import RATE, Trajectory, integrate, network
from gridwhy.grid.runs import SIMULATED_UNITS, Generator, Run, key
from gridwhy.grid.smoothing import low_pass

Fault: TypeAlias = Literal["healthy", "incipient", "abrupt", "oscillation"]
Start: TypeAlias = Literal["paper", "random"]

FAULTS: tuple[Fault, ...] = get_args(Fault)
GENERATORS = tuple(f"G{number}" for number in range(1, 11))
PAPER_FAULTY = ("G1", "G10")
START_UP_S = 4.0  # the start-up swing dwarfs any fault until then

PAPER_ANGLES = np.array([58, 65, 69, 56.2, 55, 71, 50, 63, 64, 71])  # degrees
PAPER_SPEEDS = np.array([62.5, 58.7, 63, 57.6, 63, 57.8, 58.6, 58.8, 62.1, 63.4])  # Hz
SENSOR_NOISE = {"angle": 0.002, "speed": 0.005, "power": 0.01, "control": 0.01}  # standard deviations
# Each power meter's fixed error in pu (sd 0.03). It belongs to the meter, so every run shares it.
METER_BIAS = np.array([0.021, -0.034, 0.008, 0.047, -0.015, -0.029, 0.036, -0.006, -0.044, 0.025])

FAULT_HOLD_S = 0.1
BURST_START_S, BURST_S, BURST_SIZE = 5.0, 5.0, 5.0
LOAD_WANDER, LOAD_WANDER_S, LOAD_STEP = 0.01, 2.0, 0.2
FORCING = 4.0  # rad/s²: the sine that a failing governor adds
RANGES = {"frequency": (0.3, 3), "amplitude": (0, 3), "noise": (0, 10), "duration": (6, 600), "seed": (0, 2**63)}


@dataclass(frozen=True)
class Scenario:
    """The defaults are the paper's incipient scenario, with our sensor noise and load changes."""

    fault: Fault = "incipient"
    generators: tuple[str, ...] = PAPER_FAULTY  # the faulty ones
    onset: float = 0.0  # s
    amplitude: float = 1.0  # times the paper's fault
    noise: float = 1.0  # times SENSOR_NOISE
    load_changes: bool = True
    start: Start = "paper"
    duration: float = 20.0  # s
    seed: int = 0
    frequency: float = 1.0  # Hz, of a forced oscillation

    def __post_init__(self) -> None:
        if self.fault not in FAULTS:
            raise GridwhyError(f"Scenario: there is none called {self.fault!r}. Choose {', '.join(FAULTS)}.")
        if self.start not in get_args(Start):
            raise GridwhyError(f"Scenario: there is no start called {self.start!r}. Choose paper or random.")
        for name in self.generators:
            if key(name) not in map(key, GENERATORS):
                raise GridwhyError(f"Scenario: there is no generator {name!r}. Choose from G1 to G10.")
        if self.fault != "healthy" and not self.generators:
            raise GridwhyError("Scenario: a fault needs a generator. Choose at least one, or the healthy scenario.")
        for setting, (low, high) in (RANGES | {"onset": (0, self.duration - 1)}).items():
            if not low <= (value := getattr(self, setting)) <= high:
                raise GridwhyError(f"Scenario: the {setting} is {value:g}. Choose one from {low:g} to {high:g}.")

    @property
    def faulty(self) -> tuple[str, ...]:
        """The generators that really are faulty, in the grid's order."""
        chosen = set(map(key, self.generators)) if self.fault != "healthy" and self.amplitude else set()
        return tuple(name for name in GENERATORS if key(name) in chosen)

    @property
    def words(self) -> str:
        return f"forced oscillation of {self.frequency:g} Hz" if self.fault == "oscillation" else f"{self.fault} fault"

    @property
    def title(self) -> str:
        what = f"{self.words} on {', '.join(self.faulty)}" if self.faulty else "healthy run"
        return f"Simulated {what}, seed {self.seed}"


def location_scenario(seed: int, *, healthy: bool = False, amplitude: float = 1.0) -> Scenario:
    """A run from a random start, in which one or two random generators develop a fault between 5 and 14 s."""
    random = np.random.default_rng([seed, 1])
    chosen = random.choice(len(GENERATORS), size=random.integers(1, 3), replace=False)
    return Scenario(
        "healthy" if healthy else "incipient",
        tuple(GENERATORS[i] for i in chosen),
        onset=round(random.uniform(5, 14), 2),
        amplitude=amplitude,
        start="random",
        seed=seed,
    )


def simulate(scenario: Scenario) -> Run:
    """The run as its sensors record it, to six decimals."""
    true = trajectory(scenario)
    random = _stream(scenario, "sensors")
    read = {
        signal: getattr(true, signal) + scenario.noise * spread * random.standard_normal(true.angle.shape)
        for signal, spread in SENSOR_NOISE.items()
    }
    read["power"] += METER_BIAS[:, None]
    generators = tuple(
        Generator(name, **{signal: values[i].round(6) for signal, values in read.items()})
        for i, name in enumerate(GENERATORS)
    )
    return Run(scenario.title, _time(scenario), generators, SIMULATED_UNITS, simulated=True)


def trajectory(scenario: Scenario) -> Trajectory:
    if scenario.start == "paper":
        angle, speed = np.radians(PAPER_ANGLES - PAPER_ANGLES.mean()), (PAPER_SPEEDS - 60) / 60
    else:
        angle, speed = _stream(scenario, "start").uniform(-1, 1, (2, len(GENERATORS))) * [[0.2], [0.055]]
    return integrate(angle, speed, _fault_signal(scenario), _load_power(scenario))


def mean_fault(scenario: Scenario, generator: str) -> float:
    """The power that the fault adds to one generator, on average from its onset on, in pu."""
    place = GENERATORS.index(generator)
    return float(_fault_signal(scenario)[_time(scenario) >= scenario.onset, place].mean() * network().inertia[place])


def _stream(scenario: Scenario, purpose: str) -> np.random.Generator:
    """A random stream for each purpose, so that changing one setting leaves the rest of the run as it was."""
    return np.random.default_rng([scenario.seed, *purpose.encode()])


def _time(scenario: Scenario) -> Array:
    return np.arange(round(scenario.duration * RATE) + 1) / RATE


def _fault_signal(scenario: Scenario) -> Array:
    time = _time(scenario)[:, None]
    draw = np.arange(len(time)) // round(FAULT_HOLD_S * RATE)
    incipient, burst = _stream(scenario, "fault").random((2, draw[-1] + 1, len(GENERATORS)))[:, draw]
    if scenario.fault == "abrupt":
        begins = max(BURST_START_S, scenario.onset)
        incipient = incipient + BURST_SIZE * burst * ((time >= begins) & (time < begins + BURST_S))
    if scenario.fault == "oscillation":
        incipient = FORCING * np.sin(2 * np.pi * scenario.frequency * (time - scenario.onset))
    return scenario.amplitude * incipient * (time >= scenario.onset) * np.isin(GENERATORS, scenario.faulty)


def _load_power(scenario: Scenario) -> Array:
    """Each load wanders (Ornstein–Uhlenbeck), and one steps."""
    time, share = _time(scenario), network().load_share
    if not scenario.load_changes:
        return np.zeros((len(time), len(share)))
    random = _stream(scenario, "loads")
    kept = np.exp(-1 / (RATE * LOAD_WANDER_S))
    shocks = random.standard_normal((share.shape[1], len(time))) * LOAD_WANDER * np.sqrt((1 + kept) / (1 - kept))
    shocks[:, 0] = 0
    loads = np.array([low_pass(shock, kept) for shock in shocks])
    stepped, size = random.integers(len(loads)), random.uniform(-LOAD_STEP, LOAD_STEP)
    loads[stepped, time >= random.uniform(START_UP_S, scenario.duration)] += size
    return (share @ loads).T
