"""A first rule base drawn from data, for when no expert has written one."""

from collections.abc import Sequence
from math import prod

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.rules import inference
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases

LEVELS = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("very low", "low", "high", "very high"),
    5: ("very low", "low", "medium", "high", "very high"),
    6: ("lowest", "very low", "low", "high", "very high", "highest"),
    7: ("lowest", "very low", "low", "medium", "high", "very high", "highest"),
}
USUAL_RULES = 250
NEIGHBOURS = 5  # the cases that speak for a rule which none reaches
NEIGHBOUR_POOL = 5_000
PRIOR = 0.5  # how many cases' worth of weight those neighbours have in every rule


def draft(
    cases: Cases,
    names: Sequence[str],
    *,
    classes: Sequence[str] = (),
    units: Sequence[str] = (),
    references: int | None = None,
) -> RuleBase:
    """Put reference values at quantiles of the inputs, and give each rule the targets of the cases near it.

    With `classes`, the targets are indices into them. Without, five ordered grades span the targets.
    """
    limits.ATTRIBUTES.check(len(names), "The table")
    if len(names) != cases.inputs.shape[1]:
        raise GridwhyError(f"There are {len(names)} names for {cases.inputs.shape[1]} inputs.")
    if np.ptp(cases.targets) == 0:
        raise GridwhyError("Every case has the same target, and one class teaches nothing. Add other cases.")
    count = int(np.clip(USUAL_RULES ** (1 / len(names)), 2, 7)) if references is None else references
    if count < 2:
        raise GridwhyError("Each attribute needs two or more reference values.")
    limits.TRAINED_RULES.check(min(count, 10**6) ** len(names), f"{len(names)} attributes of {count} reference values")
    attributes = tuple(
        _attribute(name, values, unit, count)
        for name, values, unit in zip(names, cases.inputs.T, units or [""] * len(names), strict=True)
    )
    if classes:
        limits.GRADES.check(len(classes), "The target")
        grades, utilities = tuple(classes), np.arange(len(classes), dtype=float)
    else:
        grades, utilities = LEVELS[5], np.linspace(cases.targets.min(), cases.targets.max(), 5)

    def split(levels: Array) -> Array:
        """Each level shared between the two grades around it."""
        return np.column_stack([np.interp(levels, utilities, peak) for peak in np.eye(len(grades))])

    beliefs = _local_means(attributes, cases.inputs, split(cases.targets))
    if not classes:
        beliefs = split(beliefs @ utilities)  # the same mean, with one peak
    return RuleBase(attributes, grades, tuple(utilities), beliefs, np.ones(len(beliefs)), ordered=not classes)


def _attribute(name: str, values: Array, unit: str, count: int) -> Attribute:
    if np.ptp(values) == 0:
        raise GridwhyError(f"{name} is {values[0]:g} in every case, so it tells nothing. Leave it out.")
    levels = np.linspace(0.01, 0.99, count)
    references = np.unique(np.quantile(values, levels))
    if len(references) < count:  # one value fills much of the column
        distinct = np.unique(values)
        references = distinct if len(distinct) <= count else np.quantile(distinct, levels)
    digits = 2 - int(np.floor(np.log10(np.diff(references).min())))
    return Attribute(name, tuple(references.round(digits)), LEVELS.get(len(references), ()), unit)


def _local_means(attributes: Sequence[Attribute], inputs: Array, votes: Array) -> Array:
    """For each rule, the mean vote of the cases that fire it, weighted by how well they match."""
    shape = [len(attribute.references) for attribute in attributes]
    first, upper = inference.match(inputs.T, np.concatenate([a.references for a in attributes])[None], shape)
    sums = np.zeros((prod(shape), votes.shape[1]))
    for sides in inference.corners(len(shape)):
        weights = np.where(sides[:, None], upper[0], 1 - upper[0]).prod(axis=0)
        np.add.at(sums, first[0] + sides @ inference.strides(shape), weights[:, None] * votes)
    pool = slice(None, None, len(inputs) // NEIGHBOUR_POOL + 1)
    places = (np.array(np.unravel_index(first[0], shape)) + upper[0]).T[pool]
    for rule, position in enumerate(np.ndindex(*shape)):
        nearest = np.argsort(((places - position) ** 2).sum(axis=1), kind="stable")[:NEIGHBOURS]
        sums[rule] += PRIOR * votes[pool][nearest].mean(axis=0)
    return sums / sums.sum(axis=1, keepdims=True)
