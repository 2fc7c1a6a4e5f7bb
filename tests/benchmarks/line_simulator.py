"""Measures the figures in docs/line-simulator.md: python tests/benchmarks/line_simulator.py"""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from gridwhy.lines.simulate import simulate


def amplitude_alone():
    recordings, labels = simulate(4000, seed=3)
    currents = np.array([recording.analog[0] for recording in recordings])
    peak, rms = np.abs(currents).max(axis=1), np.sqrt((currents**2).mean(axis=1))
    for name, sizes in (("peak", peak), ("RMS", rms)):
        forest = RandomForestClassifier(100, min_samples_leaf=20, random_state=0).fit(sizes[:2000, None], labels[:2000])
        print(f"The {name} of 3I0 alone classifies {forest.score(sizes[2000:, None], labels[2000:]):.1%}")


if __name__ == "__main__":
    amplitude_alone()
