"""COMTRADE records (IEEE C37.111, revisions 1991, 1999 and 2013), as a .cfg with its .dat or as one .cff."""

import re

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.comtrade_config import Config, parse_config
from gridwhy.files.comtrade_samples import Rows, parse_rows
from gridwhy.files.text import check_lines, decode
from gridwhy.files.waveforms import Waveforms

SIMULATOR = "gridwhy simulator"  # the device name that marks a record as simulated
_LEAST_SHARE_PRESENT = 0.9  # of the declared samples; a file with fewer is refused, one with more is read with a doubt
_CONFIG_BYTES = 4_000_000  # several times what the most channels allowed can fill
_SECTION = re.compile(rb"(?im)^(?:\xef\xbb\xbf)?[ \t]*-+[ \t]*file[ \t]*type[ \t:]*(cfg|inf|hdr|dat)\b[^\n]*\n")


def parse_cff(data: bytes, name: str) -> Waveforms:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = decode(data).encode()
    config, opened = b"", None
    for section in _SECTION.finditer(data):
        if opened and opened[1].lower() == b"cfg":
            config = data[opened.end() : section.start()]
        if section[1].lower() == b"dat" and config:
            return parse_comtrade(config, data[section.end() :], name)
        opened = section
    lacking = "DAT" if opened else "CFG"
    raise GridwhyError(f"{name}: it has no '--- file type: {lacking} ---' section. Export the record again.")


def parse_comtrade(cfg: bytes, dat: bytes, name: str) -> Waveforms:
    check_lines(cfg, name)
    config = parse_config(decode(cfg[:_CONFIG_BYTES]), name)
    rows = parse_rows(dat, config, f"{name} (data)")
    notes: list[str] = []
    doubts: list[str] = []
    if rows.undeclared:
        doubts.append(f"Each row has {rows.undeclared} more values than declared: the .cfg may not be this .dat's.")
    ends = _segment_ends(config, rows.numbers.size)
    count = _usable_count(rows.numbers.size, int(ends[-1]), name, notes, doubts)
    times = _stamped_times(rows.stamps[:count] * config.tick, config, name, notes) if config.stamped else None
    if times is None:
        times = _rated_times(rows, count, config, ends, doubts)

    gain, offset = np.array(config.scaling).reshape(-1, 2).T
    if not np.isfinite(config.scaling).all():
        raise GridwhyError(f"{name}: a channel's multiplier or offset is not a number. Export the record again.")
    analog = np.ascontiguousarray(rows.analog[:, :count])
    analog *= gain[:, None]
    analog += offset[:, None]
    if missing := int(np.isnan(analog).sum()):
        notes.append(f"{missing:,} values are marked as missing.")

    trigger = (config.triggered - config.started).total_seconds() if config.started and config.triggered else None
    if trigger is None or not 0 <= trigger <= times[-1]:
        trigger = None
        notes.append("The trigger's time is blank or outside the record, so times count from the first sample.")
    return Waveforms(
        name=name,
        times=times,
        channels=config.channels,
        analog=analog,
        frequency=config.frequency,
        status_names=config.status_names,
        status=np.ascontiguousarray(rows.status[:, :count]),
        station=config.station,
        device=config.device,
        started=config.started.isoformat(" ") if config.started else "",
        trigger=trigger,
        simulated=config.device == SIMULATOR,
        notes=tuple(notes),
        doubts=tuple(doubts),
    )


def _segment_ends(config: Config, present: int) -> Array:
    """Each rate's last sample. Some devices give each rate's own count in its place."""
    ends = np.array([min(last, 2**53) for _, last in config.segments])
    return np.cumsum(ends) if ends.sum() == present or (np.diff(ends) < 0).any() else ends


def _usable_count(present: int, declared: int, name: str, notes: list[str], doubts: list[str]) -> int:
    mismatch = f"declares {declared:,} samples but holds {present:,}"
    if not present or present < _LEAST_SHARE_PRESENT * declared:
        raise GridwhyError(f"{name}: it {mismatch}, so it is cut off. Copy or export the record again.")
    if declared <= 0:
        return present
    if present < declared:
        doubts.append(f"The file {mismatch}: its end is missing.")
    elif present > declared:
        (notes if present == declared + 1 else doubts).append(f"The file {mismatch}; the surplus was left out.")
    return min(present, declared)


def _stamped_times(stamps: Array, config: Config, name: str, notes: list[str]) -> Array | None:
    """Times from the stamps; None where they are of no use and the rates can stand in."""
    known = np.flatnonzero(np.isfinite(stamps))
    steps = np.diff(stamps[known])
    if stamps.size == 1:
        return np.zeros(1)
    if (steps < 0).any() or not (steps > 0).any():
        if all(rate > 0 for rate, _ in config.segments):
            notes.append("The time stamps are unusable, so times come from the sampling rate.")
            return None
        if (steps < 0).any():
            place = known[np.argmax(steps < 0) + 1] + 1
            raise GridwhyError(f"{name}, sample {place:,}: time runs backwards. Export the record again.")
        raise GridwhyError(f"{name}: it gives neither a sampling rate nor time stamps. Put the rate in its .cfg.")
    fresh = known[np.append(True, steps > 0)]
    if fresh.size < stamps.size:
        notes.append(f"{stamps.size - fresh.size:,} time stamps are missing or repeated, and were interpolated.")
        index = np.arange(stamps.size)
        usual = (stamps[fresh[-1]] - stamps[fresh[0]]) / (fresh[-1] - fresh[0])
        stamps = np.interp(index, fresh, stamps[fresh]) + usual * (index - index.clip(fresh[0], fresh[-1]))
    return stamps - stamps[0]


def _rated_times(rows: Rows, count: int, config: Config, ends: Array, doubts: list[str]) -> Array:
    """Each sample follows the last by one period of its own segment's rate."""
    position = np.arange(count)
    steps = np.diff(rows.numbers[:count])
    if (steps >= 1).all() and (steps > 1).any() and np.median(steps) == 1:
        doubts.append(f"The sample numbers skip {steps.sum() - steps.size:,.0f} samples.")
        position = np.append(0, np.cumsum(steps))
    rates = np.array([rate for rate, _ in config.segments])
    firsts = np.append(0, np.maximum(ends[:-1] - 1, 0))
    offsets = np.append(0, np.cumsum(np.diff(firsts) / rates[:-1]))
    segment = np.searchsorted(ends[:-1], position + 1)
    return offsets[segment] + (position - firsts[segment]) / rates[segment]
