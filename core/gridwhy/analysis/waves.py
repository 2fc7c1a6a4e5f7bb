"""A record's waveforms as one array, with their phasors and the moments at which they change suddenly."""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.arrays import Array
from gridwhy.compiled import kernel
from gridwhy.errors import GridwhyError
from gridwhy.records.bays import Bay, Bays

# A bay's rows, in order.
AMPS, RESIDUAL, VOLTS, U0 = slice(0, 3), 3, slice(4, 7), 7
CURRENTS, VOLTAGES = slice(0, 4), slice(4, 8)  # the phases with their residual
IDLE = 0.02  # of the highest current: what stands for the load of a bay that has next to none
FEWEST_SAMPLES = 7  # in a cycle: with fewer, a waveform's shape can't be read
NAN = math.nan
ROOT2 = math.sqrt(2)
TURN = cmath.exp(2j * math.pi / 3)
SEQUENCES = np.array([[1, TURN, TURN**2], [1, TURN**2, TURN]]) / 3  # positive and negative
MOST_EDGES = 16
_HARMONICS = 5
SHORTEST = 1.25  # windows: a shorter stretch of samples gives no phasor
STEADY_SIZE = 0.003  # share by which a steady phasor's size may change in half a cycle
MOST_TURN = 0.2  # rad in half a cycle, which is 6% off the nominal frequency
SAME_TURN = 0.001  # rad in half a cycle: turns that agree so well show the frequency
SAME_EDGE = 1.5  # cycles: a change so soon after another is its echo, unless it is twice as strong
NEAR_EDGE = 2.2  # cycles: after a longer gap, the cycle just before is the one to compare with
LITTLE_LEFT = 0.3  # of a phase's size in the first cycle: an edge that leaves less has left nothing
LIVE_AT_FIRST = 0.5  # of the highest voltage: with less in the first cycle, U0 has nothing to creep from
QUIET_CYCLES = 12  # that are searched for a quiet one, which shows the noise
FLANK = 0.12  # of a change's peak: where it is surely under way
FOOT = 0.01  # of a change's peak: where it began
FOOT_NOISE = 1.3  # times the noise, in which that foot is lost
CREEP_FOOT = 8  # times less than a creep: U0's growth when it began


def sequences(phases: list[complex]) -> tuple[complex, complex, complex]:
    """Zero, positive and negative."""
    a, b, c = phases
    return (a + b + c) / 3, (a + TURN * b + c / TURN) / 3, (a + b / TURN + TURN * c) / 3


def between(phases: list[complex]) -> list[complex]:
    """B−C, C−A and A−B: each leaves out the phase of the same index."""
    a, b, c = phases
    return [b - c, c - a, a - b]


def ratio(top: float, bottom: float) -> float:
    """Finite however small the divisor is."""
    return top / max(bottom, 1e-6 * abs(top), 1e-300)


def rms(wave: Array) -> float:
    flat = wave.ravel()
    return math.sqrt(float(flat @ flat) / max(flat.size, 1))


def likeness(one: Array, other: Array) -> float:
    """From −1, opposite, to 1, in step."""
    one, other = one.ravel(), other.ravel()
    return ratio(float(one @ other), math.sqrt(float(one @ one) * float(other @ other)))


def degrees_between(one: complex, other: complex) -> float:
    """How far the first leads the second, from −180 to 180."""
    return math.degrees(cmath.phase(one * other.conjugate()))


@dataclass(frozen=True)
class Edge:
    onset: int  # the first sample that differs
    reference: int  # one past the last sample of the undisturbed cycle that it is compared with


