"""The places that a run measures: generators, and in a PMU export lines too."""

import re
from dataclasses import dataclass, field

from gridwhy.arrays import Array

REQUIRED = ("angle", "speed", "power")
SIGNALS = (*REQUIRED, "control", "setpoint", "reactive", "voltage")


@dataclass(frozen=True, eq=False)
class Point:
    """One place's signals. A missing reading is NaN.

    From a PMU, the angle is the voltage's, in radians, and the speed is the frequency.
    """

    name: str
    angle: Array
    speed: Array
    power: Array
    reactive: Array | None = field(default=None, kw_only=True)
    voltage: Array | None = field(default=None, kw_only=True)
    flagged: Array | None = field(default=None, kw_only=True)  # the frames that the PMU itself marks as bad
    bus: str = field(default="", kw_only=True)  # where it is measured, if the names say
    derived: str = field(default="", kw_only=True)  # "angle" or "speed", where one was worked out from the other

    @property
    def signals(self) -> dict[str, Array]:
        """The signals that were logged, by name."""
        return {signal: values for signal in SIGNALS if (values := getattr(self, signal, None)) is not None}


@dataclass(frozen=True, eq=False)
class Generator(Point):
    """Power is positive out of the machine."""

    control: Array | None = None
    setpoint: Array | None = None


@dataclass(frozen=True, eq=False)
class Line(Point):
    """A line or a transformer. Power is positive from its bus into it."""

    far: str = ""  # the bus at its other end, if the names say


def key(name: str) -> str:
    """What two spellings of one name have in common."""
    return re.sub(r"[\s_]", "", name).casefold()
