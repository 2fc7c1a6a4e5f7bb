"""The stretch of a record that a model reads, brought to the sampling that the model learned from."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import Code, GridwhyError
from gridwhy.lines.checks import require
from gridwhy.lines.features.waves import delayed, moving_rms
from gridwhy.records.channels import CURRENTS, VOLTAGES
from gridwhy.records.names import base_unit
from gridwhy.records.signals import Signals

RESIDUAL_CURRENT, RESIDUAL_VOLTAGE, PHASE_VOLTAGES, PHASE_CURRENTS = "3I0", "U0", "phase voltages", "phase currents"
LANES: dict[str, tuple[str, ...]] = {
    RESIDUAL_CURRENT: ("I0",),
    RESIDUAL_VOLTAGE: ("U0",),
    PHASE_VOLTAGES: VOLTAGES,
    PHASE_CURRENTS: CURRENTS,
}
"""The roles in each lane. Three phases are read as one lane, so that it makes no difference which is faulted."""

SAMPLES_A_CYCLE = (16.0, 512.0)
CYCLES = (3.0, 50.0)
COMMON = 0.8  # a lane is learned from when this share of the training records has it
USUAL = 0.1  # of the training records
STANDS_OUT = 2.5  # times a channel's calmest change
REPEATS = 0.1  # of a channel's RMS
PASSED = 0.25  # of the sampling rate: below this, a relay's anti-aliasing filter makes little difference
FINER = 4  # times, so that a straight line between samples will do
SLACK = 0.2  # how much shorter or coarser than the training records one may be without a doubt
CALMEST = 0.1  # the share of a record that shows a channel's calmest change
LEAST_NOISE = 1e-3  # of a channel's peak: what stands for the noise of one that has none


@dataclass(frozen=True)
class Framing:
    """How records are cut: the typical training record's lanes, sampling, length and lead before the onset."""

    lanes: tuple[str, ...]
    cycle: float  # samples a cycle
    cycles: float
    lead: float  # cycles
    steady: bool = False  # whether undisturbed records were usual, as they are where one class is "healthy"
    smoothed: bool = False  # whether only the band is kept that any relay of this sampling passes

    def __post_init__(self) -> None:
        sized = SAMPLES_A_CYCLE[0] <= self.cycle <= SAMPLES_A_CYCLE[1] and CYCLES[0] <= self.cycles <= CYCLES[1]
        require(self.lanes and set(self.lanes) <= set(LANES) and sized and 0 <= self.lead <= self.cycles, "window")

    @property
    def samples(self) -> int:
        return round(self.cycles * self.cycle)

    @property
    def roles(self) -> tuple[str, ...]:
        return tuple(role for lane in self.lanes for role in LANES[lane])

    def suits(self, cycle: float) -> bool:
        """Whether a record of so many samples a cycle is sampled fast enough."""
        return cycle >= (1 - SLACK) * self.cycle

    def slowed(self, cycles: Sequence[float]) -> list["Framing"]:
        """At each of these samplings that is too slow for this one."""
        return [replace(self, cycle=cycle, smoothed=True) for cycle in cycles if not self.suits(cycle)]


@dataclass(frozen=True, eq=False)
class Window:
    waves: dict[str, Array]  # by lane: channels x samples; a lane that the record lacks is left out
    units: dict[str, str]
    frequency: float  # Hz
    cycle: float  # samples a cycle
    start: float  # s, on the recording's time axis
    onset: int
    doubts: tuple[str, ...]

    @property
    def samples(self) -> int:
        return next(iter(self.waves.values())).shape[1]

    @property
    def rate(self) -> float:
        return self.cycle * self.frequency

    @property
    def end(self) -> float:
        return self.start + self.samples / self.rate

    @property
    def times(self) -> Array:
        return self.start + np.arange(self.samples) / self.rate


@dataclass(frozen=True)
class Outline:
    """What framing needs to know of a training record, and the way to the rest."""

    roles: frozenset[str]
    cycle: float  # samples a cycle
    cycles: float
    lead: float  # cycles
    steady: bool
    read: Callable[[], Signals]

    @classmethod
    def of(cls, record: Signals, read: Callable[[], Signals]) -> "Outline":
        cycle = record.cycle
        return cls(
            frozenset(record.values), cycle, record.samples / cycle, record.onset / cycle, _is_steady(record), read
        )


def fit_framing(records: Sequence[Outline], most_lanes: int) -> Framing:
    counts = Counter(lane for record in records for lane, roles in LANES.items() if record.roles.issuperset(roles))
    lanes = tuple(lane for lane in LANES if counts[lane] >= COMMON * len(records))
    if not lanes:
        raise GridwhyError(
            "The labelled records share no signal to learn from. Most need 3I0, U0, or all three phases of the "
            "current or the voltage: check their channel names, or name the channels.",
            Code.CHANNELS,
        )
    cycle, cycles, lead = np.median([(one.cycle, one.cycles, one.lead) for one in records], axis=0)
    cycles = float(np.clip(cycles, *CYCLES))
    lead = float(np.ceil(min(lead, cycles / 4) * 2) / 2)
    steady = sum(one.steady for one in records) >= USUAL * len(records)
    return Framing(lanes[:most_lanes], float(np.clip(cycle, *SAMPLES_A_CYCLE)), cycles, lead, steady)


