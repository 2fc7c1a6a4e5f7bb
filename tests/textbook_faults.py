"""Records made from the textbook's sequence networks, state by state. None of gridwhy's equations make them.

A source feeds a bus, and the bus a line with a load at its end. A state is the phasors (3 voltages, 3 currents) at the
line's relay.
"""

from dataclasses import replace

import numpy as np

from gridwhy.records.recording import Recording

A = np.exp(2j * np.pi / 3)
PHASES = np.array([1, A**2, A])
E = 63_500.0
LOAD = 250 * np.exp(-0.3j)
SOURCE, LINE = (9j + 1, 6j + 0.5), (6 + 24j, 2 + 8j)  # ohms: zero and positive sequence
HEALTHY = np.concatenate([E * PHASES, LOAD * PHASES])
OPEN = np.concatenate([E * PHASES, np.zeros(3)])
DEAD = np.zeros(6, complex)


def _matrix(zero, positive):
    return (zero - positive) / 3 + positive * np.eye(3)


def faulted(kind, ohms=1.0, behind=False):
    """With `behind`, the fault is on a like line from the same bus."""
    on = np.array([phase in kind for phase in "ABC"], float)
    admittance = (np.diag(on) - (0 if "G" in kind else np.outer(on, on) / on.sum())) / ohms
    source, line = _matrix(*SOURCE), _matrix(*LINE)
    amps = np.linalg.solve(np.eye(3) + admittance @ (source + line), admittance @ (E * PHASES))
    volts = E * PHASES - source @ amps
    load = (volts - volts.mean()) * LOAD / E
    return np.concatenate([volts, load if behind else load + amps])


def made(*states, seconds=0.6, rate=3200, frequency=50, running=None, noise=3e-4, roles=None, **contacts):
    """`states` are (from when, phasors). A contact is (its first value, the times at which it changes)."""
    times = np.arange(round(seconds * rate)) / rate
    turning = np.sqrt(2) * np.exp(2j * np.pi * (running or frequency) * times)
    waves = np.zeros((6, times.size))
    for start, state in states:
        phasors = state(times) if callable(state) else state[:, None]
        waves[:, times >= start] = (phasors * turning).real[:, times >= start]
    waves += noise * np.repeat([E, abs(LOAD)], 3)[:, None] * np.random.default_rng(0).normal(size=waves.shape)
    values = dict(zip(("Va", "Vb", "Vc", "Ia", "Ib", "Ic"), waves, strict=True))
    recording = Recording.of("made", {role: values[role] for role in roles or values}, rate=rate, frequency=frequency)
    if not contacts:
        return recording
    status = [(first + np.searchsorted(changes, times, "right")) % 2 for first, *changes in contacts.values()]
    names = tuple(name.replace("_", " ") for name in contacts)
    return replace(recording, status_names=names, status=np.array(status, np.uint8))
