"""A COMTRADE configuration, read by the `comtrade` package once the liberties that devices take are mended."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from types import SimpleNamespace
from typing import Any

from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.files.waveforms import Channel, Side

FORMATS = ("ASCII", "BINARY", "BINARY32", "FLOAT32")
_ANALOG_DEFAULTS = ("0", "", "", "", "", "", "0", "0", "0", "0", "0", "0", "")  # the multiplier has none
_SIDES: dict[str, Side] = {"P": "primary", "S": "secondary"}
_STAMP = re.compile(r"(\d{1,4})[/.-](\d{1,2})[/.-](\d{1,4})[,\sT]+(\d{1,2}):(\d{1,2}):(\d{1,2})(?:[.,:](\d+))?")


@dataclass(frozen=True)
class Config:
    station: str
    device: str
    revision: int  # 1991, or 1999 for any later one
    channels: tuple[Channel, ...]
    scaling: tuple[tuple[float, float], ...]  # each channel's a and b, in a·x + b
    ranges: tuple[tuple[float, float], ...]  # each channel's declared least and greatest x
    status_names: tuple[str, ...]
    frequency: float
    segments: tuple[tuple[float, int], ...]  # each rate in Hz, and the number of its last sample
    stamped: bool  # whether the time stamps, not the rates, set the times
    tick: float  # seconds in one unit of a time stamp
    started: datetime | None
    triggered: datetime | None
    format: str


def parse_config(text: str, name: str) -> Config:
    import comtrade  # loads pandas

    lines = [line.strip() for line in re.split(r"\r\n|\r|\n", text.replace("\x1a", "").replace("\0", "").strip())]
    if len(lines) < 2 or not re.match(r"\d+\s*,", lines[1]):
        raise GridwhyError(f"{name}: it doesn't start with a station and channel counts. Choose a COMTRADE .cfg file.")
    mender, cfg = _Mender(lines, name), comtrade.Cfg(ignore_warnings=True)
    mended = mender.mended()
    try:
        cfg.read(SimpleNamespace(readline=lambda: next(mended, "")))
    except GridwhyError:
        raise
    except (ValueError, OverflowError) as error:
        raise mender.refusal() from error
    nanoseconds = any(len(match[7] or "") > 6 for line in mender.stamps if (match := _STAMP.match(line)))
    started, triggered = (_moment(line, month_first=mender.revision == 1991) for line in mender.stamps)
    return Config(
        station=mender.station,
        device=cfg.rec_dev_id,
        revision=mender.revision,
        channels=tuple(_channel(described) for described in cfg.analog_channels),
        scaling=tuple((channel.a, channel.b) for channel in cfg.analog_channels),
        ranges=tuple((channel.cmin, channel.cmax) for channel in cfg.analog_channels),
        status_names=tuple(channel.name for channel in cfg.status_channels),
        frequency=cfg.frequency,
        segments=tuple((rate, last) for rate, last in cfg.sample_rates),
        stamped=cfg.timestamp_critical or not all(rate > 0 for rate, _ in cfg.sample_rates),
        tick=(1e-9 if nanoseconds else 1e-6) * (cfg.timemult or 1.0),
        started=started,
        triggered=triggered,
        format=cfg.ft,
    )


class _Mender:
    """Hands the package one standard line at a time, and so knows which line it stumbled on."""

    def __init__(self, lines: list[str], name: str) -> None:
        self.lines, self.name = lines, name
        self.number, self.expected = 0, ""
        self.station, self.revision = "", 1991
        self.stamps: list[str] = []

    def refusal(self) -> GridwhyError:
        found = self.lines[self.number - 1][:60]
        return GridwhyError(
            f"{self.name}, line {self.number}: {found!r} should be {self.expected}. "
            "Correct it, or export the record again."
        )

    def mended(self) -> Iterator[str]:
        fields = self._take("the station and the device")
        if len(fields) == 3 or (len(fields) > 3 and re.fullmatch(r"\d{4}|", fields[-1])):
            year = fields.pop()
            self.revision = 1991 if year in ("", "91", "1991") else 1999
        device = fields.pop() if len(fields) > 1 else ""
        self.station = ",".join(fields)
        yield f",{device},1999"  # a revision whose lines the package reads alike; what follows its last is not needed

        counts = self._take("the channel counts, such as 12,8A,4D")[1:3]
        counts = counts[::-1] if counts[0].upper().endswith("D") else counts
        analog, status = (int(re.sub(r"\D", "", count) or 0) for count in [*counts, ""][:2])
        if not analog + status:
            raise self.refusal()
        limits.COLUMNS.check(analog + status, self.name)
        yield f"{analog + status},{analog}A,{status}D"
        for index in range(analog):
            yield self._analog(self._take(f"analog channel {index + 1} of {analog}, with a numeric multiplier"))
        for index in range(status):
            fields = self._take(f"status channel {index + 1} of {status}")
            if len(fields) < 2:
                raise self.refusal()
            yield f"0,{fields[1]},,,0"

        yield ".".join(self._take("the system frequency")).rstrip(".")
        rates = self._take("the number of sampling rates")[0] or "0"
        yield rates
        for _ in range(int(rates) or 1):
            if not int(rates) and _STAMP.match("".join(self.lines[self.number : self.number + 1])):
                yield "0,0"  # the line that should follow a count of 0 was left out
                continue
            rate, last = self._take("a sampling rate and its last sample's number")[:2]
            yield f"{rate or 0},{int(float(last))}"
        for _ in range(2):  # the package misreads two-digit years and refuses month-first dates
            self.stamps.append(",".join(self._take("a date and a time")))
            yield ""
        kind = self._take(f"the data format ({', '.join(FORMATS)})")[0].upper()
        if kind not in FORMATS:
            raise self.refusal()
        yield kind
        following = "".join(self.lines[self.number : self.number + 1])
        if following and (self.revision > 1991 or following[0].isdigit()):
            yield self._take("the time stamps' multiplier")[0]

    def _take(self, expected: str) -> list[str]:
        if self.number == len(self.lines):
            raise GridwhyError(f"{self.name}: it ends at line {self.number}, before {expected}. Copy the file again.")
        self.number, self.expected = self.number + 1, expected
        return [field.strip() for field in self.lines[self.number - 1].split(",")]

    def _analog(self, fields: list[str]) -> str:
        surplus = len(fields) - len(_ANALOG_DEFAULTS)
        if surplus > 0 and fields[-1].upper() in _SIDES:
            if fields[5][:1].isdigit() and fields[4][:1].isalpha():  # decimal commas: no telling where a number ends
                raise self.refusal()
            fields[1 : 2 + surplus] = [" ".join(fields[1 : 2 + surplus])]  # commas in the name
        fields += [""] * -surplus
        return ",".join(field or default for field, default in zip(["", *fields[1:]], _ANALOG_DEFAULTS, strict=False))


def _channel(described: Any) -> Channel:
    ratio = described.primary / described.secondary if described.secondary else 0.0
    return Channel(
        name=described.name,
        unit=described.uu,
        phase=described.ph,
        circuit=described.ccbm,
        side=_SIDES.get(described.pors.upper(), "unstated"),
        ratio=ratio if 0 < ratio < 1e12 else None,
        skew=described.skew * 1e-6 if abs(described.skew) < 1e6 else 0.0,
    )


def _moment(line: str, month_first: bool) -> datetime | None:
    """A time stamp in the revision's order of day and month, else in the other; None if it is blank or no date."""
    found = _STAMP.match(line)
    if not found:
        return None
    first, second, year, hours, minutes, seconds = (int(part) for part in found.groups()[:6])
    if len(found[1]) == 4:
        year, first, second, month_first = first, second, year, True
    year += 0 if year >= 100 else 2000 if year < 70 else 1900
    clock = timedelta(hours=hours, minutes=minutes, seconds=float(f"{seconds}.{found[7] or 0}"))
    orders = [(first, second), (second, first)]
    for month, day in orders if month_first else orders[::-1]:
        with suppress(ValueError, OverflowError):
            return datetime(year, month, day) + clock
    return None
