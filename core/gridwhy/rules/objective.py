"""The training error of a whole population of candidate rule bases."""

from functools import partial

import numpy as np

from gridwhy.arrays import Array
from gridwhy.compiled import across_cores
from gridwhy.rules import inference
from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases
from gridwhy.rules.parameters import Layout

BATCH = 4096  # cases scored at a time, for every candidate


class Objective:
    """Gives what `Cases.error` would, for each row of parameter vectors."""

    def __init__(self, like: RuleBase, cases: Cases, references_move: bool) -> None:
        self.like, self.layout, self.count = like, Layout.of(like), len(cases)
        first, _ = inference.match(cases.inputs.T, like.references[None], like.shape)
        cases = cases.take(np.argsort(first[0], kind="stable"))
        self.batches = [
            (cases.inputs[start : start + BATCH].T.copy(), cases.targets[start : start + BATCH])
            for start in range(0, len(cases), BATCH)
        ]
        self.roots = None if cases.weights is None else np.sqrt(cases.weights / cases.weights.mean())
        self.matches = [] if references_move else [self._match(x, like.references[None]) for x, _ in self.batches]

    def _match(self, inputs: Array, references: Array) -> tuple[Array, Array]:
        first, upper = inference.match(inputs, references, self.like.shape)
        return first, inference.log_odds(upper)

    def __call__(self, vectors: Array) -> Array:
        return np.sum(across_cores(partial(self._squares, vectors), range(len(self.batches))), axis=0) / self.count

    def _squares(self, vectors: Array, batch: int) -> Array:
        like, layout, (inputs, targets) = self.like, self.layout, self.batches[batch]
        first, odds = self.matches[batch] if self.matches else self._match(inputs, vectors[:, layout.references])
        share = inference.weigh(odds, vectors[:, layout.attribute_weights])
        weights, beliefs = vectors[:, layout.rule_weights], layout.rule_beliefs(vectors)
        combined = inference.combine(first, share, like.shape, weights, beliefs)
        if like.ordered:
            misses = inference.score(combined, like.utilities) - targets
        else:
            misses = combined - (np.arange(layout.grades)[:, None] == targets)
        if self.roots is not None:
            misses *= self.roots[batch * BATCH : (batch + 1) * BATCH]
        misses = misses.reshape(len(vectors), -1)
        return np.einsum("pi,pi->p", misses, misses)

    def roughness(self, vectors: Array) -> Array:
        """The squared steps between neighbouring rules' conclusions, in the units of the error."""
        like, beliefs = self.like, self.layout.rule_beliefs(vectors)
        levels = (beliefs @ np.array(like.utilities) if like.ordered else beliefs).reshape(
            len(vectors), *like.shape, -1
        )
        steps = [np.diff(levels, axis=axis + 1).reshape(len(vectors), -1) for axis in range(len(like.shape))]
        return np.square(np.concatenate(steps, axis=1)).sum(axis=1) / self.count
