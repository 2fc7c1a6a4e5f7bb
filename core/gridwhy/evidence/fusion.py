"""One fusion, with every step of it: what the mosaic, the shares and the what-if are drawn from.

It has two levels. Sources that read the same thing are one witness, and are combined by the cautious rule. The
witnesses are taken to be independent, and are combined by Dempster's rule.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.evidence import masses as algebra

TINY = np.finfo(float).tiny


@dataclass(frozen=True)
class Step:
    """One more witness joins those already combined. Masses are (classes + 1), ignorance last."""

    earlier: tuple[str, ...]
    witness: str
    before: Array  # the earlier witnesses, combined
    added: Array
    agreed: Array  # sums to 1 − conflict
    after: Array
    conflict: float


@dataclass(frozen=True)
class Fusion:
    classes: tuple[str, ...]
    sources: tuple[str, ...]
    witness_of: tuple[str, ...]  # the witness of each source
    opinions: Array  # (sources, classes); a row sums to 1 or less, or is NaN for a source with nothing to say
    reliabilities: Array  # (sources)
    source_masses: Array  # (sources, classes + 1)
    witness_masses: Array  # (witnesses, classes + 1), by the cautious rule
    masses: Array  # (classes + 1), by Dempster's rule
    conflict: float  # K, of all the witnesses together

    @property
    def witnesses(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.witness_of))

    def members(self, witness: str) -> tuple[int, ...]:
        """The indices of a witness's sources."""
        return tuple(index for index, own in enumerate(self.witness_of) if own == witness)

    @property
    def combinable(self) -> bool:
        """False when the witnesses contradict each other outright, K = 1. The masses are then all ignorance."""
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
        return self.classes[self.probabilities.argmax()]

    @property
    def probability(self) -> float:
        return float(self.probabilities.max())

    @property
    def heard(self) -> tuple[int, ...]:
        """The indices of the sources that commit any mass."""
        return tuple(np.flatnonzero(algebra.ignorance(self.source_masses) < 1.0).tolist())

    @property
    def heard_witnesses(self) -> tuple[int, ...]:
        """The indices of the witnesses that commit any mass."""
        return tuple(np.flatnonzero(algebra.ignorance(self.witness_masses) < 1.0).tolist())

    @property
    def votes(self) -> dict[str, str]:
        """The favourite class of each witness that was heard. One that is torn between the verdict and another
        class is counted with the verdict."""
        names, label, dissent = self.witnesses, self.label, self.dissent
        favourites = algebra.belief(self.witness_masses).argmax(axis=1)
        return {names[i]: self.classes[favourites[i]] if dissent[i] else label for i in self.heard_witnesses}

    @property
    def dissent(self) -> Array:
        """How much more mass each witness (witnesses) gives its favourite class than the verdict."""
        return algebra.dissent(self.witness_masses, int(self.probabilities.argmax()))

    @property
    def disagreement(self) -> float:
        """The strongest dissent: 0 when no witness prefers another class, 1 when one is certain of another.

        K is no measure of this, since witnesses that are unsure in just the same way have a large K.
        """
        return float(self.dissent.max())

    @property
    def by_rule(self) -> dict[str, Array]:
        """The witnesses combined under each rule. Those that commit nothing stay out of Murphy's average."""
        heard = self.witness_masses[list(self.heard_witnesses)] if self.heard_witnesses else self.witness_masses
        return {"Dempster": self.masses, "Yager": algebra.yager(heard).masses, "Murphy": algebra.murphy(heard).masses}

    @property
    def shares(self) -> Array:
        """Each witness's term (witnesses) in ln(plausibility of the likeliest class / that of the runner-up).

        The terms sum to that log ratio exactly, since Dempster's rule multiplies plausibilities.
        """
        first, second = self.ranking[:2]
        logs = np.log(np.maximum(algebra.plausibility(self.witness_masses), TINY))
        return logs[:, first] - logs[:, second]

    @property
    def steps(self) -> tuple[Step, ...]:
        """The witnesses that were heard, joined one at a time. It ends early at K = 1."""
        order, names = self.heard_witnesses, self.witnesses
        steps: list[Step] = []
        for position, index in enumerate(order[1:], start=1):
            before = steps[-1].after if steps else self.witness_masses[order[0]]
            pair = np.stack([before, self.witness_masses[index]])
            after, conflict = algebra.dempster(pair)
            earlier = tuple(names[i] for i in order[:position])
            agreed = algebra.conjunctive(pair)
            steps.append(Step(earlier, names[index], before, pair[1], agreed, after, float(conflict)))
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
        return fuse(self.classes, self.sources, self.opinions, trust, self.witness_of)


class Verdicts(NamedTuple):
    probabilities: Array  # (cases, classes)
    disagreement: Array  # (cases)


def fuse_cases(opinions: Array, reliabilities: Array, witnesses: Sequence[str]) -> Verdicts:
    """What `fuse` gives, for many cases at once: opinions are (sources, cases, classes)."""
    heard = algebra.by_witness(algebra.discount(opinions, reliabilities), tuple(witnesses))
    probabilities = algebra.pignistic(algebra.dempster(heard).masses)
    return Verdicts(probabilities, algebra.dissent(heard, probabilities.argmax(axis=-1)).max(axis=0))


def fuse(
    classes: Sequence[str],
    sources: Sequence[str],
    opinions: Array | Sequence[Sequence[float]],
    reliabilities: Array | Sequence[float] | float = 1.0,
    witnesses: Sequence[str] | None = None,
) -> Fusion:
    """Discount each source's opinion (sources, classes) by its reliability, and combine them.

    What an opinion lacks of 1 is the source's own ignorance. `witnesses` names the witness of each source; without
    it, each source is a witness by itself.
    """
    given, witness_of = np.asarray(opinions, dtype=float), tuple(sources if witnesses is None else witnesses)
    if len(classes) < 2 or not sources or given.shape != (len(sources), len(classes)):
        raise GridwhyError("Fusion needs two classes or more, and one probability for each source and class.")
    if len(witness_of) != len(sources):
        raise GridwhyError("Fusion needs one witness for each source.")
    trust = np.full(len(sources), reliabilities, dtype=float)
    for name, opinion, reliability in zip(sources, given.tolist(), trust.tolist(), strict=True):
        if not 0 <= reliability <= 1:
            raise GridwhyError(f"{name}: the reliability is {reliability:g}. Give a number from 0 to 1.")
        if min(opinion) < 0 or sum(opinion) > 1 + algebra.ROUNDING:
            raise GridwhyError(f"{name}: the beliefs sum to {sum(opinion):g}. Give shares from 0 up, of 1 at most.")
    source_masses = algebra.discount(given, trust)
    witness_masses = algebra.by_witness(source_masses, witness_of)
    masses, conflict = algebra.dempster(witness_masses)
    levels = (source_masses, witness_masses, masses)
    return Fusion(tuple(classes), tuple(sources), witness_of, given, trust, *levels, float(conflict))
