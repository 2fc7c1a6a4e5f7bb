"""What the constraints cost: the same training in other modes, and at other freedoms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.progress import Progress, part, silent
from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases
from gridwhy.rules.constraints import has_dip
from gridwhy.rules.history import Mode, Settings
from gridwhy.rules.model import RuleModel
from gridwhy.rules.training import train

FREEDOMS = (0.0, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0)
AT_BOUND = 1e-6


@dataclass(frozen=True)
class Standing:
    """How one set of rules does on the model's held-out cases or, where it has none, on its training cases."""

    error: float
    accuracy: float  # the share of right verdicts
    drift: float  # the mean, over the rules, of the belief that has moved from the expert's grades to others
    dips: int  # rules with more than one peak


def standing(model: RuleModel, base: RuleBase) -> Standing:
    cases = model.evidence
    if cases is None:
        raise GridwhyError("This rule base has no cases to be judged on. Train it on a table first.")
    judge = replace(model.judge, base=base)
    return Standing(
        error=cases.error(base),
        accuracy=float(np.mean(judge.classify(cases.inputs) == judge.expected(cases.targets))),
        drift=float(drift(model.expert.beliefs, base.beliefs).mean()),
        dips=int(has_dip(base.beliefs).sum()) if base.ordered else 0,
    )


def contenders(model: RuleModel) -> dict[str, RuleBase]:
    """The expert's rules and each training's, by mode."""
    trained: dict[str, RuleBase] = {} if model.history is None else {model.history.settings.mode: model.base}
    if model.tuned:
        return {"trained": model.base} if model.drafted else {"expert": model.expert, "trained": model.base}
    found: dict[str, RuleBase] = {"expert": model.expert, **trained, **model.rivals}
    return {name: found[name] for name in ("expert", *get_args(Mode)) if name in found}


def drift(before: Array, after: Array) -> Array:
    """For each rule, the share of its belief that has moved to other grades."""
    return np.abs(after - before).sum(axis=-1) / 2


def belief_bounds(model: RuleModel) -> tuple[Array, Array]:
    """Each belief's lowest and highest allowed value (rules, grades)."""
    (low, high), locked = model.constraints.belief_box(model.expert), list(model.constraints.locked)
    low[locked] = high[locked] = model.base.beliefs[locked]
    return low, high


def outside_bounds(model: RuleModel) -> Array:
    """For each rule, whether a belief lies beyond its bounds, as when the freedom was lowered after training."""
    (low, high), beliefs = belief_bounds(model), model.base.beliefs
    return np.asarray(((beliefs < low - AT_BOUND) | (beliefs > high + AT_BOUND)).any(axis=1))


def at_bound(model: RuleModel) -> Array:
    """For each rule, whether a belief has gone as far as the expert allows. The ends 0 and 1 don't count."""
    (low, high), beliefs = belief_bounds(model), model.base.beliefs
    pressed = ((beliefs < low + AT_BOUND) & (low > AT_BOUND)) | ((beliefs > high - AT_BOUND) & (high < 1 - AT_BOUND))
    pressed[list(model.constraints.locked)] = False
    return (pressed & (np.abs(beliefs - model.expert.beliefs) > AT_BOUND)).any(axis=1) & ~outside_bounds(model)


def in_every_mode(model: RuleModel, progress: Progress = silent) -> dict[str, RuleModel]:
    """The trained model and the same training in the other modes, each with the others as its rivals."""
    cases, settings = _run_of(model)
    runs: dict[str, RuleModel] = {settings.mode: model}
    for step, mode in enumerate(mode for mode in get_args(Mode) if mode != settings.mode):
        steps = _named(part(progress, step / 2, (step + 1) / 2), f"For comparison, {mode}")
        runs[mode] = train(model, cases, replace(settings, mode=mode), held_out=model.held_out, progress=steps)
    return {
        mode: replace(run, rivals={other: rival.base for other, rival in runs.items() if other != mode})
        for mode, run in runs.items()
    }


def with_rivals(model: RuleModel, progress: Progress = silent) -> RuleModel:
    return in_every_mode(model, progress)[_run_of(model)[1].mode]


def freedom_curve(
    model: RuleModel,
    freedoms: Sequence[float] = FREEDOMS,
    reference_freedom: float | None = 0,
    progress: Progress = silent,
) -> dict[float, Standing]:
    """The price of trusting the expert: the model's training again at each freedom. See `with_freedom`."""
    cases, settings = _run_of(model)
    curve = {model.constraints.freedom: standing(model, model.base)}
    for step, freedom in enumerate(freedoms):
        if freedom not in curve:
            steps = _named(part(progress, step / len(freedoms), (step + 1) / len(freedoms)), f"At freedom {freedom:g}")
            constraints = model.constraints.with_freedom(freedom, reference_freedom)
            curve[freedom] = standing(
                model, train(model, cases, settings, constraints=constraints, progress=steps).base
            )
    return dict(sorted(curve.items()))


def _run_of(model: RuleModel) -> tuple[Cases, Settings]:
    if model.history is None or model.training is None:
        raise GridwhyError("Only a trained model can be compared. Train it first.")
    return model.training, model.history.settings


def _named(progress: Progress, name: str) -> Progress:
    return lambda share, message: progress(share, f"{name}. {message}")
