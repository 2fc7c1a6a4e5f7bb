"""Penalised log-loss of fused beliefs. In the logs of the rules' beliefs it is convex, so it has one minimum."""

from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array

GRADE_WIDTH = 0.6  # for a quantity, how far the fused belief spreads, in grades
MOST_STEPS = 30
SETTLED = 0.02  # the log-loss of all cases together that a further step might gain


def one_thread() -> AbstractContextManager[object]:
    """Threads only slow matrices this small, and would change the last digits."""
    import scipy.linalg  # noqa: F401  (only a library that is loaded can be limited)
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1)


@dataclass(frozen=True, eq=False)
class Link:
    """From the numbers that are fitted to the logs of beliefs: `numbers @ directions + rest`."""

    directions: Array  # (numbers, grades)
    rest: Array  # (grades,)
    quantity: bool

    @classmethod
    def of(cls, utilities: Array, quantity: bool) -> "Link":
        """Each class has a number of its own. A quantity has one, which moves a bell of belief along the grades."""
        count = len(utilities)
        if not quantity:
            return cls(np.array([[-0.5, 0.5]]) if count == 2 else np.eye(count), np.zeros(count), False)
        steps = ((utilities - utilities[0]) / np.ptp(utilities) - 0.5) * (count - 1) / GRADE_WIDTH
        return cls(steps[None], -(steps**2) / 2, True)

    def beliefs(self, numbers: Array, offset: Array | float = 0.0) -> tuple[Array, Array]:
        """The beliefs (grades, cases) of numbers (numbers, cases), and the log of what they were divided by."""
        logs = self.directions.T @ numbers + self.rest[:, None] + offset
        most = logs.max(axis=0)
        beliefs = np.exp(logs - most)
        total = beliefs.sum(axis=0)
        return beliefs / total, np.log(total) + most

    def spread(self, beliefs: Array) -> Array:
        """The loss's second derivative in each number."""
        return np.maximum(self.directions**2 @ beliefs - (self.directions @ beliefs) ** 2, 1e-9)


@dataclass(frozen=True, eq=False)
class Problem:
    link: Link
    design: Array  # (columns, cases)
    wanted: Array  # (numbers, cases): `directions` times the true beliefs
    weights: Array  # (cases,)
    precision: Array  # (columns,): the penalty on each coefficient
    offset: Array | float = 0.0  # (grades, cases): evidence that is not fitted

    def solve(self, start: Array) -> tuple[Array, Array]:
        """The best coefficients (numbers, columns), and the variance of each, by L-BFGS from a Newton step."""
        point, numbers = start, start @ self.design
        loss, beliefs = self._loss(point, numbers)
        slope, inverses = self._slope(point, beliefs), self._inverses(beliefs)
        past: list[tuple[Array, Array, float]] = []
        for _ in range(MOST_STEPS):
            step = -_direction(slope, inverses, past)
            gain = -float(np.vdot(step, slope))
            if gain < SETTLED:
                break
            moved, size = step @ self.design, 1.0
            while (tried := self._loss(point + size * step, numbers + size * moved))[0] > loss - 1e-4 * size * gain:
                size /= 2
                if size < 1e-9:
                    return point, np.einsum("nii->ni", inverses)
            point, numbers, (loss, beliefs) = point + size * step, numbers + size * moved, tried
            before, slope = slope, self._slope(point, beliefs)
            past.append((size * step, slope - before, 1 / max(size * float(np.vdot(step, slope - before)), 1e-300)))
        return point, np.einsum("nii->ni", inverses)

    def _loss(self, point: Array, numbers: Array) -> tuple[float, Array]:
        beliefs, log_total = self.link.beliefs(numbers, self.offset)
        data = self.weights @ (log_total - np.einsum("nc,nc->c", self.wanted, numbers))
        return float(data + (point**2 @ self.precision).sum() / 2), beliefs

    def _slope(self, point: Array, beliefs: Array) -> Array:
        misses = (self.link.directions @ beliefs - self.wanted) * self.weights
        return misses @ self.design.T + point * self.precision

    def _inverses(self, beliefs: Array) -> Array:
        """The inverse Hessian of each number by itself. Cases that are already certain add nothing, and are skipped."""
        from scipy.linalg import lapack

        found = []
        for spread in self.link.spread(beliefs) * self.weights:
            open_ = np.flatnonzero(spread > 0.01 * spread.mean())
            scaled = self.design.take(open_, axis=1)
            scaled *= np.sqrt(spread[open_])
            hessian = scaled @ scaled.T
            hessian[np.diag_indices_from(hessian)] += self.precision + 1e-10 * hessian.diagonal()
            half = lapack.dpotri(lapack.dpotrf(hessian.T, lower=True, overwrite_a=True)[0], lower=True)[0]
            found.append(half + half.T - np.diag(half.diagonal()))
        return np.array(found)


def _direction(slope: Array, inverses: Array, past: list[tuple[Array, Array, float]]) -> Array:
    """L-BFGS's two loops."""
    rest, shares = slope.copy(), []
    for step, change, scale in reversed(past):
        shares.append(scale * np.vdot(step, rest))
        rest -= shares[-1] * change
    direction = (inverses @ rest[:, :, None])[:, :, 0]
    for (step, change, scale), share in zip(past, reversed(shares), strict=True):
        direction += (share - scale * np.vdot(change, direction)) * step
    return direction


def true_beliefs(targets: Array, utilities: Array) -> Array:
    """(grades, cases): each target shared between the two grades around it."""
    return np.array([np.interp(targets, utilities, peak) for peak in np.eye(len(utilities))])
