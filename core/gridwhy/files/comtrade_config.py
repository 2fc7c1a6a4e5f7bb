"""A COMTRADE configuration, with the liberties that devices and spreadsheets take."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice

from gridwhy import limits
from gridwhy.errors import GridwhyError, LimitError
from gridwhy.files.cells import usual_exponents
from gridwhy.files.waveforms import Channel, Side

FORMATS = ("ASCII", "BINARY", "BINARY32", "FLOAT32")
_ANALOG_FIELDS = 13
_SIDES: dict[str, Side] = {"P": "primary", "PRIMARY": "primary", "S": "secondary", "SECONDARY": "secondary"}
_LINE_END = re.compile(r"\r*\n|\r")
_STAMP = re.compile(
    r"(\d{1,4})[/.-](\d{1,2})[/.-](\d{1,4})[,\sT]+(\d{1,2}):(\d{1,2}):(\d{1,2})"
    r"(?:(?:[.,:]|(?=(?:\d{3})+\b))(\d+))?(?!\d)\s*([AP]M)?",  # some devices leave out the decimal point
    re.IGNORECASE,
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAMED_MONTH = re.compile(rf"(\d\d?)[ /.-]({'|'.join(_MONTHS)})[a-z]*[ /.-](?=\d)", re.IGNORECASE | re.ASCII)
_RESAVED = re.compile(r'"?\d+(?:","|"?[;\t]"?)\d+A', re.IGNORECASE)
_DATED = re.compile(r"\d+[/.-]\d+[/.-]\d+")
_COUNTS = re.compile(r"[^,]*,(\d*)\s*([AD]?)(?:,(\d*)\s*[AD]?)?,*", re.IGNORECASE)
_TIME_CODE = re.compile(r"([-+]?)(\d{1,2})(?:[h:](\d{1,2})?)?", re.IGNORECASE)


@dataclass(frozen=True)
class Analog:
    channel: Channel
    gain: float  # a and b, in a·x + b
    offset: float
    least: float  # the declared range of x
    greatest: float


@dataclass(frozen=True)
class Config:
    station: str
    device: str
    revision: int  # 1991, 1999 or 2013
    analog: tuple[Analog, ...]
    status_names: tuple[str, ...]
    frequency: float
    segments: tuple[tuple[float, int], ...]  # each rate in Hz, and the number of its last sample
    stamped: bool  # whether the time stamps, not the rates, set the times
    tick: float  # seconds in one unit of a time stamp
    started: datetime | None
    triggered: datetime | None
    format: str
    utc_offset: float | None
    local_offset: float | None
    time_quality: int | None


def parse_config(text: str, name: str) -> Config:
    """A blank line may stand for a blank frequency or date, or for nothing: the reading that gets further counts."""
    numbered = list(enumerate(_LINE_END.split(text.replace("\x1a", "").replace("\0", "").rstrip()), 1))
    filled = [line for line in numbered if line[1].strip(", \t")]
    if len(filled) < 2 or not any(re.match(r"\s*\w*\s*,\s*\d", line) for _, line in filled[:2]):
        if any(_RESAVED.match(line) for _, line in filled[:2]):
            raise GridwhyError(
                f"{name}: its fields are quoted, or not separated by commas, as if a spreadsheet had saved it. "
                "Use the file as the device wrote it."
            )
        raise GridwhyError(f"{name}: it doesn't start with a station and channel counts. Choose a COMTRADE .cfg file.")
    refusals = []
    for lines in (_Lines(numbered, name), _Lines(filled, name)):
        try:
            return _parse(lines)
        except LimitError:
            raise
        except (ValueError, OverflowError, EOFError) as error:
            number, found = lines.numbered[lines.taken - 1]
            refusal = (
                f"{name}: it ends at line {number}, before {lines.expected}. Copy the file again."
                if isinstance(error, EOFError)
                else f"{name}, line {number}: {found.strip()[:60]!r} should be {lines.expected}. "
                "Correct it, or export the record again."
            )
            refusals.append((number, refusal))
    raise GridwhyError(max(refusals, key=lambda refusal: refusal[0])[1])


class _Lines:
    """Hands out one line at a time, and knows what was expected of the last."""

    def __init__(self, numbered: list[tuple[int, str]], name: str) -> None:
        self.numbered, self.name = numbered, name
        self.taken, self.expected = 0, ""

    def following(self) -> list[str]:
        """The next three lines that hold anything, or blanks."""
        filled = (line.strip() for _, line in islice(self.numbered, self.taken, None) if line.strip(", \t"))
        return [*islice(filled, 3), "", "", ""][:3]

    def line(self, expected: str) -> str:
        self.expected = expected
        if self.taken == len(self.numbered):
            raise EOFError
        self.taken += 1
        return self.numbered[self.taken - 1][1]

    def fields(self, expected: str) -> list[str]:
        return _fields(self.line(expected))


def _fields(line: str) -> list[str]:
    """Without the empty ones at the end, with which a spreadsheet pads every line to the widest."""
    return [field.strip() for field in line.rstrip(", \t").split(",")]


def _parse(lines: _Lines) -> Config:
    station, device, revision = _identity(lines.line("the station and the device"))
    counts = _COUNTS.fullmatch(",".join(lines.fields("the channel counts, such as 12,8A,4D")))
    if not counts:
        raise ValueError
    analog_count, status_count = (
        int(count or 0) for count in counts.group(*(3, 1) if counts[2] in ("D", "d") else (1, 3))
    )
    if not analog_count + status_count:
        raise ValueError
    limits.COLUMNS.check(analog_count + status_count, lines.name)
    analog = tuple(
        _analog(lines.line(f"analog channel {index + 1} of {analog_count}, with a numeric multiplier"))
        for index in range(analog_count)
    )
    status = tuple(_status(lines.line(f"status channel {at + 1} of {status_count}")) for at in range(status_count))
    frequency = float(usual_exponents(".".join(lines.fields("the system frequency"))) or 0)

    rates = int(lines.fields("the number of sampling rates")[0] or 0)
    if rates < 0:
        raise ValueError
    omitted = not rates and _DATED.match(lines.following()[0])  # the line that should follow a count of 0
    segments = ((0.0, 0),) if omitted else tuple(_segment(lines) for _ in range(rates or 1))
    stamps = [",".join(lines.fields("a date and a time")) for _ in range(2)]
    kind = lines.fields(f"the data format ({', '.join(FORMATS)})")[0].upper()
    if kind not in FORMATS:
        raise ValueError

    multiplier = 1.0
    written, codes, quality = map(_fields, lines.following())
    if written[0] and (revision > 1991 or written[0][0].isdigit()):
        while lines.fields("the time stamps' multiplier") != written:
            pass
        multiplier = float(usual_exponents(written[0])) or 1.0
        if not 0 < multiplier < 1e15:
            raise ValueError
    nanoseconds = revision == 2013 and any(re.search(r"\.\d{7}", stamp.partition(":")[2]) for stamp in stamps)
    started, triggered = _moments(stamps, month_first=revision == 1991)
    return Config(
        station=station,
        device=device,
        revision=revision,
        analog=analog,
        status_names=status,
        frequency=frequency,
        segments=segments,
        stamped=not rates or not all(rate > 0 for rate, _ in segments),
        tick=(1e-9 if nanoseconds else 1e-6) * multiplier,
        started=started,
        triggered=triggered,
        format=kind,
        utc_offset=_offset(codes[0]),
        local_offset=_offset("".join(codes[1:2])),
        time_quality=int(quality[0], 16) if re.fullmatch("[0-9A-Fa-f]", quality[0]) else None,
    )


def _identity(line: str) -> tuple[str, str, int]:
    """The station, the device and the revision. Devices also write the years of drafts and of IEC's editions."""
    fields = _fields(line)
    revision = 1991
    if len(fields) == 3 or (len(fields) > 3 and re.fullmatch(r"\d{4}", fields[-1])):
        year = fields.pop()
        revision = 1991 if year in ("91", "1991") else 2013 if re.fullmatch(r"20[1-9]\d", year) else 1999
    device = fields.pop() if len(fields) > 1 else ""
    return ",".join(fields), device, revision


