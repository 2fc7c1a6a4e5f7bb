"""What a station's recorder, or one bay's relay, keeps of a simulation."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from gridwhy.analysis.simulation.incidents import STEPS_IN_A_CYCLE, Simulation
from gridwhy.analysis.simulation.plant import Breaker
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.waveforms import Channel, Waveforms
from gridwhy.records.recording import Recording

_CONTACTS = {"pickup": "Pickup", "trip": "Trip", "open": "Breaker open"}


@dataclass(frozen=True)
class Recorder:
    bay: str = ""  # a relay's feeder; the station's recorder has none, and sees them all
    far_end: bool = False  # the relay is at that feeder's other end
    per_cycle: int = 64  # samples; it must divide 256
    skip: float = 0.0  # seconds of the simulation before its first sample
    clock: float = 0.0  # seconds by which its clock is ahead
    gain_error: float = 0.003  # each channel's, as a standard deviation
    angle_error: float = 0.1  # the same, in degrees
    noise: float = 3e-4  # of the normal voltage, and of 100 A
    contacts: bool = True
    reversed_residual: str = ""  # the bay whose residual CT is wired backwards
    swapped: bool = False  # its B and C inputs are exchanged, so that it rotates A-C-B
    lost_voltage: tuple[str, float] | None = None  # a phase whose VT fuse blows, and when
    ct_limit: float | None = None  # the RMS amperes, with no offset, at which its phase CTs saturate


def record(
    simulation: Simulation, recorder: Recorder, name: str, started: str = "2026-01-01", seed: int = 0
) -> Recording:
    """`started` is the true date and time at which the simulation begins."""
    network, run = simulation.network, simulation.run
    if recorder.per_cycle < 4 or STEPS_IN_A_CYCLE % recorder.per_cycle:
        raise GridwhyError(f"The samples in a cycle must be 4 or more, and divide {STEPS_IN_A_CYCLE}.")
    feeders = [network.feeder(recorder.bay)] if recorder.bay else network.feeders
    breakers = [simulation.plant.breakers[feeder.name][-1 if recorder.far_end else 0] for feeder in feeders]
    every = STEPS_IN_A_CYCLE // recorder.per_cycle
    first = round(recorder.skip / run.step) + every
    kept = np.arange(first, len(run.states) - every, every)
    sampler = _Sampler(recorder, kept, every, np.random.default_rng(seed))

    voltages = simulation.voltages(breakers[0].bus)
    if recorder.lost_voltage:
        voltages["ABC".index(recorder.lost_voltage[0]), round(recorder.lost_voltage[1] / run.step) :] *= 0.01
    channels = [Channel(f"U{phase}", "V", phase, "Bus", "primary") for phase in "ABC"]
    channels.append(Channel("3U0", "V", "N", "Bus", "primary"))
    analog = [sampler.take(voltages, simulation.plant.peak)]
    status: dict[str, Array] = {}
    for breaker in breakers:
        prefix = "" if recorder.bay else f"{breaker.bay} "
        channels += [Channel(f"{prefix}I{phase}", "A", phase, breaker.bay, "primary") for phase in "ABCN"]
        analog.append(sampler.take(simulation.currents(breaker), 100.0))
        analog[-1][3] *= -1 if recorder.reversed_residual == breaker.bay else 1
        if recorder.ct_limit:
            analog[-1][:3] = [_saturated(wave, recorder.ct_limit, recorder.per_cycle) for wave in analog[-1][:3]]
        if recorder.contacts:
            status |= {prefix + label: _contact(simulation, breaker, kind, kept) for kind, label in _CONTACTS.items()}
    onset = simulation.strikes[0] if simulation.strikes else getattr(simulation.incident, "onset", None)
    stamp = np.datetime64(datetime.fromisoformat(started)) + round((first * run.step + recorder.clock) * 1e6)
    waveforms = Waveforms(
        name=name,
        times=(kept - first) * run.step,
        channels=tuple(channels),
        analog=np.vstack(analog),
        frequency=network.frequency,
        status_names=tuple(status),
        status=np.array(list(status.values()), dtype=np.uint8).reshape(len(status), len(kept) if status else 0),
        station=breakers[0].station,
        device=f"{breakers[0].bay} relay" if recorder.bay else "Station recorder",
        started=str(stamp),
        trigger=None if onset is None else max(onset - first * run.step, 0.0),
        simulated=True,
    )
    return Recording.recognised(waveforms)


def delay(simulation: Simulation, recorder: Recorder) -> float:
    """The simulation's time at this recorder's first sample."""
    step = simulation.run.step
    return (round(recorder.skip / step) + STEPS_IN_A_CYCLE // recorder.per_cycle) * step


@dataclass(frozen=True, eq=False)
class _Sampler:
    recorder: Recorder
    kept: Array
    every: int
    random: np.random.Generator

    def take(self, phases: Array, normal: float) -> Array:
        """Three phases and their sum, which has a transformer of its own, through the anti-alias filter."""
        recorder, random = self.recorder, self.random
        waves = np.vstack([phases[[0, 2, 1]] if recorder.swapped else phases, phases.sum(axis=0)])
        reach = np.arange(-self.every, self.every + 1)
        lags = random.normal(0, recorder.angle_error / 360 * STEPS_IN_A_CYCLE, (4, 1))
        window = np.cos(np.pi / 2 * np.clip((reach + lags) / (self.every + 0.5), -1, 1)) ** 2
        window /= (window * np.cos(2 * np.pi * (reach + lags) / STEPS_IN_A_CYCLE)).sum(axis=1, keepdims=True)
        window *= random.normal(1, recorder.gain_error, (4, 1))
        sampled = sum(waves[:, self.kept + step] * window[:, [at]] for at, step in enumerate(reach))
        noise = recorder.noise * normal * np.array([[1], [1], [1], [0.2]])
        return sampled + noise * random.standard_normal((4, len(self.kept)))


def _saturated(current: Array, limit: float, per_cycle: int) -> list[float]:
    """An ideal core with a resistive burden: nothing comes out while the flux is at its limit."""
    most, flux, passed = limit * np.sqrt(2) * per_cycle / (2 * np.pi), 0.0, []
    for value in current.tolist():
        before, flux = flux, min(max(flux + value, -most), most)
        passed.append(flux - before)
        flux *= 1 - 0.05 / per_cycle
    return passed


def _contact(simulation: Simulation, breaker: Breaker, kind: str, kept: Array) -> Array:
    changes = simulation.contacts.get((breaker, kind), [])
    return np.searchsorted(changes, kept * simulation.run.step, side="right") % 2
