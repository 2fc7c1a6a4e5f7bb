"""Which rule bases earn their place. Each step is taken in every fold, and kept only if the held-out loss allows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gridwhy.arrays import Array
from gridwhy.progress import Progress
from gridwhy.rules.sets.shapes import BEND, PAIR, SLOPE, START, Library, Part, fineness
from gridwhy.rules.sets.solver import Link, Problem

FIRST_VARIANCE = {START: 100.0, SLOPE: 0.5, BEND: 0.1, PAIR: 0.1}
POOLING = 4.0  # how many coefficients' worth of say the other rule bases have in one's penalty
MOST_ROUNDS = 8
STEADY = 0.15  # the penalties have settled when a round changes them by less than this share
MOST_SINGLES = 60
MOST_PAIRED = 30  # the inputs among which pairs are sought
PAIR_STEPS = (2, 4, 6, 10, 14, 14)
WORTH = 0.01  # the share of the held-out loss that more rule bases must save
PROOF = 1.0  # and the standard errors by which they must lower it
TRIFLE = 0.002  # the share of all the evidence below which rule bases are left out together
KEPT = (0.7, 0.88)  # of the rule bases, at each step of pruning: long steps, then short ones


@dataclass(frozen=True, eq=False)
class Task:
    library: Library
    link: Link
    truth: Array  # (grades, cases): each case's true beliefs
    weights: Array
    origin: Array  # the case that each one is a copy of, or itself
    events: Array  # of the cases that are their own origin: those that repeat one reading share a number
    keeps_pairs: bool = False  # their number was asked for


@dataclass(frozen=True, eq=False)
class Fit:
    task: Task
    rows: Array  # the cases that it learns from
    coefficients: dict[Part, Array]  # (numbers, shapes)
    variances: dict[tuple[Part, int], float]  # the inverse penalty of each kind of shape in each rule base
    noise: float = 1.0  # for a quantity: the errors' variance, against that of the belief

    def numbers(self, rows: Array) -> Array:
        library = self.task.library
        return np.asarray(sum(own @ library[part].cases for part, own in self.coefficients.items()))[:, rows]

    def beliefs(self, rows: Array) -> Array:
        return self.task.link.beliefs(self.numbers(rows))[0]

    def with_parts(self, parts: Sequence[Part], rounds: int) -> "Fit":
        """Refitted with these rule bases. Each of `rounds` or more sets the penalties by MacKay's update."""
        task, link = self.task, self.task.link
        shapes = [task.library[part] for part in parts]
        keys = [(part, kind) for part, own in zip(parts, shapes, strict=True) for kind in own.kinds.tolist()]
        groups = {key: at for at, key in enumerate(dict.fromkeys(keys))}
        group, kinds = np.array([groups[key] for key in keys]), np.array([kind for _, kind in groups])
        variances = np.array([self.variances.get(key) or self._usual(key[1]) for key in groups])
        sizes = np.concatenate([own.sizes for own in shapes]) ** 2
        design = np.concatenate([own.cases.take(self.rows, axis=1) for own in shapes])
        blank = {part: np.zeros((len(link.directions), len(task.library[part].sizes))) for part in parts}
        point = np.hstack([self.coefficients.get(part, blank[part]) for part in parts])
        wanted, weights, noise = link.directions @ task.truth[:, self.rows], task.weights[self.rows], self.noise
        for done in range(1, MOST_ROUNDS + 1):
            precision = 1 / (variances[group] * sizes)
            point, doubt = Problem(link, design, wanted, weights / noise, precision).solve(point)
            settled = np.bincount(group, np.clip(1 - doubt * precision, 1e-6, 1).sum(axis=0))
            squares = np.bincount(group, (point**2).sum(axis=0) / sizes)
            usual = (np.bincount(kinds, squares) + 1e-4) / (np.bincount(kinds, settled) + 1e-2)
            learned = (squares + POOLING * usual[kinds]) / (settled + POOLING)
            before, variances = variances, np.where(kinds == START, variances, np.clip(learned, 1e-7, 1e3))
            if link.quantity:
                beliefs = link.beliefs(point @ design)[0]
                free = max(1 - settled.sum() / weights.sum(), 0.1)
                misses = (link.directions @ beliefs - wanted)[0] ** 2
                noise = max(weights @ misses / (weights @ link.spread(beliefs)[0]) / free, 1e-5)
            if done >= rounds and np.abs(np.log(variances / before)) @ settled < STEADY * settled.sum():
                break
        split = np.split(point, np.cumsum([len(own.sizes) for own in shapes])[:-1], axis=1)
        coefficients = dict(zip(parts, split, strict=True))
        return Fit(task, self.rows, coefficients, dict(zip(groups, variances.tolist(), strict=True)), noise)

    def _usual(self, kind: int) -> float:
        alike = [variance for (_, own), variance in self.variances.items() if own == kind]
        return float(np.median(alike)) if alike else FIRST_VARIANCE[kind]

    def _residuals(self) -> tuple[Array, Array]:
        """The loss's slope and curvature in each number (numbers, cases)."""
        link, beliefs, weights = self.task.link, self.beliefs(self.rows), self.task.weights[self.rows] / self.noise
        return link.directions @ (beliefs - self.task.truth[:, self.rows]) * weights, link.spread(beliefs) * weights

    def promise(self, inputs: Sequence[int]) -> Array:
        """For each input, how much of what is still unexplained a rule base on it might explain."""
        slope, curvature = self._residuals()
        shapes = (self.task.library[(at,)].cases[:, self.rows] for at in inputs)
        return np.array([_gain(slope @ own.T, curvature @ own.T**2, 0.1).sum() for own in shapes])

    def with_singles(self, inputs: Sequence[int], rounds: int) -> "Fit":
        """With a rule base for each of these inputs, or for the most promising if they are very many."""
        if len(inputs) > MOST_SINGLES:
            inputs = sorted(np.array(inputs)[np.argsort(-self.promise(inputs))[:MOST_SINGLES]].tolist())
        return self.with_parts([*self.coefficients, *((at,) for at in inputs)], rounds)

    def with_pairs(self, count: int) -> "Fit":
        """With the pairs of inputs that best explain what is left."""
        library, weights = self.task.library, self.importance()
        inputs = sorted(sorted((p[0] for p in weights if len(p) == 1), key=lambda at: -weights[(at,)])[:MOST_PAIRED])
        if len(inputs) < 2:
            return self
        shapes = [library[(at,)] for at in inputs]
        design = np.concatenate([own.cases[:4].take(self.rows, axis=1) for own in shapes])
        sizes = np.concatenate([fineness(own)[:4] for own in shapes]) ** 2
        starts, squares = np.cumsum([0, *(len(own.sizes[:4]) for own in shapes[:-1])]), design**2
        gains = np.zeros((3, len(design), len(design)))
        for slope, curvature in zip(*self._residuals(), strict=True):
            moments = (design * slope) @ design.T, (squares * curvature) @ squares.T
            gains += [_gain(*moments, scale * self.noise * np.outer(sizes, sizes)) for scale in (0.01, 0.1, 1)]
        gain = np.add.reduceat(np.add.reduceat(gains, starts, axis=1), starts, axis=2).max(axis=0)
        found = {(inputs[i], inputs[j]): gain[i, j] for i, j in zip(*np.triu_indices(len(inputs), 1), strict=True)}
        fresh = [pair for pair in found if pair not in self.coefficients and found[pair] > 0]
        chosen = sorted(fresh, key=lambda pair: -found[pair])[:count]
        return self.with_parts([*self.coefficients, *chosen], 2) if chosen else self

    def importance(self) -> dict[Part, float]:
        """The size of each rule base's evidence."""
        library = self.task.library
        return {
            part: float(np.mean((own @ library[part].cases) ** 2)) for part, own in self.coefficients.items() if part
        }

    def pruned(self, share: float) -> "Fit":
        weights = self.importance()
        return self._with_strongest(weights, int(share * len(weights)))

    def without_trifles(self) -> "Fit":
        weights = self.importance()
        return self._with_strongest(weights, sum(own > TRIFLE * sum(weights.values()) for own in weights.values()))

    def _with_strongest(self, weights: dict[Part, float], count: int) -> "Fit":
        kept = sorted(weights, key=lambda part: -weights[part])[: max(count, 1)]
        kept += [part for part in weights if len(part) > 1 and self.task.keeps_pairs and part not in kept]
        return self.with_parts([(), *kept], 1)


