"""COMTRADE records (IEEE C37.111, revisions 1991, 1999 and 2013), as a .cfg with its .dat or as one .cff."""

import re
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from gridwhy.arrays import Array, steps_of
from gridwhy.errors import GridwhyError
from gridwhy.files.comtrade_config import Config, parse_config
from gridwhy.files.comtrade_samples import Rows, parse_rows
from gridwhy.files.text import check_lines, decode
from gridwhy.files.waveforms import Waveforms
from gridwhy.words import significant

SIMULATOR = "gridwhy simulator"  # the device name that marks a record as simulated
END_MISSING = "its end is missing"  # by these words, a copy that is under way is known
_LEAST_SHARE_PRESENT = 0.9  # of the declared samples; a file with fewer is refused, one with more is read with a doubt
_CONFIG_BYTES = 4_000_000  # several times what the most channels allowed can fill
_HEADER_BYTES = 200_000  # kept of each; a relay's whole settings take less
_SECTION = re.compile(
    rb"(?i)(?<![^\r\n])(?:\xef\xbb\xbf)?[ \t]*-+[ \t]*file[ \t]*type[ \t:]*(cfg|inf|hdr|dat)\b[^\r\n]*(?:\r*\n|\r)"
)


def parse_cff(data: bytes, name: str, encoding: str = "") -> Waveforms:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data, encoding = decode(data).encode(), "utf_8"
    sections: dict[bytes, bytes] = {}
    opened = None
    for section in _SECTION.finditer(data):
        if opened:
            sections[opened[1].lower()] = data[opened.end() : section.start()]
        if section[1].lower() == b"dat" and (config := sections.pop(b"cfg", None)):
            return parse_comtrade(config, memoryview(data)[section.end() :], name, tuple(sections.values()), encoding)
        opened = section
    lacking = "DAT" if opened else "CFG"
    raise GridwhyError(f"{name}: it has no '--- file type: {lacking} ---' section. Export the record again.")


def parse_comtrade(
    cfg: bytes, dat: bytes | memoryview, name: str, headers: Sequence[bytes] = (), encoding: str = ""
) -> Waveforms:
    """`headers` are the files of free text that go with the record: its .hdr, .inf and .rpt."""
    check_lines(cfg, name)
    config = parse_config(decode(cfg[:_CONFIG_BYTES], encoding), name)
    rows = parse_rows(dat, config, f"{name} (data)")
    notes: list[str] = []
    doubts: list[str] = []
    if rows.undeclared:
        doubts.append(f"Each row has {rows.undeclared} more values than declared: the .cfg may not be this .dat's.")
    ends = _segment_ends(config, rows.numbers.size)
    count = usable_count(rows.numbers.size, ends[-1], name, notes, doubts)
    times = _stamped_times(rows.ticks(count), config, name, notes) if config.stamped else None
    if times is None:
        times = _rated_times(rows, count, config, ends, doubts)
        _open_gaps(times, rows, config, ends, doubts)
    analog, missing = rows.analog(count, config)
    if missing:
        notes.append(f"{missing:,} values are marked as missing.")

    trigger = (config.triggered - config.started).total_seconds() if config.started and config.triggered else None
    if trigger is None or not 0 <= trigger <= times[-1]:
        trigger = None
        notes.append("The trigger's time is blank or outside the record, so times count from the first sample.")
    return Waveforms(
        name=name,
        times=times,
        channels=tuple(each.channel for each in config.analog),
        analog=analog,
        frequency=config.frequency,
        status_names=config.status_names,
        status=rows.status(count, config),
        station=config.station,
        device=config.device,
        started=config.started.isoformat(" ") if config.started else "",
        trigger=trigger,
        utc_offset=config.utc_offset,
        local_offset=config.local_offset,
        time_quality=config.time_quality,
        header="\n\n".join(filter(None, (_free_text(header, encoding) for header in headers))),
        simulated=config.device == SIMULATOR,
        notes=tuple(notes),
        doubts=tuple(doubts),
    )


def _free_text(data: bytes, encoding: str) -> str:
    return "\n".join(decode(data[:_HEADER_BYTES], encoding).replace("\0", "").replace("\x1a", "").splitlines()).strip()


