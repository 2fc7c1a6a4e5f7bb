"""Simulated relay records of feeder faults at any time and station, for tests of many events."""

from dataclasses import replace
from functools import cache

from gridwhy.analysis.simulation.demo import RIVERSIDE
from gridwhy.analysis.simulation.incidents import simulate
from gridwhy.analysis.simulation.network import Protection, ShortCircuit, Switching
from gridwhy.analysis.simulation.recorders import Recorder, record
from gridwhy.files.comtrade_writer import write_comtrade
from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.inbox.records import Inbox


@cache
def _simulated(fault, feeder, breaker):
    if fault == "inrush":
        return simulate(RIVERSIDE, Switching("inrush", feeder, 8.0, 0.1), 0.36)
    return simulate(
        RIVERSIDE, ShortCircuit(fault, feeder, 4.0, 0.3, 0.1, protection=Protection(0.008, 0.03, breaker)), 0.36
    )


def write(
    folder, name, started, fault="AG", feeder="Feeder 1", station="Riverside", breaker=0.04, whole=False, clock=0
):
    """A relay's record, or with `whole` the station recorder's. Its noise follows from its name."""
    recorder = Recorder(clock=clock) if whole else Recorder(feeder, per_cycle=32, clock=clock)
    seed = int.from_bytes(name.encode()) % 2**32
    made = record(_simulated(fault, feeder, breaker), recorder, name, started, seed=seed)
    write_comtrade(replace(made, station=station), folder / f"{name}.cfg")
    return folder / f"{name}.cfg"


def take(workspace, *files):
    """The records' ids."""
    return [result.record_id for result in Intake(workspace).files(files)]


def review(workspace, decision_id, verdict=None):
    stored = workspace.decisions.get(decision_id)
    workspace.reviews.add(stored, "Ana", "Seen on patrol", verdict)
    Inbox(workspace).reviewed(stored.input)
