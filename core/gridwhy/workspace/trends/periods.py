"""Stretches of days, on the devices' own clocks, and which clocks can be believed."""

import time
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Literal, TypeAlias

from gridwhy.analysis.recurrence import DAY
from gridwhy.errors import GridwhyError

Step: TypeAlias = Literal["week", "month", "year"]

_EARLIEST = date(1990, 1, 1)  # a clock that shows less has run on from its factory setting
_AHEAD = 2 * DAY  # more than any time zone explains
_MOST_BARS = 110


def seconds(day: date) -> float:
    """When a day begins, counted as an event's moment is."""
    return datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()


def day_of(moment: float) -> date:
    return (datetime.fromtimestamp(0, UTC) + timedelta(seconds=moment)).date()


def believable() -> tuple[float, float]:
    """The first moment that a sound clock could show, and the one after the last."""
    return seconds(_EARLIEST), (time.time() + _AHEAD) // DAY * DAY


@dataclass(frozen=True)
class Period:
    """With neither end it holds every event. With either, only those whose clock can be believed."""

    first: date | None = None
    last: date | None = None
    name: str = ""  # "in the last 30 days"

    def __post_init__(self) -> None:
        if self.first and self.last and self.first > self.last:
            raise GridwhyError(f"The period begins on {self.first}, after its end on {self.last}. Swap the two.")

    @classmethod
    def latest(cls, days: int, name: str) -> "Period":
        return cls(day_of(time.time()) - timedelta(days - 1), None, f"in the last {name}")

    @property
    def bounded(self) -> bool:
        return bool(self.first or self.last)

    @property
    def moments(self) -> tuple[float, float]:
        """Its first believable moment, and the one after its last."""
        earliest, latest = believable()
        return (
            max(seconds(self.first), earliest) if self.first else earliest,
            min(seconds(self.last) + DAY, latest) if self.last else latest,
        )

    @property
    def words(self) -> str:
        first, last = (day and f"{day.day} {day:%b %Y}" for day in (self.first, self.last))
        ends = [f"from {first}"] * bool(first) + [f"{'to' if first else 'up to'} {last}"] * bool(last)
        return self.name or " ".join(ends) or "on record"

    @property
    def query(self) -> dict[str, str]:
        """Its ends, as an address gives them."""
        return {name: day.isoformat() for name, day in (("from", self.first), ("to", self.last)) if day}


def divided(first: date, last: date) -> tuple[Step, list[Period]]:
    """Into weeks from Monday; or months, or years, where those would be too many. The two at the ends may be short."""
    weeks = range(first.toordinal() - first.weekday() + 7, last.toordinal() + 1, 7)
    years = range(first.year, last.year + 1)
    starts: dict[Step, list[date]] = {
        "week": [date.fromordinal(monday) for monday in weeks],
        "month": [date(year, month, 1) for year in years for month in range(1, 13)],
        "year": [date(year, 1, 1) for year in years],
    }
    inside = {step: [day for day in days if first < day <= last] for step, days in starts.items()}
    step: Step = next((one for one, days in inside.items() if len(days) < _MOST_BARS), "year")
    ends = [*(day - timedelta(1) for day in inside[step]), last]
    return step, [Period(begins, end) for begins, end in zip([first, *inside[step]], ends, strict=True)]