def _gain(slope: Array, curvature: Array, variance: Array | float) -> Array:
    """The evidence for a coefficient with this prior variance, against its being 0."""
    return slope**2 / (curvature + 1 / variance) - np.log1p(curvature * variance)


class _Search:
    def __init__(self, task: Task, folds: Sequence[Array]) -> None:
        everything = np.arange(len(task.weights))
        self.task, self.folds = task, folds
        self.fits = [Fit(task, everything[~np.isin(task.origin, fold)], {}, {}).with_parts([()], 2) for fold in folds]
        self.whole = Fit(task, everything, {}, {}).with_parts([()], 2)
        self.losses = self._losses(self.fits)
        self.least = self.losses.sum()

    def held_out(self, fits: Sequence[Fit]) -> Array:
        return np.hstack([fit.beliefs(fold) for fit, fold in zip(fits, self.folds, strict=True)])

    def _losses(self, fits: Sequence[Fit]) -> Array:
        rows, link = np.concatenate(self.folds), self.task.link
        beliefs, truth = self.held_out(fits), self.task.truth[:, rows]
        if link.quantity:
            return self.task.weights[rows] * (link.directions[0] @ (beliefs - truth)) ** 2
        return self.task.weights[rows] * -np.log((beliefs * truth).sum(axis=0) + 1e-3)

    def attempt(self, step: Callable[[Fit], Fit], allowed: float, proof: float = 0.0) -> bool:
        """Take the step if it leaves the held-out loss under this multiple of the least so far, and if it lowers the
        present loss by `proof` standard errors."""
        fits = [step(fit) for fit in self.fits]
        losses = self._losses(fits)
        _, event = np.unique(self.task.events[np.concatenate(self.folds)], return_inverse=True)
        gains = np.bincount(event, self.losses - losses)
        if not losses.sum() < allowed * self.least or (proof and gains.sum() < proof * gains.std() * len(gains) ** 0.5):
            return False
        self.fits, self.losses, self.least, self.whole = fits, losses, min(losses.sum(), self.least), step(self.whole)
        return True


