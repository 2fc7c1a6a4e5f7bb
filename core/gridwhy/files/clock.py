"""A column of times: its heading, and its numbers, clock times or dates as seconds."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from gridwhy.arrays import Array
from gridwhy.files.cells import split_unit, tidy
from gridwhy.files.units import seconds_in

DAY = 86_400
_CLOCK = re.compile(r"(?:(\d{1,9}):)?(\d{1,2}):(\d{1,2}(?:[.,]\d+)?)\s*([ap]m)?", re.IGNORECASE)
_HEADING = re.compile(
    r"(?:(?:elapsed|rel(?:ative)?\.?|sim(?:ulation)?|unix|epoch)[ _]?)?"
    r"(?:time[ _]?stamp|date[ _/]?time|time|zeit|tempo|tiempo|temps|время|时间|t)"
    r"(?:(?P<join>[ _]in[ _]|\s*[/,]\s*|[ _.-]?)(?P<unit>[^\W\d_]+))?",
    re.IGNORECASE,
)
_EPOCH = datetime(1970, 1, 1)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_FINEST_STEP = 4e-6  # of a time of day in seconds; in days, it is a third of a second
_EPOCH_SECONDS = (9.4e8, 4.1e9)  # the years 2000 to 2099


@dataclass(frozen=True, eq=False)
class Times:
    seconds: Array  # NaN for a cell that holds none
    start: str = ""  # where they count from the first row: its date and time, or only its time of day, in ISO 8601


def time_heading(heading: str) -> str | None:
    """The unit in the heading of a time column, empty if it has none; None if it is no such heading."""
    name, unit = split_unit(tidy(heading))
    if len(name) > 1 and (seconds_in(name) or 60) <= 1:  # headed by its unit alone
        return unit or name
    found = _HEADING.fullmatch(name)
    if not found or not found["unit"]:
        return unit if found else None
    size = seconds_in(found["unit"])
    if len(found["join"]) > 1 or found["join"] in (",", "/") or (size and (found["join"] or size <= 1)):
        return unit or found["unit"]
    return None


def from_numbers(values: Array, unit: str) -> Times:
    """With no unit they are seconds, unless their size shows a date. The ValueError says what is wrong."""
    size = seconds_in(unit)
    first = float(values[np.isfinite(values).argmax()])
    for scale in (size,) if size else (1.0, 1e-3, 1e-6, 1e-9):
        if _EPOCH_SECONDS[0] < first * scale < _EPOCH_SECONDS[1]:
            start = _EPOCH + timedelta(seconds=first * scale)
            return Times(np.round((values - first) * scale, 6), start.isoformat(" "))
    if (size == DAY or not unit) and _is_spreadsheet_date(values, first, stated=bool(unit)):
        start = _SPREADSHEET_EPOCH + timedelta(milliseconds=round(first * DAY * 1e3))
        return Times(np.round((values - first) * DAY, 6), start.isoformat(" "))
    if unit and not size:
        raise ValueError(f"{unit[:40]!r} is no unit of time that gridwhy knows. Use s, ms, us, ns, min or h")
    return Times(values * (size or 1.0))


def _is_spreadsheet_date(values: Array, first: float, stated: bool) -> bool:
    """Days since 1900. The seconds of a day are as large, but their steps are not as fine."""
    if not _EPOCH_SECONDS[0] < (_SPREADSHEET_EPOCH - _EPOCH).total_seconds() + first * DAY < _EPOCH_SECONDS[1]:
        return False
    return stated or 0 < np.nanmax(values) - np.nanmin(values) < _FINEST_STEP * np.unique(values).size


def from_texts(texts: Sequence[str]) -> Times:
    written = np.array(texts, object)
    fresh = np.append(True, written[1:] != written[:-1])  # a long table repeats each time for every signal
    distinct = written[fresh].tolist()
    seconds, start = (_from_clock(distinct), "") if any(map(_CLOCK.fullmatch, distinct)) else _from_dates(distinct)
    seconds = seconds[np.cumsum(fresh) - 1]
    known = seconds[np.isfinite(seconds)]
    if not known.size:
        return Times(seconds)
    start = start or (_EPOCH + timedelta(seconds=known[0] % DAY)).time().isoformat()
    return Times(np.round(seconds - known[0], 9), start)


def _from_clock(texts: Sequence[str]) -> Array:
    seconds = np.full(len(texts), np.nan)
    days, last = 0, 0.0
    for row, clock in enumerate(map(_CLOCK.fullmatch, texts)):
        if clock:
            hours = int(clock[1] or 0)
            if clock[4]:
                hours = hours % 12 + 12 * (clock[4].lower() == "pm")
            now = 3600 * hours + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
            days += last - now > DAY - 3600  # past midnight
            seconds[row], last = now + DAY * days, now
    return seconds


def _from_dates(texts: Sequence[str]) -> tuple[Array, str]:
    """01/02 may be day or month first: the reading that leaves the fewest rows unread, over the shortest span."""
    import pandas as pd

    spelt = pd.Series(texts).str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    readings = []
    for options in ({"format": "ISO8601"}, {"dayfirst": True}, {"dayfirst": False}, {"format": "mixed"}):
        with warnings.catch_warnings(action="ignore"):
            stamps = pd.to_datetime(spelt, errors="coerce", utc=True, **options)
        seconds = (stamps - stamps.min()).dt.total_seconds().to_numpy(dtype=float)
        readings.append((seconds, "".join(str(first.tz_localize(None)) for first in stamps.dropna()[:1])))
        if not stamps[spelt != ""].isna().any() and np.nanmax(seconds, initial=0) < DAY:
            break
    return min(readings, key=lambda reading: (np.isnan(reading[0]).sum(), np.nanmax(reading[0], initial=0)))
