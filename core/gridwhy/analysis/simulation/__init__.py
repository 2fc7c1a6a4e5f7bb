"""A three-phase simulator of a station and its feeders, and the records that its relays and recorders would keep."""

from gridwhy.analysis.simulation.demo import demo_records
from gridwhy.analysis.simulation.incidents import Simulation, simulate
from gridwhy.analysis.simulation.network import FarEnd, Feeder, Network, Protection, ShortCircuit, Switching
from gridwhy.analysis.simulation.recorders import Recorder, record

__all__ = [
    "FarEnd",
    "Feeder",
    "Network",
    "Protection",
    "Recorder",
    "ShortCircuit",
    "Simulation",
    "Switching",
    "demo_records",
    "record",
    "simulate",
]
