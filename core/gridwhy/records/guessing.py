"""Phases that no name gives away, told by their waveforms: three channels of one unit, alike and 120° apart."""

from collections.abc import Mapping

import numpy as np

from gridwhy.errors import GridwhyError
from gridwhy.files.waveforms import Waveforms
from gridwhy.records.names import base_unit, is_measured
from gridwhy.records.phasors import FORTESCUE
from gridwhy.records.sampling import even_grid

_BALANCED = 0.2  # the two lesser sequences over the largest


def by_waveform(record: Waveforms, known: Mapping[str, int]) -> dict[str, int]:
    """The first such three for the currents and for the voltages, where `known` has no phases of them."""
    guessed: dict[str, int] = {}
    for quantity in "IV":
        if any(role[0] == quantity and role != "I0" for role in known):
            continue
        rows = [
            row
            for row, channel in enumerate(record.channels)
            if base_unit(channel)[0] == quantity and row not in known.values() and is_measured(channel)
        ]
        if len(rows) < 3:
            continue
        try:
            grid = even_grid(record)
        except GridwhyError:
            return {}
        opening = grid.phasors(grid.sampled(record, rows))[:, :2]
        for place in range(len(rows) - 2):
            zero, *turning = np.abs(FORTESCUE @ opening[place : place + 3])
            largest = np.maximum(*turning)
            steady = np.abs(np.diff(opening[place])).max(initial=0) < _BALANCED * largest.min()
            if steady and (zero + np.minimum(*turning) < _BALANCED * largest).all():
                guessed |= {quantity + phase: row for phase, row in zip("abc", rows[place:], strict=False)}
                break
    return guessed