def _segment_ends(config: Config, present: int) -> list[int]:
    """Each rate's last sample. Some devices give each rate's own count in its place."""
    ends = [max(min(last, 2**40), 0) for _, last in config.segments]
    return list(accumulate(ends)) if sum(ends) == present or ends != sorted(ends) else ends


def usable_count(present: int, declared: int, name: str, notes: list[str], doubts: list[str]) -> int:
    mismatch = f"declares {declared:,} samples but holds {present:,}"
    if not present or present < _LEAST_SHARE_PRESENT * declared:
        raise GridwhyError(f"{name}: it {mismatch}, so it is cut off. Copy or export the record again.")
    if declared <= 0:
        return present
    if present < declared:
        doubts.append(f"The file {mismatch}: {END_MISSING}.")
    elif present > declared:
        (notes if present == declared + 1 else doubts).append(f"The file {mismatch}; the surplus was left out.")
    return min(present, declared)


def _stamped_times(stamps: Array, config: Config, name: str, notes: list[str]) -> Array | None:
    """Times, in the place of the stamps; None where they are of no use and the rates can stand in."""
    stamps *= config.tick
    if stamps.size == 1:
        return np.zeros(1)
    if (stamps[1:] > stamps[:-1]).all():
        stamps -= stamps[0]
        return stamps
    known = np.flatnonzero(np.isfinite(stamps))
    steps = np.diff(stamps[known])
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


def _rated_times(rows: Rows, count: int, config: Config, ends: list[int], doubts: list[str]) -> Array:
    """Each sample follows the last by one period of its own segment's rate."""
    times = np.arange(count, dtype=float)
    numbers = rows.numbers[:count]
    if float(numbers[-1]) - float(numbers[0]) >= count and (numbers[1:] > numbers[:-1]).all():
        steps = np.diff(numbers)
        if np.median(steps) == 1:
            doubts.append(f"The sample numbers skip {steps.sum() - steps.size:,.0f} samples.")
            times[1:] = np.cumsum(steps)
    stops = [*np.searchsorted(times, ends[:-1]).tolist(), count]
    start, first, offset = 0, 0, 0.0
    for (rate, _), end, stop in zip(config.segments, ends, stops, strict=True):
        times[start:stop] -= first
        times[start:stop] /= rate
        times[start:stop] += offset
        last = max(end - 1, 0)
        start, first, offset = stop, last, offset + (last - first) / rate
    return times


def _open_gaps(times: Array, rows: Rows, config: Config, ends: list[int], doubts: list[str]) -> None:
    """A recorder may pause, which only its stamps show. They are believed where they otherwise agree with the rates."""
    period = 1 / max(rate for rate, _ in config.segments)
    span = (float(rows.stamps[times.size - 1]) - float(rows.stamps[0])) * config.tick
    if not abs(span - times[-1]) > period:
        return
    ticks, odd = rows.ticks(times.size), 0
    found: list[tuple[int, float]] = []
    for (part, steps), (_, counted) in zip(steps_of(times), steps_of(ticks), strict=True):
        over = counted * config.tick - steps
        at = np.flatnonzero(np.abs(over) > np.maximum(steps / 2, 2 * config.tick))
        odd += at.size
        if not (counted >= 0).all() or odd > max(len(ends), (times.size - 1) / 20):
            return
        # Where the rate changes, devices differ on which of the two periods lies between.
        before = np.maximum(part.start + at - 1, 0)
        allowed = np.maximum(steps[at], times[before + 1] - times[before])
        at = at[steps[at] + over[at] > 1.5 * allowed + 2 * config.tick]
        found += zip((part.start + at).tolist(), over[at].tolist(), strict=True)
    if not found:
        return
    gaps, excess = map(np.array, zip(*found, strict=True))
    more = f", and {gaps.size - 1:,} more" if gaps.size > 1 else ""
    seen = f"Its time stamps show a gap of {significant(excess[0], 4)} s after sample {gaps[0] + 1:,}{more}."
    if not 0 <= float(rows.stamps[0]) < 2**31:
        doubts.append(f"{seen} They start below zero, against the standard, so times follow the sampling rate.")
        return
    doubts.append(seen)
    for start, stop, paused in zip(gaps + 1, [*gaps[1:] + 1, times.size], np.cumsum(excess), strict=True):
        times[start:stop] += paused
