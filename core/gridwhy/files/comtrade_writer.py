"""Writes waveforms as a COMTRADE 2013 record in FLOAT32, which relay software opens."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from gridwhy.files.comtrade import SIMULATOR
from gridwhy.files.comtrade_samples import row_type
from gridwhy.files.text import write_atomic
from gridwhy.files.waveforms import Channel, Waveforms

_UNDATED = "2000-01-01"
_UNRELIABLE = 0xF  # the time quality of a clock that is not locked to a time source


def write_comtrade(waveforms: Waveforms, path: Path) -> None:
    """Write `path`, a .cfg, and the .dat beside it. Simulated waveforms read back as simulated."""
    rows = np.zeros(waveforms.samples, row_type("FLOAT32", len(waveforms.channels), len(waveforms.status_names)))
    elapsed = waveforms.times - waveforms.times[0]
    tick_us = int(elapsed[-1] * 1e6) // 2**31 + 1
    rows["number"] = np.arange(1, waveforms.samples + 1)
    rows["stamp"] = np.round(elapsed * 1e6 / tick_us)
    rows["analog"] = waveforms.analog.T
    if waveforms.status_names:
        packed = np.packbits(waveforms.status.T, axis=1, bitorder="little")
        rows["status"][:, : packed.shape[1]] = packed
    write_atomic(path.with_suffix(".dat"), rows.tobytes())
    if waveforms.header:
        write_atomic(path.with_suffix(".hdr"), waveforms.header.encode())
    write_atomic(path, "".join(f"{line}\r\n" for line in _config_lines(waveforms, tick_us)).encode())


def _config_lines(waveforms: Waveforms, tick_us: int) -> list[str]:
    analog, status = len(waveforms.channels), len(waveforms.status_names)
    even = waveforms.samples > 1 and np.allclose(np.diff(waveforms.times) * waveforms.rate, 1, rtol=1e-6, atol=0)
    started = datetime.fromisoformat(waveforms.started or _UNDATED)
    stamps = (started, started + timedelta(seconds=waveforms.trigger or 0.0))
    peaks = np.fmax.reduce(np.abs(waveforms.analog), axis=1, initial=0.0)
    return [
        _line(waveforms.station, SIMULATOR if waveforms.simulated else waveforms.device, 2013),
        f"{analog + status},{analog}A,{status}D",
        *(_analog_line(row + 1, channel, peaks[row]) for row, channel in enumerate(waveforms.channels)),
        *(_line(row + 1, name, "", "", 0) for row, name in enumerate(waveforms.status_names)),
        f"{waveforms.frequency:g}",
        "1" if even else "0",
        f"{waveforms.rate if even else 0:.10g},{waveforms.samples}",
        *(stamp.strftime("%d/%m/%Y,%H:%M:%S.%f") for stamp in stamps),
        "FLOAT32",
        str(tick_us),
        f"{_time_code(waveforms.utc_offset)},{_time_code(waveforms.local_offset)}",
        f"{_UNRELIABLE if waveforms.time_quality is None else waveforms.time_quality:X},0",
    ]


def _time_code(offset: float | None) -> str:
    hours, minutes = divmod(round(abs(offset or 0) / 60), 60)
    return f"{'-' if offset < 0 else '+'}{hours}{f'h{minutes:02}' if minutes else ''}" if offset else "0"


def _analog_line(number: int, channel: Channel, peak: float) -> str:
    described = (channel.name, channel.phase, channel.circuit, channel.unit)
    side = "S" if channel.side == "secondary" else "P"
    return _line(
        number, *described, 1, 0, f"{channel.skew * 1e6:g}", f"{-peak:g}", f"{peak:g}", channel.ratio or 1, 1, side
    )


def _line(*fields: object) -> str:
    return ",".join(" ".join(str(field).replace(",", " ").split()) for field in fields)
