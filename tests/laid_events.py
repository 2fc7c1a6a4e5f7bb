"""Made-up events, laid on the quiet cycles with which a record of seven channels begins.

Rows are Ia, Ib, Ic, 3I0, Va, Vb and Vc. Each event changes them in place.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import butter, sosfilt

from gridwhy.records.recording import Recording

ROLES = ("Ia", "Ib", "Ic", "I0", "Va", "Vb", "Vc")
QUIET_CYCLES = 2.5
HARMONICS = 13


@dataclass
class Scene:
    waves: np.ndarray
    turning: np.ndarray  # each channel's fundamental as a rotating phasor
    since: np.ndarray  # cycles since the event
    random: np.random.Generator

    def between(self, low, high):
        return float(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def decay(self, cycles):
        return (self.since >= 0) * np.exp(-self.since.clip(0) / cycles)

    @property
    def on(self):
        return self.since >= 0

    @property
    def load(self):
        return np.abs(self.turning[:3, 0]).mean()

    @property
    def sizes(self):
        """Each voltage channel's peak, as a column: the dividers differ."""
        return np.abs(self.turning[4:, :1])

    @property
    def unit(self):
        return self.turning[4:] / self.sizes

    def draw(self, currents, sag=0.0):
        """More current in the phases, and the voltage that it costs."""
        self.waves[:3] += currents
        self.waves[3] += currents.sum(axis=0)
        self.waves[4:] *= 1 - sag


def steady(scene):
    pass


def load_step(scene):
    step = scene.random.choice([-0.5, 1]) * scene.between(0.2, 1.5) * scene.on
    scene.draw(step * scene.turning[:3].real, 0.01 * step)


def motor_start(scene):
    size = scene.between(1, 5) * scene.decay(scene.between(4, 40))
    scene.draw(size * scene.load * (scene.unit * np.exp(-1.3j)).real, 0.02 * size)


def inrush(scene):
    humps = ((scene.unit * -1j).real * np.array([[1], [-1], [1]]) - scene.random.uniform(0.2, 0.7, (3, 1))).clip(0)
    humps *= np.array([[1], [-1], [0.4]]) * scene.between(2, 10) * scene.load * scene.decay(scene.between(3, 20))
    scene.draw(humps - humps.mean(axis=0))


def capacitor(scene):
    at = scene.unit[:, scene.on.argmax(), None].real
    at -= at.mean()
    ring, fading = 2 * np.pi * scene.between(5, 20) * scene.since, scene.decay(scene.between(0.15, 0.8))
    scene.waves[4:] -= scene.between(0.2, 0.8) * scene.sizes * at * np.cos(ring) * fading
    lasting = scene.random.choice([0, 0.2]) * scene.on * (1j * scene.unit).real
    scene.draw(scene.load * (scene.between(0.5, 4) * at * np.sin(ring) * fading + lasting - lasting.mean(axis=0)))


def upstream_sag(scene):
    depth = scene.between(0.12, 0.6) * scene.on * (scene.since < scene.between(1, 8))
    scene.waves[4:] *= 1 - depth
    scene.waves[:3] *= 1 - depth * scene.random.uniform(0.3, 1)


def glitch(scene):
    row, at = scene.random.integers(7), scene.on.argmax()
    size = scene.load if row < 4 else scene.sizes[row - 4, 0]
    scene.waves[row, at : at + scene.random.integers(1, 3)] += scene.random.choice([-1, 1]) * scene.between(1, 5) * size


def vt_fuse(scene):
    scene.waves[4 + scene.random.integers(3)] *= 1 - scene.random.uniform(0.5, 1) * scene.on


def standing_earth_fault(scene):
    """Through a high resistance, U0 is small and takes cycles to build up."""
    phase, size = scene.random.integers(3), scene.between(0.06, 0.9)
    rise = scene.on - scene.decay(scene.between(0.02, 0.15) / size)
    shift = -size * rise * scene.unit[phase] * np.exp(1j * scene.random.uniform(-1, 1) * np.arccos(size))
    scene.waves[4:] += scene.sizes * shift.real
    scene.draw(np.eye(3)[phase, :, None] * scene.between(5, 40) * (-1j * shift).real)


