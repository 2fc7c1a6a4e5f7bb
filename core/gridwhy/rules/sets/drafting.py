"""A set of small rule bases drawn from cases, for when no expert has written rules."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.progress import Progress, silent
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.cases import Cases
from gridwhy.rules.folds import copies
from gridwhy.rules.model import CrossCheck
from gridwhy.rules.sets.inputs import Column, attribute_for, offers, reference_count
from gridwhy.rules.sets.rule_set import Derived, RuleSet, beliefs_of
from gridwhy.rules.sets.selection import Fit, Task, select
from gridwhy.rules.sets.shapes import Library
from gridwhy.rules.sets.solver import Link, one_thread, true_beliefs

MOST_CASES = 40_000  # a longer table is sampled
MOST_CELLS = 4_000_000
ENOUGH_HELD_OUT = 4_000  # with more cases than this, fewer folds are run
FEW_CASES = (
    3_000  # with fewer, each is also learned with one input blank, or all might hang on shares that a blank silences
)
BLANK_SHARE = 0.25  # of its weight


@dataclass(frozen=True)
class Drafting:
    """The choices that may be made for a draft. Each that is None is made from the cases."""

    references: int | None = None
    pairs: int | None = None
    ratios: bool = True  # whether ratios and shares may be added
    seed: int = 0

    def __post_init__(self) -> None:
        limits.REFERENCES.check(self.references or 0, "A draft")
        if self.references is not None and self.references < 2:
            raise GridwhyError("Each input needs two or more reference values.")
        if self.pairs is not None and not 0 <= self.pairs <= 100:
            raise GridwhyError("The number of rule bases on two inputs must be from 0 to 100.")


@dataclass(frozen=True)
class Answers:
    """What the rules are to conclude."""

    grades: tuple[str, ...]
    utilities: tuple[float, ...]
    ordered: bool


def draft_set(
    cases: Cases,
    columns: Sequence[Column],
    answers: Answers,
    folds: Array,
    choices: Drafting,
    progress: Progress = silent,
) -> tuple[RuleSet, CrossCheck]:
    """The rule bases that earn their place, and what they said of cases that they had not seen."""
    limits.GRADES.check(len(answers.grades), "The target")
    generator, utilities = np.random.default_rng(choices.seed), np.array(answers.utilities)
    most = min(MOST_CASES, MOST_CELLS // max(len(columns), 10 * len(answers.grades)))
    used = _sample(cases, answers, most, generator)
    rows, count = cases.inputs[used], choices.references or reference_count(len(used))
    attributes = [attribute_for(column, values, count) for column, values in zip(columns, rows.T, strict=True)]
    derived = offers(attributes, rows, count) if choices.ratios else []
    weights = np.ones(len(used)) if cases.weights is None else cases.weights[used]
    if len(used) < len(cases):  # the sample favours rare classes, and the weights undo that
        weights = weights / _chances(cases, answers, most)[used]
        weights /= weights.mean()
    origin = np.arange(len(used))
    distinct, events = np.unique(copies(cases.inputs)[used], return_inverse=True)
    if 3 * len(distinct) <= 2 * len(used):  # a table of copies holds no more evidence than its originals
        weights = weights * len(distinct) / len(used)
    else:
        events = origin
    if len(used) < FEW_CASES and len(columns) > 2 and derived:
        blanked = np.where(
            generator.integers(len(columns), size=(len(used), 1)) == np.arange(len(columns)), np.nan, rows
        )
        rows, origin = np.vstack([rows, blanked]), np.tile(origin, 2)
        weights = np.r_[weights * (1 - BLANK_SHARE), weights * BLANK_SHARE]
    axes = [*attributes, *(each.attribute for each in derived)]
    library = Library(axes, np.column_stack([rows, *(each.values(rows) for each in derived)]), len(used))
    truth = true_beliefs(cases.targets[used][origin], utilities)
    link = Link.of(utilities, answers.ordered and len(utilities) > 2)
    held = [np.flatnonzero(folds[used] == fold) for fold in np.unique(folds[used])]
    held = held[: -(-ENOUGH_HELD_OUT * len(held) // len(used))]
    with one_thread():
        task = Task(library, link, truth, weights, origin, events, choices.pairs is not None)
        fit, beliefs = select(task, held, len(attributes), choices.pairs, progress)
    return _rule_set(fit, attributes, derived, answers), CrossCheck(folds, used[np.concatenate(held)], beliefs.T)


def _chances(cases: Cases, answers: Answers, most: int) -> Array:
    """Each case's chance of being sampled. A rare class keeps a few hundred of its cases."""
    chances = np.full(len(cases), most / len(cases))
    if answers.ordered and len(answers.grades) > 2:
        return chances
    _, label, sizes = np.unique(cases.targets, return_inverse=True, return_counts=True)
    return np.minimum(np.maximum(chances, 300 / sizes[label]), 1)


def _sample(cases: Cases, answers: Answers, most: int, generator: np.random.Generator) -> Array:
    if len(cases) <= most:
        return np.arange(len(cases))
    return np.flatnonzero(generator.random(len(cases)) < _chances(cases, answers, most))


def _rule_set(fit: Fit, attributes: list[Attribute], derived: list[Derived], answers: Answers) -> RuleSet:
    link, importance = fit.task.link, fit.importance()
    parts = [(), *sorted(importance, key=lambda part: -importance[part])]
    logs = np.vstack([(fit.coefficients[part] @ fit.task.library[part].rules).T @ link.directions for part in parts])
    logs[0] += link.rest
    beliefs = beliefs_of(np.column_stack([logs, np.full(len(logs), -np.inf)]))
    read = sorted({at for part in parts for at in part if at >= len(attributes)})
    places = {old: len(attributes) + new for new, old in enumerate(read)}
    return RuleSet(
        tuple(attributes),
        answers.grades,
        answers.utilities,
        beliefs,
        np.ones(len(beliefs)),
        answers.ordered,
        parts=tuple(tuple(places.get(at, at) for at in part) for part in parts),
        derived=tuple(derived[at - len(attributes)] for at in read),
    )
