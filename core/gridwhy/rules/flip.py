"""The smallest change of input that gives another verdict."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gridwhy.arrays import Array
from gridwhy.rules.decision import Judge
from gridwhy.rules.effects import inputs_read
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.words import listed

LINE_POINTS = 200
CLOUD_POINTS = 3_000
REFINEMENTS = 12
SIMPLER = 1.05  # a change of one input is preferred to a joint one unless it is this much longer


@dataclass(frozen=True)
class Flip:
    inputs: tuple[float, ...]
    score: float  # the model's, on these inputs
    verdict: str
    distance: float  # with each input measured in the span of its reference values
    sentence: str


def smallest_flip(model: RuleModel, x: ArrayLike, only: int | None = None) -> Flip | None:
    """The nearest input with another verdict, changing any inputs or `only` one; None if the search finds none.

    In a set of rule bases, which may have very many inputs, one is changed at a time.
    """
    judge, start = model.judge, model.base.rows(x)[0]
    if not np.isfinite(start).all():
        return None
    search = _Search(judge, start)
    found = [search.along(axis) for axis in (inputs_read(model.base) if only is None else [only])]
    best = min((point for point in found if point is not None), key=search.distance, default=None)
    joint = search.anywhere(best) if only is None and len(start) > 1 and not isinstance(model.base, RuleSet) else None
    if joint is not None and (best is None or search.distance(joint) * SIMPLER < search.distance(best)):
        best = joint
    if best is None:
        return None
    best = search.rounded(best)
    verdict = judge.names[judge.classify(best[None])[0]]
    changes = [
        f"{attribute.name} {'rises' if new > old else 'falls'} from {old:.4g} to {new:.10g} {attribute.unit}".rstrip()
        if attribute.scale != "category"
        else f"{attribute.name} is {attribute.quantity(new)}"
        for attribute, old, new in zip(model.base.attributes, start, best, strict=True)
        if new != old
    ]
    sentence = f"The verdict becomes {verdict} if {listed(changes)}."
    score = float(model.base.predict(best[None])[0])
    return Flip(tuple(best.tolist()), score, verdict, float(search.distance(best)), sentence)


class _Search:
    """Every point that it returns has been run through the model, and gave another verdict."""

    def __init__(self, judge: Judge, start: Array) -> None:
        self.judge, self.start, self.verdict = judge, start, judge.classify(start[None])[0]
        self.references = [np.array(attribute.references) for attribute in judge.base.attributes]
        self.smooth = np.array([attribute.scale != "category" for attribute in judge.base.attributes])
        self.spans = np.array([np.ptp(values) for values in self.references])

    def distance(self, points: Array) -> Array:
        return np.linalg.norm((points - self.start) / self.spans, axis=-1)

    def nearest(self, points: Array) -> Array | None:
        flipped = points[self.judge.classify(points) != self.verdict]
        return flipped[self.distance(flipped).argmin()] if len(flipped) else None

    def tighten(self, point: Array) -> Array:
        """Walk back towards the start for as long as the verdict stays flipped."""
        for shortest in (0.0, 0.99, 0.9999) if self.smooth[point != self.start].all() else ():
            line = self.start + np.linspace(shortest, 1, LINE_POINTS)[:, None] * (point - self.start)
            nearer = self.nearest(line)
            point = point if nearer is None else nearer
        return point

    def spread(self, axis: int, shares: Array) -> Array:
        """Values from the lowest reference value to the highest, as many between each pair."""
        attribute = self.judge.base.attributes[axis]
        return attribute.value_at(shares * (len(attribute.references) - 1))

    def along(self, axis: int) -> Array | None:
        values = np.concatenate([self.spread(axis, np.linspace(0, 1, LINE_POINTS)), self.references[axis]])
        points = np.tile(self.start, (len(values), 1))
        points[:, axis] = values
        point = self.nearest(points)
        return None if point is None else self.tighten(point)

    def anywhere(self, known: Array | None) -> Array | None:
        generator, size = np.random.default_rng(0), (CLOUD_POINTS, len(self.start))
        shares = generator.uniform(-0.1, 1.1, size)  # past the ends, so that edges and corners are tried too
        cloud = np.column_stack([self.spread(axis, column) for axis, column in enumerate(shares.T)])
        cloud = np.where(generator.random(size) < 0.2, self.start, cloud)
        best = self.nearest(cloud if known is None else np.vstack([cloud, known]))
        for step in range(REFINEMENTS):
            if best is None:
                return None
            size = (CLOUD_POINTS // 10, len(best))
            near = best + generator.normal(size=size) * self.spans * self.distance(best) * 0.5 * 0.7**step
            best = self.nearest(np.vstack([np.where(generator.random(size) < 0.1, self.start, near), best]))
        return None if best is None else self.simplified(self.tighten(best))

    def simplified(self, point: Array) -> Array:
        """Leave out the smallest changes, for as long as a slightly longer step in the others does the same."""
        longest = SIMPLER * self.distance(point)
        for axis in np.argsort(np.abs(point - self.start) / self.spans)[:-1]:
            step = np.where(np.arange(len(point)) == axis, 0, point - self.start)
            simpler = self.nearest(self.start + np.linspace(1, 1.5, LINE_POINTS)[:, None] * step)
            if simpler is not None and self.distance(simpler) <= longest:
                point = simpler
        return point

    def rounded(self, point: Array) -> Array:
        """The point in few digits, rounded away from the start, so that the figures shown are the ones that flip."""
        gaps = np.array([np.diff(values).min() for values in self.references])
        for digits in range(2, 9):
            scale = 10.0 ** (digits - np.floor(np.log10(gaps)))
            short = np.where(point > self.start, np.ceil(point * scale), np.floor(point * scale)) / scale
            short = np.where(point == self.start, self.start, short)
            if self.nearest(short[None]) is not None:
                return short
        return point
