"""P-CMA-ES: CMA-ES whose candidates are projected onto the constraints, inside a domain that follows the best."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.progress import Progress, silent
from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases
from gridwhy.rules.constraints import Constraints, has_dip
from gridwhy.rules.history import TABLE_SETTINGS, History, Mode, Settings, domain_around
from gridwhy.rules.model import RuleModel
from gridwhy.rules.objective import Objective
from gridwhy.rules.parameters import Layout, flatten, rebuild
from gridwhy.rules.projection import project
from gridwhy.rules.sets.retuning import retune
from gridwhy.rules.sets.rule_set import RuleSet

FIRST_STEP = 0.1
REPAIR_PENALTY = 0.01
LOWEST_FREE_WEIGHT = 1e-3

OnGeneration: TypeAlias = Callable[[Array], None]
"""Sees the training error of each generation so far."""


def train(
    start: RuleBase | RuleModel,
    cases: Cases,
    settings: Settings | None = None,
    *,
    constraints: Constraints | None = None,
    held_out: Cases | None = None,
    progress: Progress = silent,
    watch: OnGeneration = lambda errors: None,
) -> RuleModel:
    """Fit the expert's rules to the cases. A model passes on its constraints, threshold and marks.

    `held_out` is only measured, in every generation: it steers nothing. With no settings, it trains as the command and
    the estimators do by default; `Settings()` are the paper's.
    """
    model = start if isinstance(start, RuleModel) else RuleModel(start, start)
    if settings is None:
        settings, constraints = TABLE_SETTINGS, constraints or model.constraints.with_freedom(model.constraints.freedom)
    model = replace(model, constraints=constraints or model.constraints, training=cases, held_out=held_out, rivals={})
    model, expert = replace(model, cross_check=None, confidence=None, margin=None, earned=None), model.start
    check_trainable(expert, cases, settings)
    if isinstance(expert, RuleSet):
        fitted = retune(expert, model.constraints, cases, progress)
        return replace(model, base=fitted, tuned=True, fired=fitted.fire_counts(cases.inputs), ranges=cases.ranges)
    space = _Space(expert, model.constraints, cases, settings.mode)
    history = _search(space, cases, held_out, settings, progress, watch)
    base = rebuild(expert, history.best[-1])
    fired = base.fire_counts(cases.inputs)
    fired = np.where(fired, fired, expert.fire_counts(cases.inputs))  # reached before a reference value moved away
    return replace(model, base=base, history=history, fired=fired, ranges=cases.ranges)


def check_trainable(expert: RuleBase, cases: Cases, settings: Settings) -> None:
    """Refuse, before any work, what cannot be trained."""
    cases.check(expert)
    if np.ptp(cases.targets) == 0:
        raise GridwhyError("Every training case has the same target, so there is nothing to learn. Add other cases.")
    if isinstance(expert, RuleSet):
        return
    limits.TRAINED_RULES.check(len(expert), f"The rule base ({' × '.join(map(str, expert.shape))})")
    limits.SEARCH_HISTORY.check(len(flatten(expert)) * settings.generations, "Training")
    if expert.ordered and settings.mode != "unconstrained":
        limits.ORDERED_GRADES.check(len(expert.grades), "The rule base")
        for rule in np.flatnonzero(has_dip(expert.beliefs)).tolist():
            raise GridwhyError(
                f"The rule “{expert.rule_name(rule)}”: its beliefs fall and rise again, and training keeps "
                "one peak in every rule. Give it one peak."
            )


class _Space:
    """The parameters that may move, and how a stray candidate is brought back among the allowed ones."""

    def __init__(self, expert: RuleBase, constraints: Constraints, cases: Cases, mode: Mode) -> None:
        self.expert, self.layout, self.start = expert, Layout.of(expert), flatten(expert)
        layout, start = self.layout, self.start
        self.unimodal = expert.ordered and mode != "unconstrained"
        self.totals = np.minimum(expert.beliefs.sum(axis=1), 1)
        if mode == "unconstrained":
            self.low, self.high = Constraints(1, constraints.reference_freedom).box(expert)
            for weights in (layout.rule_weights, layout.attribute_weights):
                self.low[weights] = np.minimum(start[weights], LOWEST_FREE_WEIGHT)
        else:
            self.low, self.high = constraints.box(expert)
        for rule in np.flatnonzero((expert.fire_counts(cases.inputs) == 0) | (self.totals == 0)).tolist():
            self.low[layout.rule(rule)] = self.high[layout.rule(rule)] = start[layout.rule(rule)]
        self.free = np.flatnonzero(self.high > self.low)
        self.references_move = constraints.reference_freedom > 0
        scale = np.ones_like(start)
        scale[layout.references] = (self.high - self.low)[layout.references]
        self.scale = scale[self.free]  # reference values have the user's units; the search has none

    def repair(self, steps: Array, low: Array, high: Array) -> tuple[Array, Array]:
        """The nearest allowed vectors inside the domain, and the mean squared distance that each was moved."""
        layout = self.layout
        asked = np.tile(self.start, (len(steps), 1))
        asked[:, self.free] += steps * self.scale
        vectors = np.clip(asked, low, high)
        bounds = layout.rule_beliefs(low), layout.rule_beliefs(high)
        beliefs = project(layout.rule_beliefs(asked), *bounds, self.totals, self.unimodal)
        vectors[:, layout.beliefs] = beliefs.reshape(len(steps), -1)
        moved = (vectors - asked)[:, self.free] / self.scale
        return vectors, np.einsum("pi,pi->p", moved, moved) / len(self.free)


def _radius(errors: Array) -> float:
    """The adaptive domain's reach (23), as a share of C1's width: it narrows as the error falls below the expert's."""
    return 0.05 + 0.45 * min(1.0, errors[-1] / errors[0]) if errors[0] else 0.05


