"""How a training run was set up, and where its search went."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError

Mode: TypeAlias = Literal["adaptive", "fixed", "unconstrained"]
"""Search a domain that follows the best point; search all of C1; or drop C1 and C2, as traditional training does."""


@dataclass(frozen=True)
class Settings:
    mode: Mode = "adaptive"
    generations: int = 200
    seed: int = 0
    smoothing: float = 0.0  # a step between two neighbouring rules costs as much as this many cases missed by that step

    def __post_init__(self) -> None:
        if self.mode not in get_args(Mode):
            raise GridwhyError(f"There is no mode {self.mode!r}. Choose from: {', '.join(get_args(Mode))}.")
        if self.generations < 1 or self.seed < 0:
            raise GridwhyError("Training needs at least one generation, and a seed of 0 or more.")
        if not 0 <= self.smoothing <= 100:
            raise GridwhyError(f"Smoothing is {self.smoothing:g}. Give a value from 0 to 100.")
        limits.GENERATIONS.check(self.generations, "Training")


TABLE_SETTINGS = Settings(generations=500, smoothing=0.2)
"""The defaults for a user's table; those of `Settings` are the paper's. See docs/results-rules.md."""


@dataclass(frozen=True, eq=False)
class History:
    """One row for each generation; row 0 is the expert's. Parameters are in the order of `parameters.flatten`."""

    settings: Settings
    best: Array  # (generations + 1, parameters): the best point so far
    bounds: Array  # (2, parameters): the lowest and highest value that the search was ever allowed
    radius: Array  # (generations + 1,): the search domain's reach around the best point, as a share of those bounds
    error: Array  # (generations + 1,): the best point's error on the training cases
    held_out_error: Array | None

    def __post_init__(self) -> None:
        rows = self.settings.generations + 1
        series = (self.radius, self.error, self.error if self.held_out_error is None else self.held_out_error)
        if (
            any(values.shape != (rows,) for values in series)
            or (self.best.shape, self.bounds.shape) != ((rows, self.bounds.size // 2), (2, self.bounds.size // 2))
            or not all(np.isfinite(values).all() for values in (*series, self.best, self.bounds))
        ):
            raise GridwhyError("The training history is incomplete.")

    def domain(self, generations: int | Array | slice = slice(None)) -> tuple[Array, Array]:
        """Both ends of every parameter's search domain, from which the following generation was drawn."""
        return domain_around(self.best[generations], self.radius[generations][..., None], self.bounds)


def domain_around(best: Array, radius: Array | float, bounds: Array) -> tuple[Array, Array]:
    reach = radius * (bounds[1] - bounds[0])
    return np.maximum(bounds[0], best - reach), np.minimum(bounds[1], best + reach)
