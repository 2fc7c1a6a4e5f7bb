"""The wiring checks on simulated stations, sound and miswired: python tests/benchmarks/wiring_checks.py [SEED]"""

import sys
import time
from collections import Counter
from dataclasses import replace

import numpy as np

from gridwhy.analysis.simulation.demo import HILLTOP, RIVERSIDE
from gridwhy.analysis.simulation.incidents import simulate
from gridwhy.analysis.simulation.network import Protection, ShortCircuit
from gridwhy.analysis.simulation.recorders import Recorder, record
from gridwhy.records.bays import read_bays
from gridwhy.records.channels import recognise

NETWORKS = (RIVERSIDE, HILLTOP, replace(HILLTOP, earthing="isolated"), replace(HILLTOP, earthing="resistor"))
TYPES = ("AG", "BG", "CG", "AG", "BC", "CAG", "ABC")
# Each mistake's role, its factor, and the finding that it should give. The residual's show only in a fault to earth.
MISTAKES = {
    "A phase CT reversed": ("Ib", -1, "reversed"),
    "A VT reversed": ("Vc", -1, "reversed"),
    "A VT's ratio 20% low": ("Va", 0.8, "voltage-ratio"),
    "The residual CT reversed": ("I0", -1, "residual-reversed"),
    "The residual CT dead": ("I0", 0, "residual-dead"),
    "The residual CT's ratio five times too high": ("I0", 5, "residual-ratio"),
}


def records(seed, faults=60):
    random = np.random.default_rng(seed)
    for number in range(faults):
        network = replace(NETWORKS[number % 4], drift=random.uniform(-0.2, 0.2))
        feeder, kind = network.feeders[random.integers(4)], TYPES[random.integers(len(TYPES))]
        single = len(kind) == 2 and kind[1] == "G"
        lasting = single and network.earthing in ("compensated", "isolated")
        fault = ShortCircuit(
            kind,
            feeder.name,
            feeder.length_km * random.uniform(0.05, 0.95),
            10 ** random.uniform(-0.5, 3 if lasting else 1),
            random.uniform(0.1, 0.12),
            protection=None if lasting else Protection(0.01, 0.04, 0.05),
        )
        simulation = simulate(network, fault, 0.35)
        for skip, ct_limit in ((0.0, None), (0.0, 1500.0), (0.13, None)):  # a saturating CT; no healthy cycle
            for bay in ("", feeder.name):
                sensors = {"gain_error": 0.01, "angle_error": 0.5, "noise": 2e-3, "ct_limit": ct_limit}
                recorder = Recorder(bay, per_cycle=int(random.choice([16, 32, 128])), skip=skip, **sensors)
                yield record(simulation, recorder, f"{number} {network.earthing} {kind}", seed=number), recorder, single


def main(seed):
    tried, found, seconds = Counter(), Counter(), []
    for recording, recorder, single in records(seed):
        findings = [finding for finding in read_bays(recording).findings if not _trims(finding)]
        tried["Sound, with any finding"] += 1
        found["Sound, with any finding"] += bool(findings)
        for finding in findings:
            print(recording.name, recorder.bay, recorder.skip, recorder.ct_limit, finding.certain, finding.sentence)
        if not recorder.bay or recorder.skip or recorder.ct_limit:
            continue
        start = time.process_time()
        read_bays(recording)
        seconds.append(time.process_time() - start)
        for name, (role, factor, code) in MISTAKES.items():
            if single or role != "I0":
                analog = recording.analog.copy()
                analog[recognise(recording.channels).roles[role]] *= factor
                tried[name] += 1
                found[name] += code in [one.code for one in read_bays(replace(recording, analog=analog)).findings]
    for name, count in tried.items():
        print(f"{name}: {found[name]} of {count}")
    print(f"One bay is read and checked in {1000 * np.median(seconds):.2f} ms")


def _trims(finding):
    """The simulated VTs' own errors are real differences of ratio."""
    return finding.code == "voltage-ratio" and np.abs(np.array(finding.correction["factors"]) - 1).max() < 0.1


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
