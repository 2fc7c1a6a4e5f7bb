"""A recording as the models read it: evenly sampled, by role, with 3I0, U0 and the fault's onset."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import Code, GridwhyError
from gridwhy.records import excerpt as excerpts
from gridwhy.records.bays import mapped_bay
from gridwhy.records.channels import CURRENTS, ROLE_NAMES, ROLES, VOLTAGES
from gridwhy.records.names import base_unit, is_tripled_voltage
from gridwhy.records.onset import find_onset
from gridwhy.records.quality import flaw, gaps, wrong_frequency
from gridwhy.records.recording import Recording
from gridwhy.records.sampling import Sampled, fast_spans
from gridwhy.records.wiring.finding import Finding
from gridwhy.words import listed

_FEWEST_CYCLES_AFTER_ONSET = 2.0
_PHASES_OF = {"I0": CURRENTS, "U0": VOLTAGES}
_DEAD_BELOW = {"I0": 0.01, "U0": 0.3}  # a fault may raise a current fifty-fold, but a voltage by little over √3


@dataclass(frozen=True, eq=False)
class Signals(Sampled):
    recording: Recording
    span: slice  # the recording's samples that these come from
    values: dict[str, Array]  # by role, finite, in primary amperes and volts where the file says enough
    per_unit: dict[str, Array]  # each phase over its own pre-fault peak, and U0 from the voltages so scaled
    formed: tuple[str, ...]  # which of I0 and U0 were formed from the phases
    onset: int  # the sample where the disturbance begins; 0 if none was found
    findings: tuple[Finding, ...] = ()  # about the wiring; the certain ones have been allowed for

    @property
    def start(self) -> float:
        """The first sample's place on the recording's time axis, in seconds."""
        return float(self.recording.times[self.span.start])

    @property
    def samples(self) -> int:
        return next(iter(self.values.values())).size

    def doubts(self, roles: Iterable[str] | None = None) -> tuple[str, ...]:
        """Reasons not to trust a verdict that reads these roles; all that the record has, by default."""
        recording = self.recording
        wanted = list(self.values if roles is None else roles)
        found = list(recording.doubts)
        if recording.question:
            found.append(f"The channels are not confirmed. {recording.question}")
        times = recording.times[max(self.span.start - 2, 0) : self.span.stop + 2]  # a long gap ends the span
        for before in gaps(times)[:1]:
            start, end = 1000 * times[before : before + 2]
            found.append(f"The record has no samples from {start:,.1f} ms to {end:,.1f} ms after its start.")
        if missing := [ROLE_NAMES[role] for role in wanted if role not in self.values]:
            found.append(f"The record has no {listed(missing, 'or')}.")
        read = {source for role in wanted for source in (_PHASES_OF[role] if role in self.formed else (role,))}
        for role in ROLES:
            if role in read and (row := recording.roles.get(role)) is not None:
                problem = flaw(recording.analog[row, self.span], self.cycle)
                found += [f"Channel {recording.channels[row].name} {problem}."] if problem else []
        rows = {row for role, row in recording.roles.items() if role in read}
        found += [
            f.sentence
            for f in self.findings
            if (f.code == "dead" or not f.certain) and rows.intersection(f.correction["channels"])
        ]
        if phases := [self.values[role] for role in (*VOLTAGES, *CURRENTS) if role in self.values]:
            found += wrong_frequency(phases[0], self.rate, self.frequency)
        cycles = (self.samples - self.onset) / self.cycle
        if cycles < _FEWEST_CYCLES_AFTER_ONSET:
            found.append(f"The record is too short: it ends {cycles:.1f} cycles after the disturbance begins.")
        return tuple(found)


def signals(recording: Recording) -> Signals:
    if recording.roles.keys().isdisjoint(ROLES):
        raise GridwhyError(
            f"{recording.name}: no channel is known to be a current or a voltage. "
            "Name the channels, or map them once for the device.",
            Code.CHANNELS,
        )
    span = _waveform_span(recording)
    # A model evens out the voltages' ratios itself, and reads the phases as they are named.
    findings = [f for f in mapped_bay(recording).findings if f.code not in ("rotation", "voltage-ratio")]
    more = [finding.correction for finding in findings if finding.certain and finding.code != "dead"]
    if recording.analog.size > excerpts.WHOLE_VALUES:  # only the span is copied; the whole carries its corrections
        part = replace(recording, times=recording.times[span], analog=recording.analog[:, span], status_names=())
        read, within = part.rewired(more), slice(None)
        recording = replace(recording, roles=read.roles, corrections=(*recording.corrections, *more))
    else:
        recording = read = recording.rewired(more)
        within = span
    if recording.roles.keys().isdisjoint(ROLES):
        raise GridwhyError(f"{recording.name}: none of its mapped channels is a waveform. Map others.", Code.CHANNELS)
    times = recording.times[span]
    grid = _even_grid(times, recording)
    rate = round(float((grid.size - 1) / (grid[-1] - grid[0])), 6)
    cycle = rate / recording.frequency
    values = {role: _resampled(read, role, within, grid) for role in ROLES if role in recording.roles}

    per_unit: dict[str, Array] = {}
    formed = []
    for residual, phases in _PHASES_OF.items():
        if not all(role in values for role in phases):
            continue
        waves = np.array([values[role] for role in phases])
        peaks = _prefault_peaks(waves, cycle, _DEAD_BELOW[residual])
        scaled = waves / peaks[:, None]
        per_unit |= dict(zip(phases, scaled, strict=True))
        if residual == "U0":
            per_unit["U0"] = scaled.mean(axis=0)  # dividers differ by phase, which would otherwise read as U0
        if residual not in values or not np.ptp(values[residual]):
            values[residual] = per_unit["U0"] * peaks.mean() if residual == "U0" else waves.sum(axis=0)
            values[residual][np.abs(values[residual]) < 1e-9 * peaks.max()] = 0  # what rounding leaves of a balance
            formed.append(residual)
    onset = find_onset(values.values(), cycle) or 0
    return Signals(rate, recording.frequency, recording, span, values, per_unit, tuple(formed), onset, tuple(findings))


def _waveform_span(recording: Recording) -> slice:
    """The unbroken stretch, sampled fast enough to show a waveform, that holds the trigger; else the longest.

    Of a very long record, it is the stretch around the largest change.
    """
    times, spans = recording.times, fast_spans(recording)
    if (read := excerpts.excerpt(recording, spans)).left_out:
        return next((span for span in read.spans if read.strongest < span.stop), read.spans[-1])
    trigger = -np.inf if recording.trigger is None else recording.trigger
    triggered = [span for span in spans if times[span.start] <= trigger < times[span.stop - 1]]
    return max(triggered or spans, key=lambda span: times[span.stop - 1] - times[span.start])


def _even_grid(times: Array, recording: Recording) -> Array:
    steps = np.diff(times)
    if np.ptp(steps) < 1e-6 * steps[0]:
        return times
    typical = float(np.median(steps))
    # Time stamps are rounded, so the mean of the usual steps is nearer the true one than their median is.
    step = steps[np.abs(steps - typical) <= 0.5 * typical].mean() if np.ptp(steps) < typical else typical
    count = round((times[-1] - times[0]) / step) + 1
    limits.SAMPLES.check(count * len(recording.roles), recording.name)
    return np.linspace(times[0], times[-1], count)


def _resampled(recording: Recording, role: str, span: slice, grid: Array) -> Array:
    row = recording.roles[role]
    channel, wave, times = recording.channels[row], recording.analog[row, span], recording.times[span]
    known = np.isfinite(wave)
    if not known.any():
        return np.zeros(grid.size)
    scale = (
        channel.factor("primary") * base_unit(channel)[1] / (3 if role == "U0" and is_tripled_voltage(channel) else 1)
    )
    return scale * np.interp(grid, times[known] + channel.skew, wave[known])


def _prefault_peaks(waves: Array, cycle: float, dead_below: float) -> Array:
    """Each phase's peak in the first cycle, or in its strongest if it began at under `dead_below` of that."""
    length = min(round(cycle), waves.shape[1])
    peaks = np.sqrt(2) * waves[:, : waves.shape[1] // length * length].reshape(3, -1, length).std(axis=2)
    strongest = peaks.max(axis=1)
    chosen = np.where(peaks[:, 0] > dead_below * strongest, peaks[:, 0], strongest)
    return np.where(chosen > 0.05 * chosen.max(), chosen, chosen.max() or 1.0)  # a phase that is dead throughout
