"""What a relay or a recorder stores: analog and status channels on one time axis."""

import math
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from gridwhy.arrays import AT_ONCE, Array
from gridwhy.errors import Code, GridwhyError

Side: TypeAlias = Literal["primary", "secondary", "unstated"]


@dataclass(frozen=True)
class Channel:
    """One analog channel's description."""

    name: str
    unit: str = ""
    phase: str = ""
    circuit: str = ""  # the bay or component that it watches
    side: Side = "unstated"  # the side of the instrument transformer that its values are on
    ratio: float | None = None  # primary over secondary, where the file gives it
    skew: float = 0.0  # seconds by which it is sampled after the time axis

    def factor(self, side: Side) -> float:
        """What turns the stored values into that side's: 1 where the file doesn't say enough to convert."""
        if self.ratio is None or side == self.side or "unstated" in (side, self.side):
            return 1.0
        return self.ratio if side == "primary" else 1 / self.ratio


@dataclass(frozen=True, kw_only=True, eq=False)
class Waveforms:
    name: str
    times: Array  # (samples,) seconds from the first sample, rising
    channels: tuple[Channel, ...]
    analog: Array  # (channels, samples) in each channel's unit; NaN where a value is missing
    frequency: float  # the system's, in Hz; 0 where it is not known
    status_names: tuple[str, ...] = ()
    status: Array = field(default_factory=lambda: np.zeros((0, 0), np.uint8))  # (status channels, samples), 0 or 1
    station: str = ""
    device: str = ""
    started: str = ""  # the first sample's date and time on the device's clock, ISO 8601
    trigger: float | None = None  # seconds from the first sample
    utc_offset: float | None = (
        None  # seconds by which `started` is ahead of UTC, where the record says; it may be wrong
    )
    local_offset: float | None = None  # the same of the local time at the station
    time_quality: int | None = None  # 0: locked to UTC; 1 to 11: within 10^(n - 10) s of it; 15: not to be trusted
    filtered: bool = False  # the file is a relay's report of its filtered samples, which lag by up to a cycle
    rms_scaled: bool = False  # its AC values are divided by √2, so that a wave's peak is its RMS value
    header: str = ""  # the record's own free text: the relay's summary, its settings, the line's data
    simulated: bool = False
    notes: tuple[str, ...] = ()  # what reading it had to put right or assume
    doubts: tuple[str, ...] = ()  # the same, where it should keep a verdict from being accepted

    def __post_init__(self) -> None:
        samples = self.times.size
        if self.times.shape != (samples,) or not samples or self.analog.shape != (len(self.channels), samples):
            raise GridwhyError(f"{self.name}: its channels and its time axis differ in size. Import the record again.")
        if self.status_names and self.status.shape != (len(self.status_names), samples):
            raise GridwhyError(f"{self.name}: its status channels don't fit its time axis. Import the record again.")
        if not (math.isfinite(self.duration) and (self.times[1:] > self.times[:-1]).all()):
            raise GridwhyError(f"{self.name}: its times don't rise from sample to sample. Check the time stamps.")
        if not 0 <= self.frequency < math.inf:
            raise GridwhyError(f"{self.name}: {self.frequency} Hz is no system frequency. Give it.", Code.FREQUENCY)

    @property
    def samples(self) -> int:
        return self.times.size

    @property
    def size(self) -> int:
        """The bytes that it takes in memory, but for its channels' descriptions."""
        return self.times.nbytes + self.analog.nbytes + self.status.nbytes + len(self.header)

    @property
    def duration(self) -> float:
        """Seconds from the first sample to the last."""
        return float(self.times[-1]) - float(self.times[0])

    @property
    def rate(self) -> float:
        """The usual sampling rate in Hz: the median, where it varies. 0 for a single sample."""
        every = self.samples // AT_ONCE | 1  # a long record is sampled
        return 1 / float(np.median(self.times[1::every] - self.times[:-1:every])) if self.samples > 1 else 0.0
