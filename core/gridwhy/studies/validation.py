"""How a stored model did on the cases that it was checked with, in one form for rule models and line models."""

from dataclasses import dataclass, replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.model.fused import LineModel
from gridwhy.rules.model import RuleModel
from gridwhy.studies.metrics import class_f1, confusion
from gridwhy.studies.simple_rivals import simple_rivals

BINS = 10
NO_ANSWER = -1  # from a source that had nothing to say


@dataclass(frozen=True)
class ErrorRates:
    """One class against the rest."""

    cases: int
    missed: int
    others: int
    false_alarms: int


@dataclass(frozen=True)
class Calibration:
    """The cases in equal bins of what the model stated; empty bins are left out."""

    stated: Array
    observed: Array
    counts: Array

    @property
    def error(self) -> float:
        return float(np.average(np.abs(self.stated - self.observed), weights=self.counts))


@dataclass(frozen=True, eq=False)
class Trial:
    """Arrays have one value for each case. Classes are given by number."""

    classes: tuple[str, ...]
    truth: Array
    verdicts: dict[str, Array]  # the model's own first, then those of its parts and rivals
    accepted: Array
    sureness: Array  # the least sure cases are referred first
    stated: Array  # the verdict's probability, or the score
    observed: Array  # whether the verdict was right, or the true score
    scored: str | None  # what the score estimates; None where `stated` is a probability
    held_out: bool  # False when the model has only its training cases
    inputs: Array | None = None  # (cases, attributes), for a rule model

    @property
    def own(self) -> str:
        return next(iter(self.verdicts))

    @property
    def right(self) -> Array:
        return self.verdicts[self.own] == self.truth

    def accuracy(self, by: str) -> float:
        return float(np.mean(self.verdicts[by] == self.truth))

    def macro_f1(self, by: str) -> float:
        scores = class_f1(self.confusion(by))
        return 0.0 if np.isnan(scores).all() else float(np.nanmean(scores))

    def confusion(self, by: str) -> Array:
        answered = self.verdicts[by] != NO_ANSWER
        return confusion(self.truth[answered], self.verdicts[by][answered], len(self.classes))

    def error_rates(self, by: str) -> list[ErrorRates]:
        counts, cases = self.confusion(by), np.bincount(self.truth, minlength=len(self.classes))
        found, raised = np.diag(counts), counts.sum(axis=0)
        columns = np.column_stack([cases, cases - found, len(self.truth) - cases, raised - found])
        return [ErrorRates(*row) for row in columns.tolist()]

    def cases(self, by: str, truth: int | None, verdict: int | None) -> Array:
        """The cases of one cell, row or column, or with neither given all the errors; the surest first."""
        chosen = np.ones(len(self.truth), dtype=bool)
        if truth is None and verdict is None:
            chosen = self.verdicts[by] != self.truth
        for wanted, values in ((truth, self.truth), (verdict, self.verdicts[by])):
            if wanted is not None:
                chosen &= values == wanted
        rows = np.flatnonzero(chosen)
        return rows[np.argsort(-self.sureness[rows], kind="stable")]

    @property
    def calibration(self) -> Calibration:
        edges = np.histogram_bin_edges(self.stated, BINS, None if self.scored else (0, 1))
        bins = np.digitize(self.stated, edges[1:-1])
        counts = np.bincount(bins)
        stated, observed = (np.bincount(bins, v)[counts > 0] / counts[counts > 0] for v in (self.stated, self.observed))
        return Calibration(stated, observed, counts[counts > 0])

    @property
    def referral(self) -> tuple[Array, Array]:
        """The share referred and the accuracy on the rest, at every threshold of sureness."""
        order = np.argsort(self.sureness, kind="stable")
        referred = np.unique(self.sureness[order], return_index=True)[1]
        right = np.cumsum(self.right[order][::-1])[::-1]
        return referred / len(order), right[referred] / (len(order) - referred)


def trial(model: LineModel | RuleModel) -> Trial | None:
    """None for a rule table that has never met a case."""
    return _of_lines(model) if isinstance(model, LineModel) else _of_rules(model)


def _of_lines(model: LineModel) -> Trial:
    probabilities, truth = model.held_out_probabilities, model.training_index.labels
    verdicts = {"Fused": probabilities.argmax(axis=1)}
    for name, posteriors in zip(model.source_names, model.held_out, strict=True):
        verdicts[f"{name} alone"] = np.where(np.isnan(posteriors).any(axis=1), NO_ANSWER, posteriors.argmax(axis=1))
    heard = np.flatnonzero(model.reliabilities)
    for number in heard if len(heard) > 2 else ():
        trust = model.reliabilities * (np.arange(len(model.sources)) != number)
        verdicts[f"Fused without {model.source_names[number]}"] = model.verdicts(
            model.held_out, trust
        ).probabilities.argmax(axis=1)
    top, right = probabilities.max(axis=1), verdicts["Fused"] == truth
    return Trial(
        model.classes, truth, _with_guess(verdicts, truth), model.held_out_accepted, top, top, right, None, True
    )


def _of_rules(model: RuleModel) -> Trial | None:
    cases, judge, base = model.evidence, model.judge, model.base
    if cases is None:
        return None
    check = model.cross_check if model.held_out is None else None
    if check is None:
        beliefs = base.predict_beliefs(cases.inputs)
        others = {} if model.drafted and model.tuned else {"Before training": model.expert}
        others |= {f"Other training: {mode}": one for mode, one in model.rivals.items()}
    else:
        cases, beliefs, others = cases.take(check.rows), check.beliefs, {}
    verdicts = {"This model": judge.verdicts_of(beliefs)}
    verdicts |= {name: replace(judge, base=one).classify(cases.inputs) for name, one in others.items()}
    verdicts |= simple_rivals(model, cases, check)
    truth, stated = judge.expected(cases.targets), base.score(beliefs.T)
    if base.ordered:
        observed, sureness = cases.targets, np.abs(stated[:, None] - judge.edges).min(axis=1)
    else:
        observed, sureness = verdicts["This model"] == truth, stated
    accepted = ~np.isin(np.arange(len(cases)), list(judge.doubts(cases.inputs, beliefs)))
    scored, held_out = model.target if base.ordered else None, model.held_out is not None or check is not None
    verdicts = _with_guess(verdicts, truth)
    return Trial(judge.names, truth, verdicts, accepted, sureness, stated, observed, scored, held_out, cases.inputs)


def _with_guess(verdicts: dict[str, Array], truth: Array) -> dict[str, Array]:
    return verdicts | {"Always the commonest class": np.full(len(truth), np.bincount(truth).argmax())}
