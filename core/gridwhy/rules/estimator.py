"""Belief rule bases as scikit-learn estimators."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases
from gridwhy.rules.decision import RuleDecision
from gridwhy.rules.drafting import draft
from gridwhy.rules.expert_table import read_model
from gridwhy.rules.history import TABLE_SETTINGS, Mode, Settings
from gridwhy.rules.model import RuleModel
from gridwhy.rules.training import train


class _BeliefRules(BaseEstimator):
    """`rules` is the expert's rule base, or the path of an expert table. Without it, `fit` drafts one.

    `reference_freedom` follows `freedom` unless it is given. After `fit`, `model_` is the `RuleModel`.
    """

    def __init__(
        self,
        rules: RuleBase | RuleModel | Path | str | None = None,
        *,
        freedom: float = 0.3,
        reference_freedom: float | None = None,
        references: int | None = None,
        mode: Mode = "adaptive",
        generations: int = TABLE_SETTINGS.generations,
        smoothing: float = TABLE_SETTINGS.smoothing,
        random_state: int = 0,
    ) -> None:
        self.rules = rules
        self.freedom = freedom
        self.reference_freedom = reference_freedom
        self.references = references
        self.mode = mode
        self.generations = generations
        self.smoothing = smoothing
        self.random_state = random_state

    def explain(self, x: ArrayLike) -> RuleDecision:
        """One row's decision, with its whole trace."""
        check_is_fitted(self)
        row = self.model_.base.rows(x)
        return self.model_.explain(row if hasattr(x, "columns") else row[:, self.columns_])

    def _fit(self, X: Array, targets: Array, classes: tuple[str, ...] = ()) -> Self:
        names = list(getattr(self, "feature_names_in_", [f"x{column}" for column in range(X.shape[1])]))
        self.columns_ = list(range(len(names)))
        start = read_model(self.rules) if isinstance(self.rules, Path | str) else self.rules
        if start is None:
            base = draft(Cases(X, targets), names, classes=classes, references=self.references)
            start = RuleModel(base, base, drafted=True)
        elif isinstance(start, RuleBase):
            start = RuleModel(start, start)
        if sorted(names) == sorted(attribute.name for attribute in start.base.attributes):
            self.columns_ = [names.index(attribute.name) for attribute in start.base.attributes]
        if (start.base.grades != classes or start.base.ordered) if classes else not start.base.ordered:
            raise GridwhyError("A regressor needs ordered grades, and a classifier the sorted classes as its grades.")
        self.model_ = train(
            start,
            Cases(X[:, self.columns_], targets),
            Settings(self.mode, self.generations, self.random_state, self.smoothing),
            constraints=start.constraints.with_freedom(self.freedom, self.reference_freedom),
        )
        return self

    def _rows(self, X: Any) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, reset=False)[:, self.columns_]


class BeliefRuleRegressor(RegressorMixin, _BeliefRules):
    __doc__ = _BeliefRules.__doc__

    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(*validate_data(self, X, y, y_numeric=True, ensure_min_samples=2))

    def predict(self, X: Any) -> Array:
        rows = self._rows(X)
        return self.model_.base.predict(rows)


class BeliefRuleClassifier(ClassifierMixin, _BeliefRules):
    __doc__ = _BeliefRules.__doc__

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, targets = np.unique(y, return_inverse=True)
        return self._fit(X, targets, tuple(map(str, self.classes_)))

    def predict_proba(self, X: Any) -> Array:
        """The combined beliefs, with any that is unassigned shared equally."""
        rows = self._rows(X)
        beliefs = self.model_.base.predict_beliefs(rows)
        return beliefs + np.maximum(1 - beliefs.sum(axis=1, keepdims=True), 0) / beliefs.shape[1]

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
