"""The whole model at a glance: which inputs matter, and what each one does."""

from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.rules.base import RuleBase
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet

MOST_CASES = 200
STEPS = 3  # points of a curve from one reference value to the next


@dataclass(frozen=True, eq=False)
class InputEffect:
    input: int
    places: Array  # (points,): on the input's scale of one step for each reference value
    answers: Array  # (points, classes): the mean belief over the cases; for ordered grades, one column with the score


def sample(model: RuleModel) -> Array:
    """Some of its cases or, if it has none, inputs spread evenly over its reference values."""
    generator, cases = np.random.default_rng(0), model.training or model.held_out
    if cases is not None:
        return cases.inputs[generator.permutation(len(cases))[:MOST_CASES]]
    axes = model.base.attributes
    return np.column_stack([a.value_at(generator.uniform(0, len(a.references) - 1, MOST_CASES)) for a in axes])


def inputs_read(base: RuleBase) -> list[int]:
    if isinstance(base, RuleSet):
        return sorted({at for part in range(len(base.parts)) for at in base.measured(part)})
    return list(range(len(base.attributes)))


def _answers(base: RuleBase, rows: Array) -> Array:
    beliefs = base.predict_beliefs(rows)
    return base.score(beliefs.T)[:, None] if base.ordered else beliefs


def importance(model: RuleModel) -> dict[int, float]:
    """For each input that is read, the largest first: how far the score moves, or how much belief changes class, when
    a case is given another case's value of it."""
    base, rows, found = model.base, sample(model), {}
    rows, others = np.vstack([rows, rows]), np.vstack([np.roll(rows, 1, axis=0), np.roll(rows, 2, axis=0)])
    usual = _answers(base, rows)
    for at in inputs_read(base):
        moved = np.abs(_answers(base, np.where(np.arange(rows.shape[1]) == at, others, rows)) - usual)
        found[at] = float(moved.sum(axis=1).mean()) / (1 if base.ordered else 2)
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def effect_of(model: RuleModel, at: int) -> InputEffect:
    """The mean answer over the cases, with this input set to each value in turn (its partial dependence)."""
    attribute, rows = model.base.attributes[at], sample(model)
    last = len(attribute.references) - 1
    places = np.linspace(0, last, last + 1 if attribute.scale == "category" else min(last * STEPS, 60) + 1)
    points = np.tile(rows, (len(places), 1))
    points[:, at] = np.repeat(attribute.value_at(places), len(rows))
    return InputEffect(at, places, _answers(model.base, points).reshape(len(places), len(rows), -1).mean(axis=1))


def part_weights(model: RuleModel, base: RuleSet) -> Array:
    """Each rule base's share of all the evidence on the cases; the first, which reads nothing, has none."""
    sizes = np.array([np.ptp(term[:, :-1].clip(-30), axis=1).mean() for term in base.terms(sample(model))])
    sizes[0] = 0
    return sizes / max(sizes.sum(), 1e-300)
