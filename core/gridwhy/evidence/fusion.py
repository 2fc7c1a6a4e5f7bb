"""One fusion, with every step of it: what the mosaic, the shares and the what-if are drawn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.evidence import masses as algebra

TINY = np.finfo(float).tiny


@dataclass(frozen=True)
class Step:
    """One more source joins those already combined. Masses are (classes + 1), ignorance last."""

    earlier: tuple[str, ...]
    source: str
    before: Array  # the earlier sources, combined
    added: Array
    agreed: Array  # sums to 1 − conflict
    after: Array
    conflict: float


@dataclass(frozen=True)
class Fusion:
    classes: tuple[str, ...]
    sources: tuple[str, ...]
    posteriors: Array  # (sources, classes); NaN for a source with nothing to say
    reliabilities: Array  # (sources)
    source_masses: Array  # (sources, classes + 1)
    masses: Array  # (classes + 1), by Dempster's rule
    conflict: float  # K, of all the sources together

    @property
    def combinable(self) -> bool:
        """False when the sources contradict each other outright, K = 1. The masses are then all ignorance."""
        return self.conflict < 1.0

    @property
    def belief(self) -> Array:
        return algebra.belief(self.masses)

    @property
    def plausibility(self) -> Array:
        return algebra.plausibility(self.masses)

    @property
    def ignorance(self) -> float:
        return float(algebra.ignorance(self.masses))

    @property
    def probabilities(self) -> Array:
        return algebra.pignistic(self.masses)

    @property
    def ranking(self) -> tuple[int, ...]:
        """Class indices, likeliest first."""
        return tuple(np.argsort(-self.probabilities, kind="stable").tolist())

    @property
    def label(self) -> str:
        return self.classes[self.ranking[0]]

    @property
    def probability(self) -> float:
        return float(self.probabilities.max())

    @property
    def heard(self) -> tuple[int, ...]:
        """The indices of the sources that commit any mass."""
        return tuple(np.flatnonzero(algebra.ignorance(self.source_masses) < 1.0).tolist())

    @property
    def by_rule(self) -> dict[str, Array]:
        """The combined masses under each rule. Sources that commit nothing stay out of Murphy's average."""
        sources = self.source_masses[list(self.heard)] if self.heard else self.source_masses
        return {
            "Dempster": self.masses,
            "Yager": algebra.yager(sources).masses,
            "Murphy": algebra.murphy(sources).masses,
        }

    @property
    def shares(self) -> Array:
        """Each source's term (sources) in ln(plausibility of the likeliest class / that of the runner-up).

        The terms sum to that log ratio exactly, since Dempster's rule multiplies plausibilities.
        """
        first, second = self.ranking[:2]
        logs = np.log(np.maximum(algebra.plausibility(self.source_masses), TINY))
        return logs[:, first] - logs[:, second]

    @property
    def steps(self) -> tuple[Step, ...]:
        """The sources that were heard, joined one at a time. It ends early at K = 1."""
        order = self.heard
        steps: list[Step] = []
        for position, index in enumerate(order[1:], start=1):
            before = steps[-1].after if steps else self.source_masses[order[0]]
            pair = np.stack([before, self.source_masses[index]])
            after, conflict = algebra.dempster(pair)
            earlier = tuple(self.sources[i] for i in order[:position])
            agreed = algebra.conjunctive(pair)
            steps.append(Step(earlier, self.sources[index], before, pair[1], agreed, after, float(conflict)))
            if conflict == 1.0:
                break
        return tuple(steps)

    @property
    def sharpest_step(self) -> Step | None:
        """The one with the most conflict."""
        return max(self.steps, key=lambda step: step.conflict, default=None)

    def with_reliabilities(self, changes: Mapping[str, float]) -> "Fusion":
        """The same evidence, with some sources trusted differently. A reliability of 0 switches a source off."""
        if unknown := sorted(set(changes) - set(self.sources)):
            raise GridwhyError(f"There is no source named {unknown[0]!r}. Choose from {', '.join(self.sources)}.")
        trust = [changes.get(name, old) for name, old in zip(self.sources, self.reliabilities, strict=True)]
        return fuse(self.classes, self.sources, self.posteriors, np.array(trust))


def fuse(
    classes: Sequence[str], sources: Sequence[str], posteriors: Array, reliabilities: Array | float = 1.0
) -> Fusion:
    """Discount each source's posterior (sources, classes) by its reliability, and combine them by Dempster's rule."""
    posteriors = np.asarray(posteriors, dtype=float)
    if len(classes) < 2 or not sources or posteriors.shape != (len(sources), len(classes)):
        raise GridwhyError("Fusion needs two classes or more, and one probability for each source and class.")
    trust = np.broadcast_to(np.asarray(reliabilities, dtype=float), len(sources)).copy()
    for name, posterior, reliability in zip(sources, posteriors, trust, strict=True):
        if not 0 <= reliability <= 1:
            raise GridwhyError(f"{name}: the reliability is {reliability:g}. Give a number from 0 to 1.")
        if (posterior < 0).any() or abs(posterior.sum() - 1) > 1e-4:
            raise GridwhyError(f"{name}: the probabilities sum to {posterior.sum():g}. Give shares that sum to 1.")
    source_masses = algebra.discount(posteriors / posteriors.sum(axis=1, keepdims=True), trust)
    masses, conflict = algebra.dempster(source_masses)
    return Fusion(tuple(classes), tuple(sources), posteriors, trust, source_masses, masses, float(conflict))
