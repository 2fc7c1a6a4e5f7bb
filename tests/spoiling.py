"""Ways in which a sound record is spoilt in service."""

from dataclasses import replace

import numpy as np

from gridwhy.records.names import base_unit
from gridwhy.records.recording import Recording


def _is_current(recording):
    own = {row for role, row in recording.roles.items() if role[0] == "I"}
    return np.array([base_unit(each)[0] == "I" or row in own for row, each in enumerate(recording.channels)])


def reversed_cts(recording):
    return replace(recording, analog=recording.analog * np.where(_is_current(recording), -1, 1)[:, None])


def currents_alone(recording):
    """With no status channels either."""
    kept = np.flatnonzero(_is_current(recording)).tolist()
    fields = {name: value for name, value in vars(recording).items() if name not in ("analog", "channels", "roles")}
    return Recording(
        **fields | {"status_names": (), "status": recording.status[:0]},
        analog=recording.analog[kept],
        channels=tuple(recording.channels[row] for row in kept),
        roles={role: kept.index(row) for role, row in recording.roles.items() if row in kept},
    )


def begun_at(recording, seconds):
    kept = recording.times >= seconds
    times, status = recording.times[kept], recording.status[:, kept] if recording.status_names else recording.status
    return replace(
        recording,
        times=times - times[0],
        analog=recording.analog[:, kept],
        status=status,
        trigger=None,
    )


def with_noise(recording, share, seed):
    """White noise of this share of each channel's RMS in the first cycle."""
    first = recording.analog[:, recording.times < 1 / recording.frequency]
    noise = np.random.default_rng(seed).normal(size=recording.analog.shape)
    return replace(recording, analog=recording.analog + share * noise * np.sqrt((first**2).mean(axis=1))[:, None])