def _strategy(dimensions: int, seed: int) -> Any:
    warnings.filterwarnings("ignore", module=r"cma\b")  # it asks for matplotlib, and remarks on long steps
    import cma

    generator = np.random.default_rng(seed)
    options = {"seed": np.nan, "randn": lambda *shape: generator.standard_normal(shape), "CMA_diagonal": True}
    return cma.CMAEvolutionStrategy(np.zeros(dimensions), FIRST_STEP, options | {"verbose": -9})


def _search(
    space: _Space, cases: Cases, held_out: Cases | None, settings: Settings, progress: Progress, watch: OnGeneration
) -> History:
    expert, generations = space.expert, settings.generations
    objective = Objective(expert, cases, space.references_move)
    unit = (expert.utilities[-1] - expert.utilities[0]) ** 2 if expert.ordered else 1.0

    def measure(vectors: Array) -> tuple[Array, Array]:
        errors = objective(vectors)
        return errors, errors + settings.smoothing * objective.roughness(vectors) if settings.smoothing else errors

    strategy = _strategy(len(space.free), settings.seed)
    points, bounds = np.empty((generations + 1, len(space.start))), np.array([space.low, space.high])
    errors, costs, radii = np.empty((3, generations + 1))
    points[0], (errors[:1], costs[:1]) = space.start, measure(space.start[None])
    for now in range(generations + 1):
        radii[now] = _radius(costs[: now + 1]) if settings.mode == "adaptive" else 1.0
        watch(errors[: now + 1])
        progress(now / generations, f"Generation {now} of {generations}: error {errors[now]:.4g}")
        if now == generations:
            break
        steps = strategy.ask_geno()  # `ask` would also transform and archive each one, and ours need neither
        vectors, moved = space.repair(np.array(steps), *domain_around(points[now], radii[now], bounds))
        error, cost = measure(vectors)
        # The strategy learns from the point it asked for: telling it the repaired one distorts its covariance.
        strategy.tell(steps, (cost / unit + REPAIR_PENALTY * moved).tolist(), check_points=False)
        winner = cost.argmin()
        if cost[winner] < costs[now]:
            points[now + 1], errors[now + 1], costs[now + 1] = vectors[winner], error[winner], cost[winner]
        else:
            points[now + 1], errors[now + 1], costs[now + 1] = points[now], errors[now], costs[now]

    tested = None
    if held_out is not None:
        test = Objective(expert, held_out, space.references_move)
        tested = np.concatenate([test(part) for part in np.array_split(points, generations // 20 + 1)])
    return History(settings, points, bounds, radii, errors, tested)
