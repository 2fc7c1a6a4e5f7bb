"""A station, its feeders, and what happens to them. Values are primary; a line's are for each kilometre."""

from dataclasses import dataclass
from typing import Literal

from gridwhy.analysis.register import EARTHINGS, Line
from gridwhy.errors import GridwhyError

FAULT_TYPES = ("AG", "BG", "CG", "AB", "BC", "CA", "ABG", "BCG", "CAG", "ABC")
BUS = "bus"


@dataclass(frozen=True)
class Conductor:
    z1: complex  # Ω
    z0: complex
    c1: float  # F
    c0: float


OVERHEAD = Conductor(0.2 + 0.36j, 0.35 + 1.45j, 10e-9, 5e-9)
CABLE = Conductor(0.16 + 0.12j, 0.75 + 0.4j, 280e-9, 280e-9)
TRANSMISSION = Conductor(0.06 + 0.39j, 0.25 + 1.2j, 9.4e-9, 6e-9)


@dataclass(frozen=True)
class FarEnd:
    """A second station that feeds the line from its other end. It is solidly earthed."""

    station: str
    bay: str
    z1: complex  # Ω, of its source
    z0: complex
    angle: float = -8.0  # degrees by which its source leads ours


@dataclass(frozen=True)
class Feeder:
    name: str
    length_km: float
    conductor: Conductor = OVERHEAD
    load_mva: float = 2.0
    tapped: float = 0.4  # the share of the load that hangs half way along; the rest is at the end
    far_end: FarEnd | None = None


@dataclass(frozen=True)
class Network:
    station: str
    kv: float  # between phases
    earthing: str
    feeders: tuple[Feeder, ...]
    z1: complex = 0.1 + 1.4j  # Ω, of the source
    z0: complex = 0.1 + 1.2j  # and with its star point earthed solidly
    neutral_ohm: float = 20.0  # the earthing resistor
    detuning: float = 0.05  # by how much the coil's current exceeds the network's charging current
    damping: float = 0.04  # the coil's losses, as a share of its current
    asymmetry: float = 0.001  # by how much phase A's capacitance to earth exceeds the others'
    frequency: float = 50.0
    drift: float = 0.0  # Hz by which the system runs fast
    fifth: float = 0.008  # the source's fifth harmonic, as a share of its fundamental

    def __post_init__(self) -> None:
        if self.earthing not in EARTHINGS:
            raise GridwhyError(f"{self.earthing!r} is no earthing. Use one of: {', '.join(EARTHINGS)}.")
        if not self.feeders or len({feeder.name for feeder in self.feeders} - {BUS}) < len(self.feeders):
            raise GridwhyError("A network needs at least one feeder, each with a name of its own.")

    def feeder(self, name: str) -> Feeder:
        for feeder in self.feeders:
            if feeder.name == name:
                return feeder
        raise GridwhyError(f"{self.station} has no feeder {name!r}. Name one that it has.")

    def lines(self) -> tuple[Line, ...]:
        """Its rows of the line register, with those of any far ends."""
        rows = []
        for feeder in self.feeders:
            z1, z0 = (z * feeder.length_km for z in (feeder.conductor.z1, feeder.conductor.z0))
            r1, x1, r0, x0 = (round(value, 4) for value in (z1.real, z1.imag, z0.real, z0.imag))
            ends = [(self.earthing, self.station, feeder.name)]
            ends += [("solid", feeder.far_end.station, feeder.far_end.bay)] if feeder.far_end else []
            rows += [Line(feeder.length_km, r1, x1, r0, x0, *end) for end in ends]
        return tuple(rows)


@dataclass(frozen=True)
class Protection:
    """What the feeder's relay and breaker do. They follow these times, in seconds; they measure nothing."""

    pickup: float = 0.008  # after the onset
    trip: float = 0.025  # after the onset
    parting: float = 0.04  # from the trip until the contacts part; each pole then waits for its current's zero
    dead_time: float | None = None  # from then until it closes again; None for no reclose


@dataclass(frozen=True)
class ShortCircuit:
    """Any fault, an earth fault of a few amperes too."""

    type: str  # one of FAULT_TYPES
    feeder: str  # or BUS
    km: float = 0.0
    ohm: float = 1.0  # in each faulted phase
    onset: float = 0.1
    # A transient fault is gone once its line is dead. The last two strike at the next peak of their phase's voltage.
    nature: Literal["permanent", "transient", "self-clearing", "intermittent"] = "permanent"
    burning: float = 0.002  # seconds before a strike can go out at a current zero
    protection: Protection | None = None

    def __post_init__(self) -> None:
        if self.type not in FAULT_TYPES or not self.ohm > 0:
            raise GridwhyError(f"A fault needs a resistance above 0, and one of the types {', '.join(FAULT_TYPES)}.")


@dataclass(frozen=True)
class Switching:
    """Something that is no fault on this network. A sag comes from the source, and needs no feeder."""

    kind: Literal["load", "motor", "capacitor", "inrush", "sag"]
    feeder: str = ""
    size: float = 1.0  # MVA; for a sag, the share of the voltage that is lost
    onset: float = 0.1
    lasting: float = 0.1  # seconds, of a sag
