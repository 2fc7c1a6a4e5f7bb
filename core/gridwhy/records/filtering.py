"""SEL's filtered event reports, whose samples have passed a one-cycle filter and are scaled so that peak is RMS."""

import re

import numpy as np

from gridwhy import limits
from gridwhy.files.waveforms import Waveforms
from gridwhy.records.channels import recognise

LAG = 0.5  # cycles: the middle of the filter's window
_SEL = re.compile(r"FID=|\bSEL[- ]?\d{3}", re.I)
_ALWAYS_FILTERED, _EITHER = (4, 8), (16, 32)  # samples a cycle in the relays' event reports
_LEAST_CHANGE = 0.1  # of a channel's peak, for its shape to show whether it was filtered


def is_filtered(record: Waveforms) -> bool:
    """As its reader found, or as a COMTRADE export of such a report shows by its maker, rate and smoothness."""
    if record.filtered or record.rms_scaled:
        return record.filtered
    if not record.frequency or not _SEL.search(f"{record.station} {record.device}") or record.samples < 2:
        return False
    if record.analog.size > limits.EVENT_REPORT_VALUES.most:
        return False
    cycle = (record.samples - 1) / record.duration / record.frequency
    whole = round(cycle)
    if abs(cycle - whole) > 0.03 * whole or whole not in (*_ALWAYS_FILTERED, *_EITHER) or record.samples < 2 * whole:
        return False
    if whole in _ALWAYS_FILTERED:
        return True
    waves = np.nan_to_num(record.analog[list(recognise(record.channels).roles.values())])
    change = np.abs(waves[:, whole:] - waves[:, :-whole]).max(axis=1)
    changed = change > _LEAST_CHANGE * np.abs(waves).max(axis=1)
    if not changed.any():  # nothing to tell by, but a relay's own unfiltered COMTRADE files state their ratios
        return all(channel.side == "unstated" for channel in record.channels)
    # What a sine through two samples fails to foretell of the third. The filter lets in 2/N of a step at a time.
    kinks = np.abs(waves[:, 2:] + waves[:, :-2] - 2 * np.cos(2 * np.pi / whole) * waves[:, 1:-1]).max(axis=1)
    return bool(np.median(kinks[changed] / change[changed]) < 2.5 / whole)


def true_scale(record: Waveforms) -> float:
    """What turns its samples into instantaneous values."""
    return float(np.sqrt(2)) if record.rms_scaled or is_filtered(record) else 1.0
