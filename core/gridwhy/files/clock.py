"""Clock times and dates as seconds."""

import re
import warnings
from collections.abc import Sequence

import numpy as np

from gridwhy.arrays import Array

DAY = 86_400
_CLOCK = re.compile(r"(?:(\d+):)?(\d{1,2}):(\d{1,2}(?:[.,]\d+)?)\s*([ap]m)?", re.IGNORECASE)


def elapsed_seconds(texts: Sequence[str]) -> Array:
    """Seconds since the first time given; NaN for a cell that holds none."""
    clocks = [_CLOCK.fullmatch(text) for text in texts]
    seconds = _from_clock(clocks) if any(clocks) else _from_dates(texts)
    known = seconds[np.isfinite(seconds)]
    return np.round(seconds - known[0], 9) if known.size else seconds


def _from_clock(clocks: list[re.Match[str] | None]) -> Array:
    seconds = np.full(len(clocks), np.nan)
    days, last = 0, 0.0
    for row, clock in enumerate(clocks):
        if clock:
            hours = int(clock[1] or 0)
            if clock[4]:
                hours = hours % 12 + 12 * (clock[4].lower() == "pm")
            now = 3600 * hours + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
            days += last - now > DAY - 3600  # past midnight
            seconds[row], last = now + DAY * days, now
    return seconds


def _from_dates(texts: Sequence[str]) -> Array:
    """01/02 may be day or month first: the reading that leaves the fewest rows unread, over the shortest span."""
    import pandas as pd

    spelt = pd.Series(texts).str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    readings = []
    for options in ({"format": "ISO8601"}, {"dayfirst": True}, {"dayfirst": False}, {"format": "mixed"}):
        with warnings.catch_warnings(action="ignore"):
            stamps = pd.to_datetime(spelt, errors="coerce", utc=True, **options)
        readings.append((stamps - stamps.min()).dt.total_seconds().to_numpy(dtype=float))
        if not stamps[spelt != ""].isna().any() and np.nanmax(readings[-1], initial=0) < DAY:
            break
    return min(readings, key=lambda seconds: (np.isnan(seconds).sum(), np.nanmax(seconds, initial=0)))