@lru_cache(maxsize=4096)  # a device's records repeat its lines
def _analog(line: str) -> Analog:
    fields = _fields(line)
    surplus = len(fields) - _ANALOG_FIELDS
    if surplus > 0 and fields[-1].upper() in _SIDES:
        if fields[5][:1].isdigit() and fields[4][:1].isalpha():  # decimal commas: no telling where a number ends
            raise ValueError
        fields[1 : 2 + surplus] = [" ".join(fields[1 : 2 + surplus])]  # commas in the name
    _, name, phase, circuit, unit, *numbers, side = (fields + [""] * -surplus)[:_ANALOG_FIELDS]
    gain, *rest = map(usual_exponents, numbers)
    offset, skew, least, greatest, primary, secondary = (float(field or 0) for field in rest)
    if not abs(float(gain)) + abs(offset) < 1e100:
        raise ValueError
    ratio = primary / secondary if secondary else 0.0
    channel = Channel(
        name=name,
        unit=unit,
        phase=phase,
        circuit=circuit,
        side=_SIDES.get(side.upper(), "unstated"),
        ratio=ratio if 0 < ratio < 1e12 else None,
        skew=skew * 1e-6 if abs(skew) < 1e6 else 0.0,
    )
    return Analog(channel, float(gain), offset, least, greatest)