def select(
    task: Task, folds: Sequence[Array], measured: int, pairs: int | None, progress: Progress
) -> tuple[Fit, Array]:
    """The fit to all cases, and the held-out beliefs (grades, cases of the folds) of the same steps."""
    library, search = task.library, _Search(task, folds)
    varied = [at for at in range(len(library.axes)) if library[(at,)].cases.any()]
    progress(0.05, "A rule base for each input")
    search.attempt(partial(Fit.with_singles, inputs=[at for at in varied if at < measured], rounds=3), np.inf)
    if derived := [at for at in varied if at >= measured]:
        progress(0.2, "Ratios and shares")
        search.attempt(partial(Fit.with_singles, inputs=derived, rounds=2), 1 - WORTH, PROOF)
    for at, count in enumerate(PAIR_STEPS if pairs is None else [pairs] * (pairs > 0)):
        progress(0.3 + 0.08 * at, "Pairs of inputs")
        allowed, proof = (1 - WORTH, PROOF) if pairs is None else (np.inf, 0)
        if not search.attempt(partial(Fit.with_pairs, count=count), allowed, proof):
            break
    progress(0.8, "Leaving out the rule bases that add nothing")
    search.attempt(Fit.without_trifles, 1 + WORTH)
    for share in KEPT:
        before = np.inf
        while 2 < (left := len(search.whole.coefficients)) < before:
            before = left
            search.attempt(partial(Fit.pruned, share=share), 1)
    whole = search.whole.with_parts(list(search.whole.coefficients), 1)
    return whole, search.held_out(search.fits)