class Waves:
    """Samples are counted along the bays' arrays. Phasors are RMS, and stand still while the system's frequency
    does."""

    def __init__(self, found: Bays) -> None:
        self.found, self.times = found, found.times
        self.count = found.times.size
        self.values, self.rows = _stack(found.bays, self.count)
        self._tune(found.cycle)
        self.stretches = [part for part in found.stretches if part.stop - part.start > SHORTEST * self.window]
        if not self.stretches:
            raise GridwhyError(f"{found.recording.name}: it holds under a cycle and a half. Export the whole event.")
        self.start = self.stretches[0].start
        self._tune(self._true_cycle())
        self.ends = np.concatenate(
            [np.arange(part.start + self.window, part.stop + 1, self.step) for part in self.stretches]
        )
        self.track = self.phasors(self.ends)  # (rows, ends)
        self.sizes = np.abs(self.track)
        self.highest = self.sizes.max(axis=1, initial=0)
        self.lag = 2 * found.lag * found.rate  # the samples that a step takes to come through a relay's filter

    def _tune(self, cycle: float) -> None:
        self.cycle = cycle
        self.step = max(round(cycle / 2), 1)
        self._weights = _weights(round(cycle * 2000 / round(cycle)) * round(cycle) / 2000)
        self.window = self._weights.shape[2]

    def _true_cycle(self) -> float:
        """From how the strongest of the first cycles' phasors turn, if they turn evenly."""
        ends = np.arange(self.start + self.window, self.stretches[0].stop + 1, self.step)[:4]
        if ends.size < 2:
            return self.cycle
        early = self.phasors(ends)
        estimates = []
        for phases in (self.rows[0][VOLTS], self.rows[0][AMPS]):
            positive = SEQUENCES[0] @ early[phases]
            if np.abs(positive).min() > 0:
                estimates = np.log(positive[1:] / positive[:-1]).tolist()
                break
        steady = [turn.imag for turn in estimates if abs(turn.real) < STEADY_SIZE and abs(turn.imag) < MOST_TURN]
        alike = [
            turn for turn in steady if abs(turn - steady[0]) < SAME_TURN
        ]  # the later ones may hold the disturbance
        return 1 / (1 / self.cycle + sum(alike) / len(alike) / (2 * math.pi * self.step)) if alike else self.cycle

    def phasors(self, ends: Array | list[int], harmonic: int = 1) -> Array:
        """(rows, ends): of the windows that end just before these samples, with any decaying offset taken out."""
        ends = np.asarray(ends, dtype=np.int64)
        fitted = np.empty((len(self.values), ends.size), dtype=complex)
        turn = 2 * math.pi * harmonic * self.found.rate / self.cycle
        _fit(self.values, ends, self._weights[harmonic - 1], self.times, turn, fitted)
        return fitted

    def change(self, rows: Array, reference: int, start: int, stop: int) -> Array:
        """The samples from start to stop, less the cycle that ends at `reference` repeated."""
        changes = np.empty((len(rows), max(min(stop, self.count) - start, 0)))
        _subtract(self.values, rows, reference, start, self.cycle, changes)
        return changes

    def stretch(self, sample: int) -> slice:
        return next((part for part in self.stretches if sample < part.stop), self.stretches[-1])

    def after(self, sample: float) -> int:
        """The first column of the track whose window ends after this sample."""
        return int(self.ends.searchsorted(sample, side="right"))

    def time(self, sample: float) -> float:
        whole = min(max(int(sample), 0), self.count - 1)
        return float(self.times[whole]) + (sample - whole) / self.found.rate

    def cycles(self, start: float, stop: float) -> float:
        """From one sample to another, with whatever was left out between them."""
        together = self.stretch(int(start)) is self.stretch(math.ceil(stop) - 1)
        return (stop - start if together else (self.time(stop) - self.time(start)) * self.found.rate) / self.cycle

    def sample(self, time: float) -> int:
        return int(self.times.searchsorted(time))

    @cached_property
    def edges(self) -> list[Edge]:
        """Where a waveform suddenly stops repeating itself, in time order. Of very many, the strongest are kept."""
        floors, scales = self._floors()
        block = max(round(self.cycle / 4), 1)
        found: list[tuple[Edge, float]] = []
        for part in self.stretches:
            marks = np.zeros(((part.stop - part.start) // block + 1, 2))
            _edges(self.values, part.start, part.stop, self.cycle, block, thresholds.SUDDEN, floors, scales, marks)
            for first, strength in marks[marks[:, 1] > 0].tolist():
                onset = int(first)
                reference = max(onset - max(round(self.cycle / 10), 1), part.start + self.window)
                if reference > onset:
                    continue
                if (
                    found
                    and onset - found[-1][0].onset < SAME_EDGE * self.cycle + self.lag
                    and strength < 2 * found[-1][1]
                ):
                    continue
                if found and self._still_holds(found[-1][0], onset, reference):
                    reference = found[-1][0].reference
                found.append((Edge(onset, reference), strength))
        least = sorted((strength for _, strength in found), reverse=True)[:MOST_EDGES][-1:]
        edges = [edge for at, (edge, strength) in enumerate(found) if strength >= least[0] or at == 0]
        return sorted(edges + self._creeping(edges), key=lambda edge: edge.onset)

    @cached_property
    def changes_early(self) -> bool:
        """Whether something notable happens too near the start to make an edge."""
        part, span = self.stretches[0], math.ceil(self.cycle)
        limit = self.edges[0].onset if self.edges else self.count
        first = part.start + span
        stop = min(first + round(self.cycle / 2), limit - max(round(self.cycle / 10), 1), part.stop)
        rows, (floors, _) = np.arange(len(self.values)), self._floors()
        early = np.abs(self.change(rows, first, first, stop)).max(axis=1, initial=0)
        rows = rows[early > thresholds.NOTABLE * floors]
        starts = range(first + span, part.stop - span + 1, span)[:QUIET_CYCLES]
        if not rows.size or not starts:
            return bool(rows.size)
        quietest = np.min([np.abs(self.change(rows, at, at, at + span)).max(axis=1) for at in starts], axis=0)
        main = [row for own in self.rows for row in (*own[AMPS], *own[VOLTS], own[U0])]
        return bool(((early[rows] > thresholds.SUDDEN * quietest) & np.isin(rows, main)).any())

    def _still_holds(self, last: Edge, onset: int, reference: int) -> bool:
        """Whether the cycle before the last edge is the better one to compare with: that edge is near, and left
        nothing."""
        gap = (onset - last.onset) / self.cycle
        if gap > NEAR_EDGE or gap < SAME_EDGE:
            return gap < SAME_EDGE
        start, rows = reference - round(self.cycle / 4), np.arange(len(self.values))
        left = np.abs(self.change(rows, last.reference, start, reference)).max(axis=1)
        phases = np.array(self.rows)[:, [0, 1, 2, 4, 5, 6]]
        return bool((left[phases] <= LITTLE_LEFT * self.sizes[phases, 0] + IDLE * self.highest[phases]).all())

    def _creeping(self, edges: list[Edge]) -> list[Edge]:
        """Where U0 grows too gently to make an edge, as through a very high resistance."""
        for rows in {int(rows[U0]): rows for rows in self.rows if rows[U0] and rows[VOLTS.start]}.values():
            level = self.sizes[rows[VOLTS], 0].max()
            if (
                self.highest[rows[U0]] < thresholds.CREEP * level
                or level < LIVE_AT_FIRST * self.highest[rows[VOLTS]].max()
            ):
                continue
            positive = SEQUENCES[0] @ self.track[rows[VOLTS]]
            relative = self.track[rows[U0]] * positive.conj() / np.maximum(np.abs(positive) ** 2, 1e-300)
            growth = np.abs(relative - relative[0])
            at = int((growth > thresholds.CREEP).argmax())
            start = int(np.flatnonzero(growth[: at + 1] < thresholds.CREEP / CREEP_FOOT)[-1])
            if start > 1:  # a neutral that is ringing down from an earlier strike is never still
                onset = max(int(self.ends[start]) - self.step // 2, int(self.ends[0]))
                if not any(
                    edge.onset < self.ends[at] + self.step and edge.onset > onset - 3 * self.cycle for edge in edges
                ):
                    return [Edge(onset, int(self.ends[max(start - 1, 0)]))]
        return []

    def _floors(self) -> tuple[Array, Array]:
        """For each row, the least change that counts, and the peak against which its changes are sized."""
        first, highest = self.sizes[:, 0].tolist(), self.highest.tolist()
        floors, scales = [0.0] * len(first), [1.0] * len(first)
        most = max(highest[row] for rows in self.rows for row in rows[CURRENTS])
        for rows in map(np.ndarray.tolist, self.rows):
            volts = max(highest[row] for row in rows[VOLTAGES])
            load = max(*(first[row] for row in rows[AMPS]), IDLE * most)
            least = [thresholds.LEAST_CURRENT] * 3 + [thresholds.LEAST_RESIDUAL] + [thresholds.LEAST_VOLTAGE] * 4
            for place, row in enumerate(rows):
                floors[row] = ROOT2 * least[place] * (load if place < 4 else volts) or math.inf
                scales[row] = ROOT2 * (most if place < 4 else 2 * volts) or 1.0
        floors[0] = math.inf
        return np.array(floors), np.array(scales)


def _stack(bays: tuple[Bay, ...], count: int) -> tuple[Array, list[Array]]:
    """Each array once, after a row of zeros that stands for what a bay lacks."""
    blocks, starts, rows, size = [np.zeros((1, count))], {}, [], 1
    for bay in bays:
        own: list[int] = []
        for values, height in ((bay.currents, 3), (bay.residual, 1), (bay.voltages, 3), (bay.u0, 1)):
            if values is not None and id(values) not in starts:
                starts[id(values)] = size
                blocks.append(values.reshape(height, count))
                size += height
            own += [0] * height if values is None else range(starts[id(values)], starts[id(values)] + height)
        rows.append(np.array(own, dtype=np.int64))
    return np.concatenate(blocks), rows


@lru_cache(maxsize=512)
def _weights(cycle: float) -> Array:
    """(2 harmonics, real and imaginary, samples): a least-squares fit of harmonics and a sloping offset."""
    size = math.ceil(cycle) + max(round(cycle / 8), 1)
    back = np.arange(1 - size, 1)
    orders = np.arange(1, max(min(_HARMONICS, int((cycle - 1.5) / 2)), 1) + 1)
    angles = 2 * np.pi / cycle * np.outer(back, orders)
    fitted = np.linalg.pinv(np.column_stack([np.cos(angles), -np.sin(angles), np.ones(size), back / size])) / ROOT2
    weights = np.zeros((2, 2, size))
    for order in range(min(orders.size, 2)):
        weights[order] = fitted[[order, orders.size + order]]
    return weights


@kernel
def _fit(values: Array, ends: Array, weights: Array, times: Array, turn: float, fitted: Array) -> None:
    size = weights.shape[1]
    for column in range(len(ends)):
        end = min(max(ends[column], size), values.shape[1])
        back = complex(math.cos(turn * times[end - 1]), -math.sin(turn * times[end - 1]))
        for row in range(len(values)):
            window = values[row, end - size : end]
            real = imaginary = 0.0
            for i in range(size):
                real += window[i] * weights[0, i]
                imaginary += window[i] * weights[1, i]
            fitted[row, column] = complex(real, imaginary) * back


@kernel
def _subtract(values: Array, rows: Array, reference: int, start: int, cycle: float, changes: Array) -> None:
    """Between samples it interpolates along a sine, which is exact for the fundamental at any sampling rate."""
    angle = 2 * math.pi / cycle
    for i in range(changes.shape[1]):
        place = start + i - math.ceil((start + i - reference + 1) / cycle - 1e-9) * cycle
        below = max(min(math.floor(place), reference - 2), 0)
        upper = math.sin((place - below) * angle) / math.sin(angle)
        lower = math.sin((1 - place + below) * angle) / math.sin(angle)
        for at in range(len(rows)):
            wave = values[rows[at]]
            changes[at, i] = wave[start + i] - lower * wave[below] - upper * wave[below + 1]


@kernel
def _edges(
    values: Array,
    start: int,
    stop: int,
    cycle: float,
    block: int,
    sudden: float,
    floors: Array,
    scales: Array,
    marks: Array,
) -> None:
    """Mark each edge's block with its first sample and its strength.

    An edge is a block of a quarter cycle whose change from a cycle before is `sudden` times that of the blocks before.
    """
    whole, angle = math.ceil(cycle - 1e-9), 2 * math.pi / cycle
    upper = math.sin((whole - cycle) * angle) / math.sin(angle)
    lower = math.sin((1 - whole + cycle) * angle) / math.sin(angle)
    first = start + whole
    blocks = (stop - first + block - 1) // block
    if blocks < 2:
        return
    memory = math.ceil(1.25 * cycle / block)
    peaks, usual = np.zeros((len(values), blocks)), np.zeros((len(values), blocks))
    flagged = np.zeros(blocks, dtype=np.bool_)

    for row in range(1, len(values)):
        for at in range(blocks):
            offset, size = at * block, min(block, stop - first - at * block)
            now, then = values[row, first + offset :], values[row, start + offset :]
            peak = 0.0
            for i in range(size):
                peak = max(peak, abs(now[i] - lower * then[i] - upper * then[i + 1]))
            peaks[row, at] = peak
        quietest = peaks[row].max()  # the first blocks have too few before them to show the noise
        for at in range(max(min(blocks, QUIET_CYCLES * memory) - memory, 1)):
            quietest = min(quietest, peaks[row, at : at + memory].max())
        for at in range(1, blocks):
            for earlier in range(max(at - 1 - memory, 0), max(at - 1, 1)):
                usual[row, at] = max(usual[row, at], peaks[row, earlier])
            if at < 4 and quietest < 3 * max(usual[row, at], floors[row]):
                usual[row, at] = max(usual[row, at], quietest)
            if peaks[row, at] > max(floors[row], sudden * usual[row, at]):
                flagged[at] = True
    for at in range(1, blocks):
        if not flagged[at] or flagged[max(at - 2, 0) : at].any():
            continue
        onset, strength = stop, 0.0
        for row in range(1, len(values)):
            peak, noise = peaks[row, at : at + 4].max(), usual[row, at]
            if peak <= max(floors[row], sudden * noise):
                continue
            strength = max(strength, peak / scales[row])
            wave, level = values[row], max(0.5 * floors[row], 0.75 * sudden * noise, FLANK * peak)
            earliest = first + (at - 1) * block
            i = earliest
            while abs(wave[i] - lower * wave[i - whole] - upper * wave[i - whole + 1]) <= level:
                i += 1
            # Back down the flank to its foot, and not on into the ringing that a recorder's filter puts ahead of it.
            level = max(FOOT_NOISE * noise, FOOT * peak)
            later = wave[i] - lower * wave[i - whole] - upper * wave[i - whole + 1]
            while i > max(earliest - block, first):
                change = wave[i - 1] - lower * wave[i - 1 - whole] - upper * wave[i - whole]
                if abs(change) <= level or change * later < 0:
                    break
                i, later = i - 1, change
            onset = min(onset, i)
        marks[at, 0], marks[at, 1] = onset, strength
