"""Seeded random networks and incidents from gridwhy's own simulator, each with its truth."""

from dataclasses import dataclass, replace

import numpy as np

from gridwhy.analysis.register import EARTHINGS, Register
from gridwhy.analysis.simulation import (
    FarEnd,
    Feeder,
    Network,
    Protection,
    Recorder,
    ShortCircuit,
    Simulation,
    Switching,
    record,
    simulate,
)
from gridwhy.analysis.simulation.network import CABLE, FAULT_TYPES, OVERHEAD, TRANSMISSION
from gridwhy.analysis.simulation.recorders import delay


@dataclass(frozen=True, eq=False)
class Case:
    simulation: Simulation
    recorder: Recorder
    seed: int

    def recording(self, started="2026-01-01", **changes):
        return record(self.simulation, replace(self.recorder, **changes), f"case {self.seed}", started, self.seed)

    @property
    def register(self):
        return Register(self.simulation.network.lines())

    @property
    def truth(self):
        """In the words of `Analysis.summary`."""
        simulation, recorder, incident = self.simulation, self.recorder, self.simulation.incident
        if not isinstance(incident, ShortCircuit):
            return {"fault": "none"}
        swap = {"BG": "CG", "CG": "BG", "AB": "CA", "CA": "AB", "ABG": "CAG", "CAG": "ABG"} if recorder.swapped else {}
        ours, start = recorder.bay in ("", incident.feeder), delay(simulation, recorder)
        km = simulation.network.feeder(incident.feeder).length_km - incident.km if recorder.far_end else incident.km
        return {
            "fault": swap.get(incident.type, incident.type),
            "feeder": None if recorder.bay else incident.feeder,
            "direction": None if incident.feeder == "bus" and not recorder.bay else "forward" if ours else "reverse",
            "onset_ms": 1e3 * (simulation.strikes[0] - start),
            "cleared_ms": simulation.cleared and 1e3 * (simulation.cleared - start),
            "distance_km": km if ours and incident.feeder != "bus" else None,
        }


def _varied(random, conductor):
    r, x, zero, c = random.uniform((0.5, 0.85, 0.8, 0.7), (2, 1.15, 1.25, 1.3))
    z1, z0 = (complex(z.real * r, z.imag * x) for z in (conductor.z1, conductor.z0 * zero))
    return replace(conductor, z1=z1, z0=z0, c1=conductor.c1 * c, c0=conductor.c0 * c)


def _protection(random):
    pickup = random.uniform(0.004, 0.02)
    dead = random.uniform(0.15, 0.3) if random.random() < 0.5 else None
    return Protection(pickup, pickup + random.uniform(0.003, 0.08), random.uniform(0.03, 0.06), dead)


def _recorder(random, bay):
    return Recorder(
        bay,
        per_cycle=int(random.choice([16, 32, 64, 128])),
        gain_error=0.005,
        angle_error=0.2,
        contacts=random.random() < 0.6,
        swapped=random.random() < 0.15,
    )


def distribution(seed):
    """A radial network with any earthing. One case in five is no fault."""
    random = np.random.default_rng([1, seed])
    kv, earthing = float(random.choice([6.6, 11, 15, 20, 33])), EARTHINGS[seed % 4]
    feeders = []
    for number in range(1, random.integers(4, 7)):
        cable = number == 1 or random.random() < 0.4
        km = random.uniform(2, 10) if cable else random.uniform(4, 12) * kv / 11
        load = random.uniform(20, 170) * kv * 1.732e-3
        feeders.append(
            Feeder(f"F{number}", km, _varied(random, CABLE if cable else OVERHEAD), load, random.uniform(0, 0.7))
        )
    x = kv / 1.732 / random.uniform(4, 16)
    network = Network(
        f"N{seed}",
        kv,
        earthing,
        tuple(feeders),
        x * (random.uniform(0.05, 0.2) + 1j),
        x * (0.1 + 1j) * random.uniform(0.7, 1.5),
        neutral_ohm=kv * 577 / random.uniform(200, 1500),
        detuning=random.uniform(-0.1, 0.15),
        damping=random.uniform(0.02, 0.06),
        asymmetry=random.uniform(0, 0.004),
        frequency=float(random.choice([50, 60])),
        drift=random.normal(0, 0.02),
        fifth=random.uniform(0, 0.025),
    )
    feeder, onset = feeders[random.integers(len(feeders))], random.uniform(0.09, 0.13)
    if random.random() < 0.2:
        kind = str(random.choice(["load", "motor", "capacitor", "inrush"]))
        incident = Switching(kind, feeder.name, random.uniform(0.03, 0.15) * kv, onset)
    else:
        kind = FAULT_TYPES[random.integers(3) if random.random() < 0.6 else random.integers(3, 10)]
        single = kind in FAULT_TYPES[:3]
        weak = single and earthing in ("isolated", "compensated")
        ohm = np.exp(random.uniform(np.log(0.2), np.log(1500 if weak else 15 if single else 1.5)))
        nature = str(random.choice(["permanent", "transient"]))
        if weak and ohm < 100:
            nature = str(random.choice(["permanent", "self-clearing", "intermittent"]))
        where = "bus" if weak and random.random() < 0.1 else feeder.name
        km = random.uniform(0.05, 0.98) * feeder.length_km
        incident = ShortCircuit(kind, where, km, ohm, onset, nature, protection=None if weak else _protection(random))
    bay = random.choice(["", feeder.name, feeders[random.integers(len(feeders))].name], p=[0.45, 0.4, 0.15])
    return Case(simulate(network, incident, 0.75), _recorder(random, str(bay)), seed)