def standing_short_circuit(scene):
    pair = np.roll([[1], [-1], [0]], scene.random.integers(3), axis=0)
    across = scene.on * (pair * scene.unit).sum(axis=0)
    scene.waves[4:] -= scene.between(0.1, 0.45) * scene.sizes * pair * across.real
    scene.draw(scene.between(3, 12) * scene.load * pair * (across * np.exp(-1j)).real)


NON_FAULTS = (steady, load_step, motor_start, inrush, capacitor, upstream_sag, glitch, vt_fuse)
STANDING_FAULTS = (standing_earth_fault, standing_short_circuit)


def quiet_cycles(recording):
    """The opening's harmonics, carried on to the record's end, and what they leave of it. None if it is not quiet."""
    waves = recording.analog[[recording.roles[role] for role in ROLES]]
    cycles = recording.times * recording.frequency
    opening = cycles < QUIET_CYCLES
    turns = np.exp(2j * np.pi * np.arange(HARMONICS + 1)[:, None] * cycles)
    basis = np.vstack([turns.real, -turns.imag])
    fitted = np.linalg.lstsq(basis[:, opening].T, waves[:, opening].T, rcond=None)[0].T
    turning = (fitted[:, 1] + 1j * fitted[:, HARMONICS + 2])[:, None] * turns[1]
    rest = (waves - fitted @ basis)[:, opening]
    sizes = np.abs(turning[:, 0])
    live = (sizes[4:] > 0.5 * waves[4:].std(axis=1)).all()
    calm = (np.abs(rest[4:]).max(axis=1) < 0.04 * sizes[4:]).all() and np.abs(rest[:4]).max() < 0.3 * sizes[:3].mean()
    return (fitted @ basis, turning, rest) if live and calm else None


def lay(event, recording, seed):
    random = np.random.default_rng(seed)
    carried, turning, rest = quiet_cycles(recording)
    waves = carried + rest[:, random.integers(rest.shape[1], size=carried.shape[1])]
    event(Scene(waves, turning, recording.times * recording.frequency - random.uniform(3, 4), random))
    rate = 1 / (recording.times[1] - recording.times[0])
    return Recording.of(event.__name__, dict(zip(ROLES, waves, strict=True)), rate=rate, frequency=recording.frequency)


def noisy(recording, decibels, seed):
    """With white noise so far below each channel's RMS."""
    noise = np.random.default_rng(seed).normal(size=recording.analog.shape) * 10 ** (-decibels / 20)
    return replace(recording, analog=recording.analog + noise * np.sqrt((recording.analog**2).mean(axis=1))[:, None])


def slowed(recording, cycle):
    """As a relay of so many samples a cycle has it: behind a third-order filter at a third of its rate."""
    rate = cycle * recording.frequency
    sections = butter(3, rate / 3, fs=1 / (recording.times[1] - recording.times[0]), output="sos")
    first = recording.analog[:, recording.times < 1 / recording.frequency]  # goes before, to settle the filter
    waves = sosfilt(sections, np.hstack([first, recording.analog]))[:, first.shape[1] :]
    times = np.arange(0, recording.times[-1], 1 / rate)
    return replace(
        recording,
        times=times,
        status=np.zeros((0, times.size), bool),
        analog=CubicSpline(recording.times, waves, axis=1)(times),
    )


def laid_events(recordings, count, seed):
    """Each kind in turn, on records drawn from those that begin quietly. A record is named for its kind."""
    quiet = [one for one in recordings if quiet_cycles(one)]
    kinds, random = NON_FAULTS + STANDING_FAULTS, np.random.default_rng(seed)
    return [lay(kinds[n % len(kinds)], quiet[random.integers(len(quiet))], (seed, n)) for n in range(count)]
