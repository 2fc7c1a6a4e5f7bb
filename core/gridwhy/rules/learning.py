"""From cases to a model that knows how far it can be trusted."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.progress import Progress, part, silent
from gridwhy.rules.assurance import confidence_from, margin_from, rechecked
from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases
from gridwhy.rules.constraints import Constraints
from gridwhy.rules.drafting import LEVELS
from gridwhy.rules.folds import FOLDS, blocks_of, copies, deal
from gridwhy.rules.history import Settings
from gridwhy.rules.model import CrossCheck, RuleModel
from gridwhy.rules.sets.drafting import MOST_CASES, Answers, Drafting, draft_set
from gridwhy.rules.sets.inputs import Column
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.rules.training import train

EXPERT_FOLDS = 3  # a search takes far longer than a draft
ENOUGH_HELD_OUT = 2_000


def answers_for(targets: Array, classes: Sequence[str] = (), name: str = "") -> Answers:
    """With `classes`, the targets are indices into them. Two numbers are two grades; more get five."""
    levels = np.unique(targets)
    if len(levels) < 2:
        raise GridwhyError("Every case has the same target, and one class teaches nothing. Add other cases.")
    if classes:
        return Answers(tuple(classes), tuple(range(len(classes))), ordered=False)
    if len(levels) == 2:
        return Answers(two_verdicts(name, levels), tuple(levels), ordered=True)
    return Answers(LEVELS[5], tuple(np.linspace(levels[0], levels[-1], 5)), ordered=True)


def two_verdicts(name: str, levels: Array) -> tuple[str, ...]:
    """A column of 0 and 1 answers a question: "leak: no" and "leak: yes"."""
    if name and levels.tolist() == [0, 1]:
        return f"{name}: no", f"{name}: yes"
    return tuple(f"{name} {level:.12g}".strip() for level in levels)


def draft_model(
    cases: Cases,
    columns: Sequence[Column],
    answers: Answers,
    choices: Drafting,
    *,
    target: str = "score",
    in_order: bool = False,
    progress: Progress = silent,
) -> RuleModel:
    """`in_order` says that neighbouring cases may be near copies of each other, as the rows of a table may."""
    cases = cases.without_codes()
    two = answers.ordered and len(answers.grades) == 2
    folds = _folds(cases, two or not answers.ordered, FOLDS, choices.seed, in_order)
    base, check = draft_set(cases, columns, answers, folds, choices, progress)
    model = RuleModel(base, base, target=target, drafted=True, tuned=True, training=cases, ranges=cases.ranges)
    if two:
        verdicts = (answers.grades[0], answers.grades[1])
        model = replace(model, threshold=float(np.mean(answers.utilities)), verdicts=verdicts, target="the score")
    return _assured(replace(model, fired=base.fire_counts(cases.inputs)), cases, check)


def train_model(
    start: RuleModel,
    cases: Cases,
    settings: Settings,
    constraints: Constraints,
    *,
    in_order: bool = False,
    progress: Progress = silent,
) -> RuleModel:
    """The expert's rules trained, with the confidence that they earn."""
    first = part(progress, 0, 1 / EXPERT_FOLDS)
    model = train(start, cases, settings, constraints=constraints, held_out=start.held_out, progress=first)
    return cross_checked(model, start, settings, in_order=in_order, progress=part(progress, 1 / EXPERT_FOLDS, 1))


def cross_checked(
    model: RuleModel, start: RuleModel, settings: Settings, *, in_order: bool = False, progress: Progress = silent
) -> RuleModel:
    """A trained model, with the confidence that the same training earns on parts of its cases that it does not see.

    A draft has seen them all already, so it keeps the confidence that it earned when it was drafted. It may have
    seen those of any other table too, so there it is never surer than a fresh draft would be.
    """
    cases = model.training
    if cases is None or (start.drafted and start.training is cases and (start.confidence or start.margin)):
        kept = replace(model, confidence=start.confidence, margin=start.margin, earned=start.earned)
        return kept if start.earned is None else rechecked(kept, start)
    classes = not model.base.ordered or model.threshold is not None
    folds = _folds(cases, classes, EXPERT_FOLDS, settings.seed, in_order, model.judge.expected(cases.targets))
    count = min(int(folds.max()) + 1, ceil(ENOUGH_HELD_OUT * EXPERT_FOLDS / len(cases)))
    rows, beliefs = [], []
    for fold in range(count):
        held, others = np.flatnonzero(folds == fold), cases.take(folds != fold)
        steps = part(progress, fold / count, (fold + 1) / count)
        base = model.start
        if np.ptp(others.targets):
            said = f"Checking on held-out cases, {fold + 1} of {count}"
            base = train(model, others, settings, progress=lambda share, _: steps(share, said)).base  # noqa: B023
        rows.append(held)
        beliefs.append(base.predict_beliefs(cases.inputs[held]))
    checked = _assured(model, cases, CrossCheck(folds, np.concatenate(rows), np.concatenate(beliefs)))
    if not start.drafted:
        return checked
    answers = Answers(model.base.grades, model.base.utilities, model.base.ordered)
    _, fresh = draft_set(cases, columns_of(model.base), answers, folds, Drafting(seed=settings.seed))
    return max(checked, _assured(model, cases, fresh), key=_caution)


def _caution(model: RuleModel) -> float:
    if model.confidence is not None:
        return model.confidence.threshold or np.inf
    return model.margin.width if model.margin else 0


def columns_of(base: RuleBase) -> tuple[Column, ...]:
    return tuple(Column(a.name, a.unit, a.labels if a.scale == "category" else ()) for a in base.attributes)


def like(model: RuleModel, checked: RuleModel) -> RuleModel:
    """The model with another's confidence."""
    model = replace(model, confidence=checked.confidence, margin=checked.margin, earned=checked.earned)
    return replace(model, cross_check=checked.cross_check)


def _folds(cases: Cases, classes: bool, count: int, seed: int, in_order: bool, labels: Array | None = None) -> Array:
    strata = (cases.targets if labels is None else labels) if classes else np.zeros(len(cases))
    blocks = blocks_of(cases, strata, in_order)
    return deal(strata, blocks if len(np.unique(blocks)) > 1 else np.arange(len(cases)), count, seed)


def _assured(model: RuleModel, cases: Cases, check: CrossCheck) -> RuleModel:
    held, judge = cases.take(check.rows), model.judge
    model = replace(model, cross_check=check)
    if not model.base.ordered or model.threshold is not None:
        if isinstance(model.base, RuleSet):
            sample = cases.inputs[:: len(cases) // MOST_CASES + 1]
            model = replace(model, most_clash=float(model.base.clash(sample).max()))
        sureness, labels = judge.sureness(check.beliefs), judge.expected(held.targets)
        events = cases.groups if cases.groups is not None else copies(cases.inputs)
        return replace(model, confidence=confidence_from(sureness, labels, events[check.rows], held.complete))
    return replace(model, margin=margin_from(model.base.score(check.beliefs.T), held.targets))
