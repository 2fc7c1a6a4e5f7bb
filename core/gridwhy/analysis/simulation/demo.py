"""The demo's records: a fortnight on four simulated stations."""

from dataclasses import replace

from gridwhy.analysis.register import Line
from gridwhy.analysis.simulation.incidents import simulate
from gridwhy.analysis.simulation.network import (
    CABLE,
    OVERHEAD,
    TRANSMISSION,
    Conductor,
    FarEnd,
    Feeder,
    Network,
    Protection,
    ShortCircuit,
    Switching,
)
from gridwhy.analysis.simulation.recorders import Recorder, record
from gridwhy.records.recording import Recording

_HEAVY = Conductor(0.11 + 0.33j, 0.26 + 0.9j, 11e-9, 5e-9)
RIVERSIDE = Network(
    "Riverside",
    33.0,
    "solid",
    tuple(
        Feeder(f"Feeder {number}", km, _HEAVY, mva)
        for number, (km, mva) in enumerate([(9.0, 6.0), (17.5, 4.0), (11.2, 7.0), (14.0, 5.0)], start=1)
    ),
    z1=0.05 + 0.8j,
    z0=0.05 + 0.55j,
)
HILLTOP = Network(
    "Hilltop",
    20.0,
    "compensated",
    (
        Feeder("Town", 7.5, CABLE, 3.0),
        Feeder("Forest", 18.0, OVERHEAD, 1.2),
        Feeder("Harbour", 5.2, CABLE, 2.4),
        Feeder("Farms", 22.0, OVERHEAD, 1.5),
    ),
)
NORTHGATE = Network(
    "Northgate",
    132.0,
    "solid",
    (
        Feeder(
            "Southgate line", 62.0, TRANSMISSION, 0.0, far_end=FarEnd("Southgate", "Northgate line", 2 + 14j, 4 + 19j)
        ),
    ),
    z1=0.6 + 8j,
    z0=0.5 + 7j,
)

_STATION = Recorder()
_Case = tuple[str, Network, ShortCircuit | Switching | None, float, dict[str, Recorder]]


def _cases() -> list[_Case]:
    """When, where, what and for how long; then each record's name and recorder."""
    quick, slow = Protection(0.006, 0.014, 0.052, 0.3), Protection(0.009, 0.03, 0.17)
    tree = ShortCircuit("AG", "Forest", 11.0, 60.0, nature="self-clearing")
    return [
        (
            "2026-03-16T14:32:07.210",
            RIVERSIDE,
            ShortCircuit("CG", "Feeder 4", 8.4, 0.2, 0.1, "transient", protection=quick),
            0.62,
            {
                "Riverside earth fault, station recorder": _STATION,
                "Riverside earth fault, feeder 4 relay": Recorder("Feeder 4", per_cycle=32, skip=0.02, clock=1.7),
            },
        ),
        (
            "2026-03-15T05:48:51.640",
            HILLTOP,
            ShortCircuit("BG", "Farms", 15.0, 400.0, 0.102),
            0.5,
            {"Hilltop standing earth fault": _STATION},
        ),
        (
            "2026-03-13T21:05:33.080",
            RIVERSIDE,
            ShortCircuit("BC", "Feeder 2", 5.1, 0.4, 0.104, protection=Protection(0.008, 0.03, 0.04, 0.3)),
            0.68,
            {"Riverside failed reclose": Recorder("Feeder 2", per_cycle=32)},
        ),
        (
            "2026-03-11T09:17:02.455",
            RIVERSIDE,
            ShortCircuit("ABC", "Feeder 1", 3.3, 0.3, 0.1, protection=slow),
            0.42,
            {"Riverside slow breaker": Recorder("Feeder 1", per_cycle=32)},
        ),
        (
            "2026-03-10T17:40:19.902",
            NORTHGATE,
            ShortCircuit(
                "AG", "Southgate line", 41.0, 12.0, 0.101, "transient", protection=Protection(0.01, 0.02, 0.04, 0.3)
            ),
            0.6,
            {
                "Northgate line fault, near end": Recorder("Southgate line"),
                "Southgate line fault, far end": Recorder("Southgate line", True, 32, skip=0.03, clock=-3600.0),
            },
        ),
        (
            "2026-03-08T11:26:44.318",
            RIVERSIDE,
            ShortCircuit("AG", "Feeder 3", 6.7, 2.0, 0.103, protection=Protection(0.008, 0.035, 0.04)),
            0.3,
            {"Riverside reversed residual CT": Recorder("Feeder 3", per_cycle=32, reversed_residual="Feeder 3")},
        ),
        *(
            (when, HILLTOP, replace(tree, ohm=ohm), 0.3, {f"Hilltop brief earth fault {count}": _STATION})
            for count, (when, ohm) in enumerate(
                [("2026-03-04T03:12:40.5", 90.0), ("2026-03-11T22:51:09.1", 60.0), ("2026-03-14T16:03:27.8", 40.0)], 1
            )
        ),
        (
            "2026-03-15T19:44:58.370",
            HILLTOP,
            replace(tree, ohm=25.0, nature="intermittent"),
            0.5,
            {"Hilltop intermittent earth fault": _STATION},
        ),
        (
            "2026-03-09T07:00:12.140",
            HILLTOP,
            Switching("capacitor", "Harbour", 2.0, 0.103),
            0.3,
            {"Hilltop capacitor switching": _STATION},
        ),
        (
            "2026-03-06T13:21:36.775",
            RIVERSIDE,
            Switching("inrush", "Feeder 1", 8.0, 0.1),
            0.36,
            {"Riverside transformer inrush": Recorder("Feeder 1", per_cycle=32)},
        ),
        (
            "2026-03-05T08:02:55.020",
            RIVERSIDE,
            Switching("load", "Feeder 2", 3.0, 0.1),
            0.3,
            {"Riverside load step": Recorder("Feeder 2", per_cycle=32)},
        ),
    ]


def demo_records() -> tuple[list[Recording], tuple[Line, ...]]:
    """The records, all marked as simulated, and the register's rows for their lines."""
    records: list[Recording] = []
    for started, network, incident, seconds, recorders in _cases():
        simulation = simulate(network, incident, seconds)
        for name, recorder in recorders.items():
            records.append(record(simulation, recorder, name, started, seed=len(records)))
    return records, (*RIVERSIDE.lines(), *HILLTOP.lines(), *NORTHGATE.lines())