def awkward(seed):
    """`distribution`, with poor instruments, and by turns a wiring slip, a saturating CT or a rarer incident."""
    case, random = distribution(seed), np.random.default_rng([3, seed])
    network, incident = case.simulation.network, case.simulation.incident
    recorder = replace(case.recorder, gain_error=0.01, angle_error=0.4, noise=0.002)
    twist, weak = random.integers(7), isinstance(incident, ShortCircuit) and not incident.protection
    if twist == 0:
        recorder = replace(recorder, reversed_residual=recorder.bay or str(random.choice(["F1", incident.feeder])))
    elif twist == 1:
        recorder = replace(recorder, ct_limit=random.uniform(1500, 5000))
    elif twist == 2 and not weak:
        incident = Switching("sag", "", random.uniform(0.1, 0.5), incident.onset, random.uniform(0.06, 0.3))
        if random.random() < 0.5:
            incident, recorder = None, replace(recorder, lost_voltage=(str(random.choice(list("ABC"))), 0.11))
    elif twist == 3 and weak:
        incident = replace(incident, ohm=random.uniform(1000, 4000), nature="permanent")
    elif twist == 3 and isinstance(incident, ShortCircuit) and incident.type in FAULT_TYPES[:3]:
        incident = replace(incident, ohm=random.uniform(15, 100))
    elif twist == 4 and isinstance(incident, ShortCircuit) and incident.type in FAULT_TYPES[:3]:
        incident = replace(incident, nature="self-clearing", protection=None, ohm=min(incident.ohm, 100))
    elif twist == 5:
        network = replace(network, asymmetry=random.uniform(0.004, 0.012), drift=random.uniform(-0.2, 0.2))
    return Case(simulate(network, incident, 0.75), recorder, seed)


def transmission(seed):
    """A fault on a line that is fed from both ends, seen from ours. `recording(far_end=True)` is the other's."""
    random = np.random.default_rng([2, seed])
    kv = float(random.choice([110, 220, 400]))
    km = random.uniform(0.15, 0.7) * kv

    def source():
        x = kv / 1.732 / random.uniform(4, 30)
        return x * (random.uniform(0.04, 0.2) + 1j), x * (random.uniform(0.04, 0.3) + 1j) * random.uniform(0.6, 2)

    far = FarEnd(f"Far{seed}", "L1", *source(), random.uniform(-15, 15))
    conductor = replace(TRANSMISSION, z1=complex(random.uniform(0.02, 0.12), random.uniform(0.3, 0.42)))
    line = Feeder("L1", km, conductor, 0, far_end=far)
    network = Network(f"T{seed}", kv, "solid", (line,), *source(), frequency=float(random.choice([50, 60])))
    kind = FAULT_TYPES[random.integers(3) if random.random() < 0.6 else random.integers(3, 10)]
    ohm = np.exp(random.uniform(np.log(0.5), np.log(40 if kind in FAULT_TYPES[:3] else 4)))
    where, onset = random.uniform(0.03, 0.97) * km, random.uniform(0.09, 0.13)
    fault = ShortCircuit(kind, "L1", where, ohm, onset, "transient", protection=_protection(random))
    return Case(simulate(network, fault, 0.6), _recorder(random, "L1"), seed)