def serving(framings: Sequence[Framing], cycle: float) -> int:
    """Of framings from the fastest to the slowest, the first that suits a sampling; the last if none does."""
    return next((number for number, one in enumerate(framings) if one.suits(cycle)), len(framings) - 1)


def cut(record: Signals, framing: Framing) -> Window:
    name = record.recording.name
    per_unit = PHASE_VOLTAGES in framing.lanes  # then U0 was learned in per unit, and needs the phases
    lanes = [
        lane
        for lane in framing.lanes
        if _has(record, PHASE_VOLTAGES if per_unit and lane == RESIDUAL_VOLTAGE else lane)
    ]
    if not lanes:
        raise GridwhyError(
            f"{name}: it has none of the signals that the model reads ({', '.join(framing.lanes)}). "
            "Map its channels, or train a model on records like it."
        )
    length = min(record.samples, round(framing.cycles * record.cycle))
    if length < 2 * record.cycle:
        raise GridwhyError(f"{name}: it is shorter than two cycles. Export the record of the whole event.")
    first = int(np.clip(round(record.onset - framing.lead * record.cycle), 0, record.samples - length))
    samples = round(length * framing.cycle / record.cycle)
    waves, units = {}, {}
    for lane in lanes:
        voltage = lane in (RESIDUAL_VOLTAGE, PHASE_VOLTAGES)
        values = record.per_unit if voltage and per_unit else record.values
        stretch = np.array([values[role][first : first + length] for role in LANES[lane]])
        waves[lane] = _smoothed(stretch, samples, record.cycle) if framing.smoothed else _resampled(stretch, samples)
        units[lane] = "pu" if voltage and per_unit else _unit(record, LANES[lane][0])
    onset = min(round((record.onset - first) * samples / length), samples - 1)
    doubts = (*record.doubts(framing.roles), *_mismatches(record, framing, length))
    return Window(waves, units, record.frequency, framing.cycle, record.start + first / record.rate, onset, doubts)


def _has(record: Signals, lane: str) -> bool:
    return all(role in record.values for role in LANES[lane])


def _unit(record: Signals, role: str) -> str:
    """Empty where the record states none."""
    recording = record.recording
    row = recording.roles[{"I0": "Ia", "U0": "Va"}[role] if role in record.formed else role]
    return {"I": "A", "V": "V"}.get(base_unit(recording.channels[row])[0], "")


def _is_steady(record: Signals) -> bool:
    """Whether some channel repeats itself from cycle to cycle, and no channel's change ever stands out."""
    waves = np.array(list(record.values.values()))
    if record.samples < 2 * record.cycle:
        return False
    now, before = delayed(waves, record.cycle)
    change = moving_rms(now - before, record.cycle / 2)
    calm = np.maximum(np.quantile(change, CALMEST, axis=1, method="lower"), LEAST_NOISE * np.abs(waves).max(axis=1))
    most = change.max(axis=1)
    return bool((most <= STANDS_OUT * calm).all() and (most <= REPEATS * waves.std(axis=1)).any())


def _mismatches(record: Signals, framing: Framing, length: int) -> list[str]:
    found = []
    if not framing.steady and _is_steady(record):
        found.append("The record shows no disturbance: nothing changes from one cycle to the next but noise.")
    if length / record.cycle < (1 - SLACK) * framing.cycles:
        found.append(
            f"The record is {length / record.cycle:.1f} cycles long, and the model learned from {framing.cycles:.1f}."
        )
    if not framing.suits(record.cycle):
        found.append(
            f"The record has {record.cycle:.0f} samples a cycle, and the model learned from {framing.cycle:.0f}."
        )
    return found


def _smoothed(waves: Array, samples: int, cycle: float) -> Array:
    """Resampled, with only the band that any relay passes. The first and last cycle are carried on beyond the ends."""
    length, margin = waves.shape[1], int(cycle) - 1
    before, after = np.arange(-margin, 0) + cycle, np.arange(length, length + margin) - cycle
    at, passed = np.concatenate([before, np.arange(length), after]), PASSED * samples / length
    carried = np.array([np.interp(at, np.arange(length), wave) for wave in waves])
    spectrum = np.fft.rfft(carried) / (1 + (np.fft.rfftfreq(at.size) / passed) ** 8)
    fine = np.fft.irfft(spectrum, FINER * at.size) * FINER
    wanted = FINER * (margin + np.arange(samples) * length / samples)
    return np.array([np.interp(wanted, np.arange(wave.size), wave) for wave in fine])


def _resampled(waves: Array, samples: int) -> Array:
    """Band-limited resampling. The waves are mirrored first, so that their ends do not ring."""
    if samples == waves.shape[1]:
        return waves
    spectrum = np.fft.rfft(np.hstack([waves, waves[:, ::-1]]))
    return np.fft.irfft(spectrum, 2 * samples)[:, :samples] * (samples / waves.shape[1])
