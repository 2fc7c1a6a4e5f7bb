"""What transformers and a recorder do to the simulated signals."""

import numpy as np

from gridwhy.arrays import Array
from gridwhy.compiled import kernel
from gridwhy.lines.simulation.circuit import PEAK_VOLTAGE, RATE, SAMPLES, STEP, STEPS

SPIKES = 0.3  # the mean number in one record


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def measure(rng: np.random.Generator, current: Array, voltage: Array, frequency: float) -> tuple[Array, Array]:
    """3I0 and U0 as recorded (SAMPLES), from their true values at every integration step."""
    anti_alias = log_uniform(rng, 2_500, 10_000)
    angle = 2 * np.pi * frequency / RATE * np.arange(SAMPLES)

    def sampled(signal: Array, unbalance: float) -> Array:
        sizes = unbalance * np.array([1.0, *rng.uniform(0, 0.2, 2)])
        standing = sizes @ np.sin(np.outer([1, 3, 5], angle) + rng.uniform(0, 2 * np.pi, (3, 1)))
        return _low_pass(_low_pass(signal, anti_alias, STEP), anti_alias, STEP)[::STEPS] + standing

    current = sampled(current, log_uniform(rng, 0.05, 1))
    current -= _low_pass(current, log_uniform(rng, 0.5, 8), 1 / RATE)
    saturation = log_uniform(rng, 150, 1500)
    current = _digitise(rng, saturation * np.tanh(current / saturation), saturation, log_uniform(rng, 0.02, 0.5))
    voltage = sampled(voltage, log_uniform(rng, 0.001, 0.015) * PEAK_VOLTAGE)
    return current, _digitise(rng, voltage, 4 * PEAK_VOLTAGE, log_uniform(rng, 2, 40))


def _digitise(rng: np.random.Generator, signal: Array, full_scale: float, noise: float) -> Array:
    signal = signal + rng.normal(rng.normal(0, noise), noise, SAMPLES)
    spikes = rng.integers(SAMPLES, size=rng.poisson(SPIKES))
    signal[spikes] += rng.normal(0, 8 * noise, len(spikes))
    level = 2 * full_scale / 2 ** rng.integers(12, 17)
    return np.round(signal / level) * level * rng.choice([-1, 1]) * rng.uniform(0.95, 1.05)


def _low_pass(signal: Array, corner: float, interval: float) -> Array:
    smoothed = signal.copy()
    _lag(smoothed, -np.expm1(-2 * np.pi * corner * interval))
    return smoothed


@kernel
def _lag(signal: Array, share: float) -> None:
    state = 0.0
    for index in range(len(signal)):
        state += share * (signal[index] - state)
        signal[index] = state
