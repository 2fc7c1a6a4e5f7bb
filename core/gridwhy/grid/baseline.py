"""What calibration learns: how each generator's power follows its own motion while it is healthy."""

from dataclasses import dataclass, field

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.grid.dispatch import changes
from gridwhy.grid.residual import MOTION_TERMS, TERMINAL_TERMS, Balance, still_to_follow
from gridwhy.grid.runs import key


@dataclass(frozen=True, eq=False)
class Behaviour:
    """One healthy generator, in the units of the runs that it was learned from."""

    name: str
    centre: Array  # the mean of each motion term
    coefficients: Array  # power for one unit of each motion term
    whitening: Array  # takes motion about its centre to a vector of mean square length 1
    power: float  # its power at the centre, and at `setpoint`
    setpoint: float | None  # its mean set-point, where one was logged
    spread: float  # the standard deviation of its healthy mismatch: one σ
    speed_spread: float  # the standard deviation of its speed
    noise: dict[str, float]  # each sensor's white noise
    constant: tuple[str, ...] = ()  # signals that never moved, such as the reference machine's angle
    dispatched: bool = False  # its set-point moves and is not logged, so only steps in its balance are judged

    def __post_init__(self) -> None:
        shapes = (self.centre.shape, self.coefficients.shape, self.whitening.shape)
        numbers = np.array([self.power, self.setpoint or 0, self.spread, self.speed_spread, *self.noise.values()])
        if (
            shapes not in [((n,), (n,), (n, n)) for n in (MOTION_TERMS, MOTION_TERMS + TERMINAL_TERMS)]
            or not all(np.isfinite(part).all() for part in (self.centre, self.coefficients, self.whitening, numbers))
            or self.spread <= 0
            or not {"speed", "power"} <= set(self.noise)
        ):
            raise GridwhyError(f"Baseline: {self.name}'s figures are damaged. Calibrate again.")

    @property
    def speed(self) -> float:
        return float(self.centre[1])

    @property
    def uses_control(self) -> bool:
        return bool(self.coefficients[-1])

    def noise_floor(self, rate: float) -> float:
        """About the spread that sensor noise alone would leave in the mismatch."""
        acceleration, speed = self.coefficients[:2] * self.noise["speed"]
        return float(np.sqrt((self.noise["power"] ** 2 + 8 * acceleration**2 + speed**2) / max(rate, 1)))

    def mismatch(self, signals: Balance, rate: float) -> Array:
        """Measured power minus the power that its motion and set-point account for."""
        mismatch = signals.power - self.power - self.coefficients @ (signals.motion - self.centre[:, None])
        if signals.setpoint is None:
            return mismatch
        # With no set-point in the healthy runs, only its changes within this run can be allowed for.
        mismatch -= signals.setpoint - (signals.setpoint[0] if self.setpoint is None else self.setpoint)
        return mismatch - still_to_follow(mismatch, signals.setpoint, rate)

    def swing(self, signals: Balance, rate: float) -> Array:
        """How hard it moves, as a multiple of its healthy motion. The harder, the less exact its balance is."""
        motion = changes(signals.motion, rate) if self.dispatched else signals.motion - self.centre[:, None]
        whitened = self.whitening @ motion
        return np.sqrt(np.einsum("ij,ij->j", whitened, whitened))


@dataclass(frozen=True, eq=False)
class Baseline:
    generators: tuple[Behaviour, ...]
    rate: float  # samples a second
    settling: float  # seconds at the start of a run that are not judged
    runs: tuple[str, ...]  # the healthy runs' names
    seconds: float  # how much of them it learned from
    units: dict[str, str] = field(default_factory=dict)
    simulated: bool = False
    doubts: tuple[str, ...] = ()  # what looked wrong in the healthy runs; every verdict then needs review
    from_pmus: bool = False

    def __post_init__(self) -> None:
        if not self.generators or not (0 < self.rate < np.inf and 0 < self.settling < np.inf):
            raise GridwhyError("Baseline: its figures are damaged. Calibrate again.")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(behaviour.name for behaviour in self.generators)

    @property
    def subject(self) -> tuple[str, ...]:
        """The grid that every version of this baseline is of."""
        return tuple(sorted(map(key, self.names)))

    def find(self, name: str) -> Behaviour | None:
        return next((behaviour for behaviour in self.generators if key(behaviour.name) == key(name)), None)
