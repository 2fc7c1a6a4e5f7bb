"""Fitting a given set of rule bases to cases, within the expert's locks and bounds."""

from dataclasses import replace

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.progress import Progress
from gridwhy.rules.base import TOLERANCE
from gridwhy.rules.cases import Cases
from gridwhy.rules.constraints import Constraints
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.rules.sets.solver import Link, Problem, one_thread, true_beliefs

PULL = 1.0  # the penalty on moving the log of a belief away from the expert's
ROUNDS = 6
SOFTEST = 1e-3  # a belief of 0 is searched from here, or it could never move
MOST_CELLS = 40_000_000


def retune(expert: RuleSet, constraints: Constraints, cases: Cases, progress: Progress) -> RuleSet:
    """A rule that would leave its bounds is stopped at them and held there, and the others are fitted again."""
    limits.FUSED_RULES.check(len(expert), "The rule bases")
    cases = cases.take(slice(None, None, len(cases) * len(expert) // MOST_CELLS + 1))
    design = np.zeros((len(expert), len(cases)))
    for rules, matches in expert.firing(cases.inputs):
        np.put_along_axis(design, rules, matches * expert.rule_weights[rules], axis=0)
    utilities, totals = np.array(expert.utilities), expert.beliefs.sum(axis=1, keepdims=True)
    quantity = expert.ordered and len(utilities) > 2
    link = Link(Link.of(utilities, quantity).directions, np.zeros(len(utilities)), quantity)
    truth = true_beliefs(cases.targets, utilities)
    weights = np.ones(len(cases)) if cases.weights is None else cases.weights
    low, high = constraints.belief_box(expert)
    blank = totals[:, 0] == 0
    free = design.any(axis=1) & ((totals[:, 0] > 1 - TOLERANCE) | blank) & (high > low).any(axis=1)
    free[list(constraints.locked)] = False
    plausible = expert.beliefs + np.maximum(1 - totals, 0)
    start = np.log(np.where(plausible > 0, plausible, SOFTEST))
    beliefs = expert.beliefs.copy()
    for done in range(ROUNDS):
        progress(done / ROUNDS, "Fitting the rule bases together")
        if not free.any():
            break
        held = replace(expert, beliefs=beliefs).evidence[:, :-1] / expert.rule_weights[:, None]
        offset = np.where(free[:, None], start, held).T @ design
        problem = Problem(link, design[free], link.directions @ truth, weights, np.full(free.sum(), PULL), offset)
        moves = np.zeros((len(link.directions), free.sum()))
        with one_thread():
            for _ in range(3):
                moves = problem.solve(moves)[0]
        asked = link.beliefs(moves, start[free].T)[0].T
        reach = _reach(expert.beliefs[free], asked, low[free], high[free])
        beliefs[free] = expert.beliefs[free] + reach[:, None] * (asked - expert.beliefs[free])
        if (reach == 1).all():
            break
        free[free] = reach == 1
    return replace(expert, beliefs=beliefs)


def _reach(start: Array, asked: Array, low: Array, high: Array) -> Array:
    """For each rule, how much of the way from its start to what is asked lies within its bounds."""
    steps, allowed = np.abs(asked - start), np.abs(np.clip(asked, low, high) - start)
    return np.divide(allowed, steps, out=np.ones_like(steps), where=steps > allowed).min(axis=1)