def _status(line: str) -> str:
    _, name, *_ = line.split(",", 2)
    return name.strip()


def _segment(lines: _Lines) -> tuple[float, int]:
    rate, last = map(usual_exponents, lines.fields("a sampling rate and its last sample's number")[:2])
    if not (float(rate or 0) <= 0 or 1e-9 < float(rate) < 1e15):
        raise ValueError
    return float(rate or 0), int(float(last))


def _offset(code: str) -> float | None:
    """Seconds ahead of UTC, from a time code such as -4 or +10h30."""
    found = _TIME_CODE.fullmatch(code)
    if not found or int(found[2]) > 14:
        return None
    return float((-1 if found[1] == "-" else 1) * (3600 * int(found[2]) + 60 * int(found[3] or 0)))


def _moments(stamps: list[str], month_first: bool) -> list[datetime | None]:
    """The time stamps in the revision's order of day and month, or both in the other if only that gives dates."""
    month_first = month_first and not any(map(_NAMED_MONTH.match, stamps))
    stamps = [_NAMED_MONTH.sub(lambda m: f"{m[1]}/{_MONTHS.index(m[2].lower()) + 1}/", stamp) for stamp in stamps]
    found = [_STAMP.match(stamp) for stamp in stamps]
    usual = [_moment(stamp, month_first) for stamp in found]
    return (
        usual if all(usual) else min(usual, [_moment(s, not month_first) for s in found], key=lambda m: m.count(None))
    )


def _moment(found: re.Match[str] | None, month_first: bool) -> datetime | None:
    if not found:
        return None
    day, month, year, hours, minutes, seconds = map(int, found.groups()[:6])
    if len(found[1]) == 4:
        year, day = day, year
    elif month_first:
        day, month = month, day
    year += 0 if year >= 100 else 2000 if year < 70 else 1900
    if found[8]:
        hours = hours % 12 + 12 * (found[8].upper() == "PM")
    clock = timedelta(hours=hours, minutes=minutes, seconds=float(f"{seconds}.{found[7] or 0}"))
    with suppress(ValueError, OverflowError):
        return datetime(year, month, day) + clock
    return None
